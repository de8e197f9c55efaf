"""One request to Google, and its reply as a checked value."""

from collections.abc import Mapping
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from seo_pipeline.domain.calls import CallFailed, request

TIMEOUT = 120.0
_LARGEST_REPLY = 64 << 20

Reply = TypeVar("Reply", bound=BaseModel)


def fetch(shape: type[Reply], url: str, headers: Mapping[str, str], body: bytes) -> Reply:
    received = bytearray()
    with request("POST", url, TIMEOUT, headers, body) as response:
        for part in response.iter_bytes():
            received += part
            if len(received) > _LARGEST_REPLY:
                raise CallFailed(f"the reply is over {_LARGEST_REPLY >> 20} MB")
    try:
        return shape.model_validate_json(received)
    except ValidationError as error:
        # pydantic's own message quotes the reply, which may hold a token.
        place = ".".join(map(str, error.errors()[0]["loc"]))
    fault = f"has no valid `{place}`" if place else "is not a JSON object"
    raise CallFailed(f"the reply {fault}")
