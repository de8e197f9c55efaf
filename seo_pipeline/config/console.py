"""Where people reach the console, for the links that Dagster shows."""

import os

from seo_pipeline.config.variables import CONSOLE_VARIABLE
from seo_pipeline.domain.errors import InputError

DEFAULT_PORT = 3001


def console_url() -> str:
    url = os.environ.get(CONSOLE_VARIABLE, "").strip() or f"http://127.0.0.1:{DEFAULT_PORT}"
    if not url.startswith(("http://", "https://")):
        raise InputError(f"{CONSOLE_VARIABLE} must start with http:// or https://")
    return url.rstrip("/")
