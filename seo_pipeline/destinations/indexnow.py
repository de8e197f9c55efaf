"""The IndexNow protocol: the key, its file, and one submission."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

import orjson

from seo_pipeline.config.deploy import IndexNow
from seo_pipeline.content.urls import Address
from seo_pipeline.domain.calls import CallFailed, post_json, secret

URLS_PER_CALL = 10_000

_TIMEOUT = 30.0
_UNVERIFIED = "SiteVerificationNotCompleted"


class KeyUnverified(CallFailed):
    """IndexNow has not fetched a new key's file yet. That can take hours, so no short retry."""


def key_of(settings: IndexNow) -> str:
    key = secret(settings.key_env)
    if not re.fullmatch(r"[A-Za-z0-9-]{8,128}", key):
        cause = f"the key in {settings.key_env} must be 8 to 128 letters, digits or hyphens"
        raise CallFailed(cause, transient=False)
    return key


def key_path(key: str) -> str:
    """At the top of the site, since a key covers only its own folder and below."""
    return f"/{key}.txt"


def submit(settings: IndexNow, key: str, address: Address, paths: Sequence[str]) -> None:
    location = address.absolute(key_path(key))
    document = {
        "host": urlsplit(location).netloc,
        "key": key,
        "keyLocation": location,
        "urlList": [address.absolute(path) for path in paths],
    }
    try:
        post_json(settings.endpoint, orjson.dumps(document), _TIMEOUT, {})
    except CallFailed as error:
        if _UNVERIFIED.encode() not in error.reply:
            raise
        cause = f"it has not verified the key yet (HTTP 403 {_UNVERIFIED})"
        raise KeyUnverified(cause, transient=False, retry_after=error.retry_after) from None
