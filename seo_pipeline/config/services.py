"""Where PostgreSQL, the Redis broker and the console are, as the environment gives them."""

import os
import re
from urllib.parse import parse_qs, urlsplit

from seo_pipeline.config.environments import chosen_environment
from seo_pipeline.config.variables import BROKER_VARIABLE, CONSOLE_VARIABLE, DATABASE_VARIABLE
from seo_pipeline.domain.errors import InputError

CONSOLE_PORT = 3001

# Celery lets these override whatever it is told.
_OVERRIDES = ["CELERY_BROKER_URL", "CELERY_BROKER_READ_URL", "CELERY_BROKER_WRITE_URL"]
_OVERRIDES += ["CELERY_RESULT_BACKEND"]


class BrokerUnavailable(Exception):
    """Redis cannot be reached, or refuses the password."""


def database_url() -> str | None:
    """The PostgreSQL URL from the environment. It holds a password, so errors never show it."""
    given = os.environ.get(DATABASE_VARIABLE, "").strip()
    if not given:
        return None
    match = re.fullmatch(r"postgres(?:ql)?(?:\+\w+)?://(.*)", given, re.IGNORECASE)
    if not match:
        raise InputError(f"{DATABASE_VARIABLE} must start with postgresql://; unset it for SQLite")
    url = f"postgresql+psycopg2://{match[1]}"
    if not _is_database_url(url):
        form = "postgresql://USER:PASSWORD@HOST:PORT/DATABASE; percent-encode any @ in the password"
        raise InputError(f"{DATABASE_VARIABLE} is not like {form}")
    return url


def _is_database_url(url: str) -> bool:
    # Imported here because a project on SQLite should not wait for it to load its settings.
    from sqlalchemy import exc, make_url

    try:
        # A bare @ puts the rest of the password in the host name, which drivers print.
        return "@" not in (make_url(url).host or "")
    except (exc.ArgumentError, ValueError):
        return False


def broker_url() -> str | None:
    """The URL that sends steps to Celery workers. Errors never show it, for its password."""
    url = os.environ.get(BROKER_VARIABLE, "")
    if not url.strip() or chosen_environment():  # the workers serve production's Dagster instance
        return None
    if not _is_broker_url(url):
        form = "redis://:PASSWORD@HOST:PORT/NUMBER"
        raise InputError(f"{BROKER_VARIABLE} is not like {form}; percent-encode the password")
    if url.startswith("rediss:") and "ssl_cert_reqs" not in parse_qs(urlsplit(url).query):
        raise InputError(f"{BROKER_VARIABLE} needs ?ssl_cert_reqs=required to use rediss://")
    if not database_url():
        remedy = f"set {DATABASE_VARIABLE} to a PostgreSQL database"
        raise InputError(f"{BROKER_VARIABLE} is set, but workers cannot share SQLite; {remedy}")
    for name in _OVERRIDES:
        if (os.environ.get(name) or url) != url:
            raise InputError(f"Celery would use {name} instead of {BROKER_VARIABLE}; unset it")
    return url


def _is_broker_url(url: str) -> bool:
    if not url.startswith(("redis://", "rediss://")) or url.split() != [url]:
        return False
    try:
        parts = urlsplit(url)
        number = parts.path.removeprefix("/") or "0"
        return bool(parts.hostname and parts.port != 0 and number.isdigit() and not parts.fragment)
    except ValueError:
        return False


def console_url() -> str:
    """Where people reach the console, for the links that Dagster shows."""
    url = os.environ.get(CONSOLE_VARIABLE, "").strip() or f"http://127.0.0.1:{CONSOLE_PORT}"
    if not url.startswith(("http://", "https://")):
        raise InputError(f"{CONSOLE_VARIABLE} must start with http:// or https://")
    return url.rstrip("/")
