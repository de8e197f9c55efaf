"""The release marker: a file that tells which deploy the live site is serving."""

import secrets

import orjson

from seo_pipeline.content.urls import Address
from seo_pipeline.domain.calls import CallFailed, request

PATH = "/seo-pipeline/release.json"

_TIMEOUT = 10.0
_LONGEST = 1024


def body(deploy_id: str) -> bytes:
    return orjson.dumps({"deploy_id": deploy_id}, option=orjson.OPT_APPEND_NEWLINE)


def verify(address: Address, deploy_id: str) -> None:
    """Raise `CallFailed` unless the live site shows this deploy."""
    never_cached = f"{address.absolute(PATH)}?check={secrets.token_hex(4)}"
    with request("GET", never_cached, _TIMEOUT, {"Cache-Control": "no-cache"}) as response:
        served = next(response.iter_bytes(_LONGEST), b"")
    if served.strip() != body(deploy_id).strip():
        raise CallFailed("it shows something else")
