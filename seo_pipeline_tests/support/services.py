"""What every test of a real service needs: a port, and a rule for when it is not installed."""

import os
import socket

import pytest


def require(available, reason):
    """Skip on a user's machine. In CI, fail: a green run must mean that everything ran."""
    if available:
        return
    if os.environ.get("CI", "").lower() not in ("", "0", "false"):
        pytest.fail(f"{reason}, and CI may not skip tests", pytrace=False)
    pytest.skip(reason)


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]
