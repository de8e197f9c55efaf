"""What a call that brought no reply means: slow down, stop, try again or give up."""

import re
from collections.abc import Iterable

import httpx2

from seo_pipeline.llm.access import Access
from seo_pipeline.llm.completions import Question
from seo_pipeline.llm.error_bodies import error_of, message_of, status_of
from seo_pipeline.llm.headers import quota_of, retry_after_of
from seo_pipeline.llm.protocol import Failed, Throttled, Unreachable, Unusable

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
_FLAGGED = re.compile(
    r"flagged|moderation|guardrail|\bsafety\b|prohibited.content"
    r"|(content|usage).(management.)?(polic|filter|violation)",
    re.IGNORECASE,
)
_ABOUT_ACCESS = re.compile(
    r"\bkey\b|api.?key|credential|permission|authori[sz]|authenticat|\baccess|account|region",
    re.IGNORECASE,
)
_ABOUT_ONE_CALL = re.compile(
    r"context.(length|window|size|limit)|(prompt|input) is too long|(input|prompt).(tokens|length)"
    r"|`inputs` tokens|json_validate_failed|limit was reached",
    re.IGNORECASE,
)
_ANY_PARAMETER = (
    r"(unsupported|unknown|unrecognized|unexpected)[ _](request )?(param|argument|field|value)\w*",
    "extra inputs are not permitted",
    "max_(completion_)?tokens",
)
_SYSTEM_WORDS = (
    "system.? (role|message|prompt|instruction)s?",
    "role.{1,20}system",
    "system(?=:)",
    "developer instructions?",
    "roles must alternate",
)
_SCHEMA_WORDS = (
    "response.format",
    "output.(config|format)",
    "(json.)?schemas?",
    "structured outputs?",
)
_GATEWAY_GAVE_UP = (504, 524)
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)


def refusal_of(
    response: httpx2.Response, access: Access, question: Question, parameters: Iterable[str]
) -> Throttled | Unusable | Failed:
    """Classify an error, given the names of the parameters that the user added to the request."""
    error = error_of(response)
    status = status_of(error) if response.is_success else response.status_code
    said, request_id = describe(response, access), request_id_of(response, access)
    # What an error quotes of the prompt says nothing about the error.
    body = (str(error) if response.is_success else response.text)[:_LONGEST_BODY].replace(
        question.prompt, ""
    )
    words = f"{message_of(error) or body} {error.get('param')} {error.get('code')}"
    words = words[:_LONGEST_BODY].replace(question.prompt, "")
    if status in (400, 403, 422) and _is_flagged(body, words):
        return Failed(f"the provider refused this prompt ({said})", False, request_id)
    if status == 402 or (status < 500 and _OUT_OF_MONEY.search(body)):
        return Unusable(f"the account's credit or spending limit is used up ({said})")
    if status in (401, 403) or (status == 400 and _BAD_KEY.search(body)):
        cause = (
            "the key was refused"
            if access.key
            else "the server wants a key, and api_key_env is not given"
        )
        return Unusable(
            f"{cause} ({said})", doubtful=status == 403 and not _ABOUT_ACCESS.search(body)
        )
    if status == 404 or (status in (400, 422) and _UNKNOWN_MODEL.search(body)):
        return Unusable(f"no such model at {access.address}: check model and base_url ({said})")
    if status in (400, 422) and _blames_a_parameter(words, question, parameters):
        settings = (
            "the model's temperature and options, and its sections' max_tokens, system and fields"
        )
        return Unusable(f"the provider refuses a parameter ({said}); check {settings}")
    if status < 400:
        return Unusable(f"{access.address} redirects elsewhere: check base_url ({said})")
    # No amount of waiting admits a call that is larger than a whole minute's tokens.
    if status in (503, 529) or (status == 429 and not _LARGER_THAN_QUOTA.search(body)):
        return Throttled(retry_after_of(response.headers), quota_of(response.headers))
    return Failed(said, status >= 500 or status == 408, request_id, lost=status in _GATEWAY_GAVE_UP)


def _is_flagged(body: str, words: str) -> bool:
    """A key may be flagged too, and a parameter may be called `moderation`."""
    if _PROMPT_FLAGGED.search(body):
        return True
    blames_else = _ABOUT_ACCESS.search(words) or re.search(_ANY_PARAMETER[0], words, re.IGNORECASE)
    return bool(_FLAGGED.search(body)) and not blames_else


def _blames_a_parameter(words: str, question: Question, parameters: Iterable[str]) -> bool:
    names = [*_ANY_PARAMETER, *(re.escape(name).replace("_", ".?") for name in parameters)]
    names += _SYSTEM_WORDS if question.system else ()
    names += _SCHEMA_WORDS if question.schema else ()
    named = re.search(rf"\b({'|'.join(names)})\b", words, re.IGNORECASE)
    return bool(named) and not _ABOUT_ONE_CALL.search(words)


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
