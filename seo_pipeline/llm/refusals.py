"""What a call that brought no reply means: slow down, stop, try again or give up."""

import re

import httpx2

from seo_pipeline.llm.access import Access
from seo_pipeline.llm.completions import Question
from seo_pipeline.llm.error_bodies import error_of, message_of, status_of
from seo_pipeline.llm.headers import quota_of, retry_after_of
from seo_pipeline.llm.protocol import Failed, Refused, Throttled, Unreachable, Unusable

_LONGEST_BODY = 4000
_LONGEST_MESSAGE = 300

# Ordinary rate limit messages mention quotas and billing too, so those words prove nothing.
_OUT_OF_MONEY = re.compile(
    r"insufficient_quota|spend_limit_(exceeded|reached)|billing_(hard_limit|not_active|error)"
    r"|credit balance is too low|reached your specified [\w ]*usage limits"
    r"|(budget|key) limit exceeded|insufficient (credits|balance)",
    re.IGNORECASE,
)
_BAD_KEY = re.compile(r"invalid_api_key|api_key_invalid|api key not valid", re.IGNORECASE)
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|model_decommissioned|(invalid|unknown|no such|not a valid)[ _]model\b"
    r"|\bmodel:? (\S+ )?(was |is )?(not found|does not exist)",
    re.IGNORECASE,
)
_LARGER_THAN_QUOTA = re.compile(r"request too large", re.IGNORECASE)
_PROMPT_FLAGGED = re.compile(
    r"flagged_input|(input|prompt|content|message|request) (\w+ ){0,2}(flagged|violates)",
    re.IGNORECASE,
)
_CONTENT_REFUSED = re.compile(
    r"content.(management.)?(polic|filter)|prohibited.content|safety system|json_validate_failed",
    re.IGNORECASE,
)
_TOO_LONG = re.compile(
    r"context.(length|window|size|limit)|(prompt|input) is too long", re.IGNORECASE
)
_ABOUT_THE_REPLY = re.compile(r"max_\w*tokens|completion|output", re.IGNORECASE)
_CHECK_SETTINGS = (
    "the model's temperature and options, and its sections' max_tokens, system and fields"
)
_GATEWAY_GAVE_UP = (504, 524)
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)


def refusal_of(
    response: httpx2.Response, access: Access, question: Question
) -> Throttled | Unusable | Refused | Failed:
    error = error_of(response)
    status = status_of(error) if response.is_success else response.status_code
    said, request_id = describe(response, access), request_id_of(response, access)
    # What an error quotes of the prompt says nothing about the error.
    body = (str(error) if response.is_success else response.text)[:_LONGEST_BODY].replace(
        question.prompt, ""
    )
    if status in (400, 403, 422) and _blames_the_prompt(status, body):
        return Failed(f"the provider refused this prompt ({said})", False, request_id)
    if status == 402 or (status < 500 and _OUT_OF_MONEY.search(body)):
        return Unusable(f"the account's credit or spending limit is used up ({said})")
    if status == 401 or (status in (400, 403) and _BAD_KEY.search(body)):
        cause = (
            "the key was refused"
            if access.key
            else "the server wants a key, and api_key_env is not given"
        )
        return Unusable(f"{cause} ({said})")
    if status == 404 or (status in (400, 422) and _UNKNOWN_MODEL.search(body)):
        return Unusable(f"no such model at {access.address}: check model and base_url ({said})")
    if status == 403:
        advice = "what the key may use" if access.key else "whether the server needs api_key_env"
        return Refused(said, f"{advice}, and any firewall on the way", request_id)
    if status in (400, 422):
        return Refused(said, _CHECK_SETTINGS, request_id)
    if status < 400:
        return Unusable(f"{access.address} redirects elsewhere: check base_url ({said})")
    # No amount of waiting admits a call that is larger than a whole minute's tokens.
    if status in (503, 529) or (status == 429 and not _LARGER_THAN_QUOTA.search(body)):
        return Throttled(retry_after_of(response.headers), quota_of(response.headers))
    return Failed(said, status >= 500 or status == 408, request_id, lost=status in _GATEWAY_GAVE_UP)


def _blames_the_prompt(status: int, body: str) -> bool:
    """Trust only plain words: a 403 may ban an account, and `max_tokens` may fill a context."""
    too_long = _TOO_LONG.search(body) and not _ABOUT_THE_REPLY.search(body)
    content_refused = status != 403 and _CONTENT_REFUSED.search(body)
    return bool(_PROMPT_FLAGGED.search(body) or too_long or content_refused)


def breakdown_of(error: BaseException, access: Access) -> Unreachable | Failed:
    """Classify the HTTP client's error, when no whole response came."""
    said = access.without_traces_of_key(f"{type(error).__name__}: {error}")[:_LONGEST_MESSAGE]
    if isinstance(error, _NEVER_SENT):
        return Unreachable(f"cannot connect to {access.address} ({said})")
    if isinstance(error, httpx2.TimeoutException):
        return Failed(f"no reply within the model's timeout ({said})", transient=True, lost=True)
    return Failed(f"the connection broke ({said})", transient=True, lost=True)


def describe(response: httpx2.Response, access: Access) -> str:
    """The status and the server's own words, on one short line that is safe to store."""
    message = (message_of(error_of(response)) or response.text)[:_LONGEST_BODY]
    message = " ".join("".join(char if char.isprintable() else " " for char in message).split())
    message = access.without_traces_of_key(message)[:_LONGEST_MESSAGE]
    return f"HTTP {response.status_code}: {message or 'no message'}"


def request_id_of(response: httpx2.Response, access: Access) -> str | None:
    stated = response.headers.get("x-request-id") or response.headers.get("request-id")
    return access.without_key(stated)[:100] if stated else None
