"""Anthropic's messages protocol."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import anthropic
import httpx2
from anthropic.types import OutputConfigParam

from seo_pipeline.config.models import Model
from seo_pipeline.llm.access import Access
from seo_pipeline.llm.completions import Completion, Question, ending_of, text_of, tokens_at
from seo_pipeline.llm.protocol import Answer, Reply, Unreachable, Usage
from seo_pipeline.llm.sdk_provider import SdkProvider


class AnthropicMessages(SdkProvider):
    connection_error = anthropic.APIConnectionError

    def __init__(self, model: Model, access: Access, http: httpx2.Client) -> None:
        super().__init__(model, access, http)
        client = anthropic.Anthropic(**self.sdk_options, open_telemetry=False)
        self._messages = client.messages.with_raw_response
        self._is_llama_cpp = False

    def answer(self, question: Question) -> Answer:
        """llama.cpp drops a schema on this route, and enforces it on its chat completions route."""
        if question.schema and self._is_llama_cpp:
            return self._chat_route.answer(question)
        first = super().answer(question)
        if not (question.schema and self._is_llama_cpp and isinstance(first, Reply)):
            return first
        second = self._chat_route.answer(question)
        if isinstance(second, Unreachable):
            return first
        return replace(second, usage=first.usage + (second.usage or Usage()))

    def send(self, question: Question) -> httpx2.Response:
        extra_body = self.extra_body()
        # The SDK would let the user's `output_config` replace ours.
        output: OutputConfigParam = extra_body.pop("output_config", {}).copy()
        if question.schema:
            output["format"] = {"type": "json_schema", "schema": dict(question.schema)}
        try:
            response = self._messages.create(
                model=self.model.model,
                messages=[{"role": "user", "content": question.prompt}],
                max_tokens=question.max_tokens,
                system=question.system or anthropic.omit,
                output_config=output or anthropic.omit,
                extra_body=extra_body,
            ).http_response
        except anthropic.APIStatusError as error:
            return error.response
        self._is_llama_cpp = response.headers.get("server") == "llama.cpp"
        return response

    def read(self, document: Any) -> Completion:
        content, ending = document["content"], ending_of(document.get("stop_reason"))
        text = text_of(content)
        thought = isinstance(content, list) and any("thinking" in part["type"] for part in content)
        return Completion("" if ending == "filtered" else text, ending, thought)

    def count(self, stated: dict[str, Any]) -> Usage:
        cached = tokens_at(stated, "cache_read_input_tokens")
        written = tokens_at(stated, "cache_creation_input_tokens")
        # Unlike OpenAI's count, `input_tokens` leaves out the part of the prompt that was cached.
        read = tokens_at(stated, "input_tokens") + cached + written
        listed = tokens_at(stated, "output_tokens")
        unlisted = max(0, tokens_at(stated, "total_tokens") - read - listed) if read else 0
        thinking = max(unlisted, tokens_at(stated, "output_tokens_details.thinking_tokens"))
        return Usage(read or None, listed + unlisted or None, cached, written, thinking, unlisted)

    @cached_property
    def _chat_route(self) -> SdkProvider:
        from seo_pipeline.llm.openai_chat import OpenAIChat

        access = replace(self.access, address=f"{self.access.address}/v1")
        return OpenAIChat(self.model, access, self._http)
