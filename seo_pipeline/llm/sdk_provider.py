"""One call through an SDK: the part that is the same for every protocol."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import httpx2
import orjson

from seo_pipeline.config.models import Model
from seo_pipeline.llm.access import PLACEHOLDER_KEY, Access
from seo_pipeline.llm.headers import quota_of
from seo_pipeline.llm.protocol import Answer, Failed, Flaw, Reply, Schema, Unusable
from seo_pipeline.llm.refusals import breakdown_of, describe, refusal_of, request_id_of

_LONGEST_CONNECT = 10.0
# Local servers drop an idle connection after five seconds; a call sent just then would be lost.
_KEEPALIVE = 4.0
_MOST_TOKENS = 100_000_000


@dataclass(frozen=True)
class Completion:
    """A protocol's reply in common terms. Servers bend the protocols, so counts are unchecked."""

    text: str
    ending: Flaw | None
    input_tokens: object
    output_tokens: object


class SdkProvider(ABC):
    """Subclasses read the raw reply themselves, since an SDK's models accept garbled ones."""

    connection_error: ClassVar[type[Exception]]

    def __init__(self, model: Model, access: Access, http: httpx2.Client) -> None:
        self.model = model
        self.access = access
        self._http = http
        key = access.key or PLACEHOLDER_KEY
        self.sdk_options: dict[str, Any] = {"api_key": key, "base_url": access.address}
        self.sdk_options |= {"timeout": http.timeout, "max_retries": 0, "http_client": http}

    @abstractmethod
    def send(
        self, prompt: str, max_tokens: int, system: str | None, schema: Schema | None
    ) -> httpx2.Response:
        """Return the response, whatever its status."""

    @abstractmethod
    def read(self, document: Any) -> Completion:
        """Raises LookupError, TypeError or AttributeError for a document of another shape."""

    @classmethod
    def open(cls, model: Model, access: Access) -> Self | Unusable:
        size = model.limits.concurrent_requests
        try:
            httpx2.URL(access.address).raw_host.decode().encode("idna")
            timeout = httpx2.Timeout(model.timeout, connect=min(model.timeout, _LONGEST_CONNECT))
            limits = httpx2.Limits(
                max_connections=size, max_keepalive_connections=size, keepalive_expiry=_KEEPALIVE
            )
            # A redirect would take the key to another host.
            http = httpx2.Client(timeout=timeout, limits=limits, follow_redirects=False)
        except (httpx2.InvalidURL, UnicodeError) as error:
            return Unusable(f"base_url {access.address} is not a valid address ({error})")
        return cls(model, access, http)

    def extra_body(self) -> dict[str, Any]:
        """The parts of a request that do not go through the SDK's own arguments."""
        temperature = self.model.temperature  # Anthropic's SDK has no argument for it
        return {} if temperature is None else {"temperature": temperature}

    def complete(
        self, prompt: str, max_tokens: int, system: str | None = None, schema: Schema | None = None
    ) -> Answer:
        try:
            response = self.send(prompt, max_tokens, system, schema)
        except self.connection_error as error:
            return breakdown_of(error.__cause__ or error, self.access)
        except httpx2.HTTPError as error:
            return breakdown_of(error, self.access)
        except UnicodeEncodeError:
            return Failed("the prompt is not valid Unicode", transient=False)
        if not response.is_success:
            return refusal_of(response, self.access)
        return self._reply_of(response)

    def close(self) -> None:
        self._http.close()

    def _reply_of(self, response: httpx2.Response) -> Reply | Failed:
        request_id = request_id_of(response, self.access)
        try:
            completion = self.read(orjson.loads(response.content))
        except (orjson.JSONDecodeError, LookupError, TypeError, AttributeError):
            cause = f"the reply is garbled ({describe(response, self.access)})"
            return Failed(cause, transient=True, request_id=request_id)
        # PostgreSQL cannot store NUL in text.
        text = self.access.without_key(completion.text.replace("\0", "")).strip()
        flaw = completion.ending or (None if text else "empty")
        tokens = _count(completion.input_tokens), _count(completion.output_tokens)
        return Reply(text, flaw, *tokens, request_id, quota_of(response.headers))


def text_of(content: Any) -> str:
    """The prose in a message's content, without its reasoning or tool calls."""
    if content is None or isinstance(content, str):
        return content or ""
    return "".join(part["text"] for part in content if part["type"] == "text")


def usage_of(document: Any) -> dict[str, object]:
    usage = document.get("usage")
    return usage if isinstance(usage, dict) else {}


def _count(tokens: object) -> int | None:
    """Servers that do not count send 0 or -1, which must not make a call look free."""
    return tokens if type(tokens) is int and 0 < tokens < _MOST_TOKENS else None
