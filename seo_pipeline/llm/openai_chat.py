"""Chat completions, as OpenAI and the servers compatible with it speak them."""

from typing import Any

import httpx2
import openai
from openai.types.chat import ChatCompletionMessageParam
from openai.types.shared_params import ResponseFormatJSONSchema

from seo_pipeline.config.models import Model
from seo_pipeline.llm.access import Access
from seo_pipeline.llm.completions import Completion, Question, ending_of, text_of, tokens_at
from seo_pipeline.llm.protocol import Schema, Usage
from seo_pipeline.llm.sdk_provider import SdkProvider

_OLD_LIMIT, _NEW_LIMIT = "max_tokens", "max_completion_tokens"
_CACHED = "prompt_tokens_details.cached_tokens", "prompt_cache_hit_tokens", "cached_tokens"
_CACHE_WRITTEN = "prompt_tokens_details.cache_write_tokens", "cache_creation_input_tokens"


class OpenAIChat(SdkProvider):
    connection_error = openai.APIConnectionError

    def __init__(self, model: Model, access: Access, http: httpx2.Client) -> None:
        super().__init__(model, access, http)
        client = openai.OpenAI(**self.sdk_options)
        # The SDK reads these from the environment, and they are meant for OpenAI alone.
        client.admin_api_key = None
        if not access.is_providers_own:
            client.organization = client.project = None
        self._completions = client.chat.completions.with_raw_response
        # Some servers silently ignore the new name, whereas those that need it say so.
        self._limit_name = _NEW_LIMIT if access.is_providers_own else _OLD_LIMIT

    def send(self, question: Question) -> httpx2.Response:
        prompt, max_tokens, system, schema = question
        messages: list[ChatCompletionMessageParam] = [{"role": "user", "content": prompt}]
        if system:
            messages.insert(0, {"role": "system", "content": system})

        def post(limit_name: str) -> httpx2.Response:
            try:
                return self._completions.create(
                    model=self.model.model,
                    messages=messages,
                    max_tokens=max_tokens if limit_name == _OLD_LIMIT else openai.omit,
                    max_completion_tokens=max_tokens if limit_name == _NEW_LIMIT else openai.omit,
                    response_format=_format_of(schema) if schema else openai.omit,
                    extra_body=self.extra_body(),
                ).http_response
            except openai.APIStatusError as error:
                return error.response

        response = post(name := self._limit_name)
        if name == _OLD_LIMIT and response.status_code == 400 and _NEW_LIMIT in response.text:
            response = post(_NEW_LIMIT)
            if response.status_code != 400:
                self._limit_name = _NEW_LIMIT
        return response

    def read(self, document: Any) -> Completion:
        choice = document["choices"][0]
        ending = ending_of(choice.get("finish_reason"))
        if ending == "filtered" or choice["message"].get("refusal"):
            return Completion("", "filtered")
        message = choice["message"]
        thought = bool(message.get("reasoning_content") or message.get("reasoning"))
        return Completion(text_of(message.get("content")), ending, thought)

    def count(self, stated: dict[str, Any]) -> Usage:
        read, listed = tokens_at(stated, "prompt_tokens"), tokens_at(stated, "completion_tokens")
        unlisted = max(0, tokens_at(stated, "total_tokens") - read - listed) if read else 0
        thinking = max(unlisted, tokens_at(stated, "completion_tokens_details.reasoning_tokens"))
        if thinking > listed + unlisted:  # then it cannot be a part of them
            unlisted = thinking
        cached = min(read, tokens_at(stated, *_CACHED))
        written = min(read - cached, tokens_at(stated, *_CACHE_WRITTEN))
        return Usage(read or None, listed + unlisted or None, cached, written, thinking, unlisted)


def _format_of(schema: Schema) -> ResponseFormatJSONSchema:
    return {
        "type": "json_schema",
        "json_schema": {"name": "reply", "schema": dict(schema), "strict": True},
    }
