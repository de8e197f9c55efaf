"""The Redis broker, whose URL in the environment sends steps to Celery workers."""

import os
from urllib.parse import parse_qs, urlsplit

from seo_pipeline.config.environments import chosen_environment
from seo_pipeline.config.project import database_url
from seo_pipeline.config.variables import BROKER_VARIABLE, DATABASE_VARIABLE
from seo_pipeline.domain.errors import InputError

# Celery lets these override whatever it is told.
_OVERRIDES = ["CELERY_BROKER_URL", "CELERY_BROKER_READ_URL", "CELERY_BROKER_WRITE_URL"]
_OVERRIDES += ["CELERY_RESULT_BACKEND"]


class BrokerUnavailable(Exception):
    """Redis cannot be reached, or refuses the password."""


def broker_url() -> str | None:
    """It may hold a password, so errors never show it."""
    url = os.environ.get(BROKER_VARIABLE, "")
    if not url.strip() or chosen_environment():  # the workers serve production's Dagster instance
        return None
    if not _is_well_formed(url):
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


def _is_well_formed(url: str) -> bool:
    if not url.startswith(("redis://", "rediss://")) or url.split() != [url]:
        return False
    try:
        parts = urlsplit(url)
        number = parts.path.removeprefix("/") or "0"
        return bool(parts.hostname and parts.port != 0 and number.isdigit() and not parts.fragment)
    except ValueError:
        return False
