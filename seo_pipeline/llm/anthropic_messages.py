"""Anthropic's messages protocol."""

from typing import Any

import anthropic
import httpx2
from anthropic.types import OutputConfigParam

from seo_pipeline.config.models import Model
from seo_pipeline.llm.access import Access
from seo_pipeline.llm.protocol import Schema
from seo_pipeline.llm.sdk_provider import Completion, SdkProvider, text_of, usage_of

_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class AnthropicMessages(SdkProvider):
    connection_error = anthropic.APIConnectionError

    def __init__(self, model: Model, access: Access, http: httpx2.Client) -> None:
        super().__init__(model, access, http)
        client = anthropic.Anthropic(**self.sdk_options, open_telemetry=False)
        self._messages = client.messages.with_raw_response

    def send(
        self, prompt: str, max_tokens: int, system: str | None, schema: Schema | None
    ) -> httpx2.Response:
        output: OutputConfigParam = {}
        if schema:
            output["format"] = {"type": "json_schema", "schema": dict(schema)}
        try:
            return self._messages.create(
                model=self.model.model,
                messages=[{"role": "user", "content": prompt}],
                max_tokens=max_tokens,
                system=system or anthropic.omit,
                output_config=output or anthropic.omit,
                extra_body=self.extra_body(),
            ).http_response
        except anthropic.APIStatusError as error:
            return error.response

    def read(self, document: Any) -> Completion:
        text, usage = text_of(document["content"]), usage_of(document)
        # Unlike OpenAI's count, `input_tokens` leaves out the part of the prompt that was cached.
        inputs = [count for name in _INPUT_COUNTS if isinstance(count := usage.get(name), int)]
        counts = sum(inputs), usage.get("output_tokens")
        match document.get("stop_reason"):
            case "end_turn" | "stop_sequence":
                return Completion(text, None, *counts)
            case "refusal":
                return Completion("", "filtered", *counts)
            case "schema_enforcement_failed":
                return Completion("", "off_schema", *counts)
            case _:
                return Completion(text, "truncated", *counts)
