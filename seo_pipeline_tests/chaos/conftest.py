"""`make chaos` sets these variables. Without them the tests take their short form."""

import os

import pytest


@pytest.fixture
def full_form():
    return bool(os.environ.get("CHAOS_FULL"))


@pytest.fixture
def seed():
    return int(os.environ.get("CHAOS_SEED") or 1)
