"""The error in a response's body, wherever a server puts it and whatever status it sends."""

import re
from typing import Any

import httpx2
import orjson

Error = dict[str, Any]

_STATUS_WORDS = {
    402: r"insufficient.(quota|credit|balance)|billing_|spend_limit|credit balance",
    429: r"rate.?limit|too.many.requests|resource.exhausted",
    401: r"authentication|api.key|unauthori[sz]ed",
    403: r"permission|forbidden",
    404: r"not_found",
    529: r"overloaded",
    400: r"invalid.(request|argument)|bad.?request|context.length|content.(filter|polic)|flagged",
}


def document_of(response: httpx2.Response) -> Any:
    try:
        return orjson.loads(response.content)
    except orjson.JSONDecodeError:
        return None


def error_in(document: Any) -> Error | None:
    """Return the error that a body, or the choice in it, declares."""
    match document:
        case {"error": dict(error)} if any(error.values()):
            return error
        case {"error": str(message)} if message:
            return {**document, "message": document.get("message") or message}
        case {"object": "error"}:
            return dict(document)
        case {"choices": [first, *_]} | [dict(first)]:
            return error_in(first)
        case {"finish_reason": "error"}:
            return {"message": "the provider failed while it wrote the reply"}
    return None


def error_of(response: httpx2.Response) -> Error:
    """Return the error of a response that has failed, for which any body will do."""
    document = document_of(response)
    return error_in(document) or (document if isinstance(document, dict) else {})


def message_of(error: Error) -> str:
    match error:
        case {"message": str(message), "metadata": {"raw": str(upstream)}}:
            return f"{message}: {upstream}"
        case {"message": str(message)} | {"detail": str(message)}:
            return message
        case {"detail": [{"loc": list(place), "msg": message}, *_]}:
            return f"{'.'.join(map(str, place))}: {message}"
    return ""


def status_of(error: Error) -> int:
    """Return the status that an error which came with 200 stands for."""
    for name in ("code", "status", "status_code"):
        if re.fullmatch(r"[45]\d\d", code := str(error.get(name))):
            return int(code)
    # A specific code says more than its general type, and both say more than the message.
    for name in ("code", "status", "type", "message"):
        for status, words in _STATUS_WORDS.items():
            if re.search(words, str(error.get(name)), re.IGNORECASE):
                return status
    return 500
