"""One call through an SDK: the part that is the same for every protocol."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, ClassVar, Self

import httpx2
import orjson

from seo_pipeline.config.models import Model
from seo_pipeline.content.prose import json_in
from seo_pipeline.llm.access import PLACEHOLDER_KEY, Access
from seo_pipeline.llm.bounded_client import BoundedClient, is_oversized
from seo_pipeline.llm.completions import Completion, Question, flaw_of
from seo_pipeline.llm.error_bodies import document_of, error_in
from seo_pipeline.llm.headers import quota_of
from seo_pipeline.llm.protocol import Answer, Failed, Reply, Schema, Unusable, Usage
from seo_pipeline.llm.refusals import breakdown_of, describe, refusal_of, request_id_of

_LONGEST_CONNECT = 10.0
# Local servers drop an idle connection after five seconds; a call sent just then would be lost.
_KEEPALIVE = 4.0
_SCHEMA_IN_WORDS = "Reply with JSON alone, which conforms to this JSON schema:"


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
        self._ignores_schemas = False

    @abstractmethod
    def send(self, question: Question) -> httpx2.Response:
        """Return the response, whatever its status."""

    @abstractmethod
    def read(self, document: Any) -> Completion:
        """Raises LookupError, TypeError or AttributeError for a document of another shape."""

    @abstractmethod
    def count(self, stated: dict[str, Any]) -> Usage:
        """Read a response's `usage`, which may hold anything."""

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
            http = BoundedClient(timeout=timeout, limits=limits, follow_redirects=False)
        except (httpx2.InvalidURL, UnicodeError) as error:
            return Unusable(f"base_url {access.address} is not a valid address ({error})")
        return cls(model, access, http)

    def extra_body(self) -> dict[str, Any]:
        """Return what goes into a request beside the SDK's own arguments."""
        body = dict(self.model.options)
        if self.model.temperature is not None:  # Anthropic's SDK has no argument for it
            body["temperature"] = self.model.temperature
        return body

    def complete(
        self, prompt: str, max_tokens: int, system: str | None = None, schema: Schema | None = None
    ) -> Answer:
        if schema and self._ignores_schemas:
            system = (
                f"{system or ''}\n\n{_SCHEMA_IN_WORDS}\n{orjson.dumps(schema).decode()}".strip()
            )
        answer = self.answer(Question(prompt, max_tokens, system, schema))
        if schema and isinstance(answer, Reply) and not answer.flaw:
            self._ignores_schemas |= not json_in(answer.text).startswith("{")
        return answer

    def answer(self, question: Question) -> Answer:
        try:
            response = self.send(question)
        except self.connection_error as error:
            return breakdown_of(error.__cause__ or error, self.access)
        except httpx2.HTTPError as error:
            return breakdown_of(error, self.access)
        except UnicodeEncodeError:
            return Failed("the prompt is not valid Unicode", transient=False)
        document = document_of(response)
        stated = document.get("usage") if isinstance(document, dict) else None
        usage = self.count(stated if isinstance(stated, dict) else {})
        billed = usage if usage.input or usage.output else None
        if not response.is_success or error_in(document):
            refusal = refusal_of(response, self.access, question)
            return replace(refusal, usage=billed)
        request_id, quota = request_id_of(response, self.access), quota_of(response.headers)
        if is_oversized(response):
            return Reply("", "oversized", usage, request_id, quota)
        try:
            completion = self.read(document)
        except (LookupError, TypeError, AttributeError):
            cause = f"the reply is garbled ({describe(response, self.access)})"
            return Failed(cause, True, request_id, billed, lost=not billed)
        # PostgreSQL cannot store NUL in text.
        text = self.access.without_key(completion.text.replace("\0", "")).strip()
        flaw = flaw_of(replace(completion, text=text), usage, question)
        return Reply(text, flaw, usage, request_id, quota)

    def close(self) -> None:
        self._http.close()
