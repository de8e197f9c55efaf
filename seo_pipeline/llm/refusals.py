"""What a call that brought no reply means: slow down, stop, try again or give up."""

import re

import httpx2
import orjson

from seo_pipeline.llm.access import Access
from seo_pipeline.llm.headers import quota_of, retry_after_of
from seo_pipeline.llm.protocol import Failed, Throttled, Unreachable, Unusable

_LONGEST_BODY = 4000
_LONGEST_MESSAGE = 300

# Ordinary rate limit messages mention quotas and billing too, so those words prove nothing.
_OUT_OF_MONEY = re.compile(
    r"insufficient_quota|spend_limit_(exceeded|reached)|billing_(hard_limit|not_active|error)"
    r"|credit balance is too low|reached your specified [\w ]*usage limits",
    re.IGNORECASE,
)
_BAD_KEY = re.compile(r"invalid_api_key|api_key_invalid|api key not valid", re.IGNORECASE)
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|model_decommissioned|(invalid|unknown|no such|not a valid)[ _]model\b"
    r"|\bmodel:? (\S+ )?(was |is )?(not found|does not exist)",
    re.IGNORECASE,
)
_LARGER_THAN_QUOTA = re.compile(r"request too large", re.IGNORECASE)
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)


def refusal_of(response: httpx2.Response, access: Access) -> Throttled | Unusable | Failed:
    status, body = response.status_code, response.text[:_LONGEST_BODY]
    said = describe(response, access)
    if status == 402 or (status < 500 and _OUT_OF_MONEY.search(body)):
        return Unusable(f"the account's credit or spending limit is used up ({said})")
    if status in (401, 403) or (status == 400 and _BAD_KEY.search(body)):
        if access.key is None:
            return Unusable(f"the server wants a key, and api_key_env is not given ({said})")
        return Unusable(f"the key was refused ({said})")
    if status == 404 or (status in (400, 422) and _UNKNOWN_MODEL.search(body)):
        return Unusable(f"no such model at {access.address}: check model and base_url ({said})")
    if status < 400:
        return Unusable(f"{access.address} redirects elsewhere: check base_url ({said})")
    # No amount of waiting admits a call that is larger than a whole minute's tokens.
    if status in (503, 529) or (status == 429 and not _LARGER_THAN_QUOTA.search(body)):
        return Throttled(retry_after_of(response.headers), quota_of(response.headers))
    return Failed(said, status >= 500 or status == 408, request_id_of(response, access))


def breakdown_of(error: BaseException, access: Access) -> Unreachable | Failed:
    """Classify the HTTP client's error, when no whole response came."""
    said = access.without_traces_of_key(f"{type(error).__name__}: {error}")[:_LONGEST_MESSAGE]
    if isinstance(error, _NEVER_SENT):
        return Unreachable(f"cannot connect to {access.address} ({said})")
    if isinstance(error, httpx2.TimeoutException):
        return Failed(f"no reply within the model's timeout ({said})", transient=True)
    return Failed(f"the connection broke ({said})", transient=True)


def describe(response: httpx2.Response, access: Access) -> str:
    """The status and the server's own words, on one short line that is safe to store."""
    try:
        detail = orjson.loads(response.content)
    except orjson.JSONDecodeError:
        detail = None
    for name in ("error", "message"):
        if isinstance(detail, dict):
            detail = detail.get(name, detail)
    message = (detail if isinstance(detail, str) else response.text)[:_LONGEST_BODY]
    message = " ".join("".join(char if char.isprintable() else " " for char in message).split())
    message = access.without_traces_of_key(message)[:_LONGEST_MESSAGE]
    return f"HTTP {response.status_code}: {message or 'no message'}"


def request_id_of(response: httpx2.Response, access: Access) -> str | None:
    stated = response.headers.get("x-request-id") or response.headers.get("request-id")
    return access.without_key(stated)[:100] if stated else None
