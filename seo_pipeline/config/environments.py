"""Environments: other places, such as staging, to which a project's sites are published."""

import os

ENVIRONMENT_VARIABLE = "SEO_PIPELINE_ENV"


def chosen_environment() -> str | None:
    """Return the name of the environment that this process works on, or None for production."""
    return os.environ.get(ENVIRONMENT_VARIABLE, "").strip() or None
