"""Calls to outside services whose addresses are secrets: their failures, and HTTP with no log."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from http.client import responses
from typing import TYPE_CHECKING

from seo_pipeline.domain.clock import SYSTEM_CLOCK
from seo_pipeline.domain.retry_after import seconds_to_wait

if TYPE_CHECKING:
    import httpx2

_WORTH_REPEATING = {408, 409, 425, 429}
_LONGEST_REPLY = 2048
_CLIENT_LOGS = ("connection", "http11", "http2", "proxy", "socks")

_calling = ContextVar("calling", default=False)


class CallFailed(Exception):
    """A call to an outside service failed. The message holds no secret."""

    def __init__(
        self,
        cause: str,
        *,
        transient: bool = True,
        retry_after: float | None = None,
        status: int | None = None,
        reply: bytes = b"",
    ) -> None:
        super().__init__(cause)
        self.transient = transient
        self.retry_after = retry_after
        self.status = status
        self.reply = reply
        """The start of a 400's or 403's body, to tell its kinds apart. It may hold secrets."""


def secret(variable: str) -> str:
    if value := os.environ.get(variable, "").strip():
        return value
    raise CallFailed(f"the environment variable {variable} is not set", transient=False)


def _is_not_our_request(_record: logging.LogRecord) -> bool:
    return not _calling.get()


@contextmanager
def request(
    method: str, url: str, timeout: float, headers: Mapping[str, str], body: bytes | None = None
) -> Iterator["httpx2.Response"]:
    """Yield a 2xx response, unread, or raise `CallFailed`. Only a GET follows redirects."""
    import httpx2  # slow to import, and most commands make no request

    for name in ("httpx2", *(f"httpcore2.{part}" for part in _CLIENT_LOGS)):
        logging.getLogger(name).addFilter(_is_not_our_request)
    token = _calling.set(True)
    try:
        with httpx2.stream(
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
    except httpx2.TimeoutException:
        raise CallFailed(f"no answer within {timeout:g} s") from None
    except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, UnicodeError):
        raise CallFailed("its address is not an http(s) URL", transient=False) from None
    except (httpx2.HTTPError, OSError) as error:
        raise CallFailed(f"the request failed: {reason_of(error)}") from None
    finally:
        _calling.reset(token)


def post_json(url: str, body: bytes, timeout: float, headers: Mapping[str, str]) -> None:
    content_type = {"Content-Type": "application/json; charset=utf-8"}
    with request("POST", url, timeout, {**content_type, **headers}, body):
        pass


def reason_of(error: BaseException) -> str:
    """Name the cause without the client's own message, which may quote the address."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, OSError):
        cause = cause.__cause__ or cause.__context__
    # A TLS error's `strerror` names the host; its `reason` does not.
    detail = getattr(cause, "reason", None) or getattr(cause, "strerror", None)
    return f"{type(error).__name__} ({detail})" if detail else type(error).__name__


def _refusal(response: "httpx2.Response") -> CallFailed:
    """The message leaves out the body, since servers echo the path that was asked for."""
    import httpx2

    status, reply = response.status_code, b""
    if status in (400, 403):
        with suppress(httpx2.HTTPError):
            reply = next(response.iter_bytes(_LONGEST_REPLY), b"")
    cause = f"HTTP {status} {responses.get(status, '')}".strip()
    wait = seconds_to_wait(response.headers.get("Retry-After", ""), SYSTEM_CLOCK.time())
    transient = status >= 500 or status in _WORTH_REPEATING
    return CallFailed(cause, transient=transient, retry_after=wait, status=status, reply=reply)
