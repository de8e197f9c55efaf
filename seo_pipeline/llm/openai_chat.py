"""Chat completions, as OpenAI and the servers compatible with it speak them."""

from typing import Any

import httpx2
import openai

from seo_pipeline.config.models import Model
from seo_pipeline.llm.access import Access
from seo_pipeline.llm.sdk_provider import Completion, SdkProvider, text_of, usage_of

_OLD_LIMIT, _NEW_LIMIT = "max_tokens", "max_completion_tokens"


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

    def send(self, body: dict[str, Any], max_tokens: int) -> httpx2.Response:
        name = self._limit_name
        response = self._post(body | {name: max_tokens})
        if name == _OLD_LIMIT and response.status_code == 400 and _NEW_LIMIT in response.text:
            response = self._post(body | {_NEW_LIMIT: max_tokens})
            if response.status_code != 400:
                self._limit_name = _NEW_LIMIT
        return response

    def read(self, document: Any) -> Completion:
        choice, usage = document["choices"][0], usage_of(document)
        counts = usage.get("prompt_tokens"), usage.get("completion_tokens")
        finish = choice.get("finish_reason")
        if finish == "content_filter" or choice["message"].get("refusal"):
            return Completion("", "filtered", *counts)
        text = text_of(choice["message"].get("content"))
        return Completion(text, None if finish == "stop" else "truncated", *counts)

    def _post(self, body: dict[str, Any]) -> httpx2.Response:
        try:
            return self._completions.create(**body).http_response
        except openai.APIStatusError as error:
            return error.response
