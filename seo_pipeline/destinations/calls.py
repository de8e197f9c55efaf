"""Calls to outside services whose addresses are secrets: their failures, and HTTP with no log."""

import logging
import math
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from email.utils import mktime_tz, parsedate_tz
from http.client import responses
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import httpx

_WORTH_REPEATING = {408, 409, 425, 429}
_LONGEST_RETRY_AFTER = 86400.0
_CLIENT_LOGS = ("connection", "http11", "http2", "proxy", "socks")

_calling = ContextVar("calling", default=False)


class CallFailed(Exception):
    """Its message holds no secret."""

    def __init__(
        self, cause: str, *, transient: bool = True, retry_after: float | None = None
    ) -> None:
        super().__init__(cause)
        self.transient = transient
        self.retry_after = retry_after


def secret(variable: str) -> str:
    if value := os.environ.get(variable, "").strip():
        return value
    raise CallFailed(f"the environment variable {variable} is not set", transient=False)


def _is_anothers(_record: logging.LogRecord) -> bool:
    return not _calling.get()


@contextmanager
def request(
    method: str,
    url: str,
    timeout: float,
    headers: Mapping[str, str],
    body: bytes | None = None,
) -> Iterator["httpx.Response"]:
    """A 2xx response with its body unread, or `CallFailed`. Only a GET follows redirects."""
    import httpx  # slow to import, and most commands make no request

    for name in ("httpx", *(f"httpcore.{part}" for part in _CLIENT_LOGS)):
        logging.getLogger(name).addFilter(_is_anothers)
    token = _calling.set(True)
    try:
        with httpx.stream(
            method,
            url,
            content=body,
            headers={"User-Agent": "seo-pipeline", **headers},
            timeout=timeout,
            follow_redirects=method == "GET",
        ) as response:
            if not response.is_success:
                raise _refusal(response)
            yield response
    except httpx.TimeoutException:
        raise CallFailed(f"no answer within {timeout:g} s") from None
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, UnicodeError):
        raise CallFailed("its address is not an http(s) URL", transient=False) from None
    except (httpx.HTTPError, OSError) as error:
        raise CallFailed(f"the request failed: {reason_of(error)}") from None
    finally:
        _calling.reset(token)


def post_json(url: str, body: bytes, timeout: float, headers: Mapping[str, str]) -> None:
    content_type = {"Content-Type": "application/json; charset=utf-8"}
    with request("POST", url, timeout, {**content_type, **headers}, body):
        pass


def reason_of(error: BaseException) -> str:
    """Never the client's own message, which may quote the address."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, OSError):
        cause = cause.__cause__ or cause.__context__
    # A TLS error's `strerror` names the host; its `reason` does not.
    detail = getattr(cause, "reason", None) or getattr(cause, "strerror", None)
    return f"{type(error).__name__} ({detail})" if detail else type(error).__name__


def _refusal(response: "httpx.Response") -> CallFailed:
    """The body is left out, since servers echo the path that was asked for."""
    status = response.status_code
    return CallFailed(
        f"HTTP {status} {responses.get(status, '')}".strip(),
        transient=status >= 500 or status in _WORTH_REPEATING,
        retry_after=seconds_to_wait(response.headers.get("Retry-After", "")),
    )


def seconds_to_wait(retry_after: str) -> float | None:
    try:
        seconds = float(retry_after)
    except ValueError:
        try:
            date = parsedate_tz(retry_after)
            seconds = mktime_tz(date) - time.time() if date else math.nan
        except (ValueError, OverflowError):
            return None
    return min(seconds, _LONGEST_RETRY_AFTER) if seconds > 0 else None
