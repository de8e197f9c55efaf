"""Where a model is, which key may go there, and keeping that key out of what comes back."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from seo_pipeline.config.models import Model
from seo_pipeline.llm.protocol import Unusable

PLACEHOLDER_KEY = "no-key"

_OWN_ADDRESS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
_USUAL_VARIABLE = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}
_HIDDEN = "[key]"
_WORD = re.compile(r"""[^\s"'`,;:()<>{}\[\]]+""")
_MASK = re.compile(r"\*|\.\.|…|•|xxx", re.IGNORECASE)
_TELLING_LENGTH = 8
_SECRET_NAME = re.compile(r"key|token|secret|password|auth|credential", re.IGNORECASE)


@dataclass(frozen=True)
class Access:
    address: str
    is_providers_own: bool
    key: str | None = field(repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """These values in the model's options look like secrets, and an error may quote them."""

    def without_key(self, text: str) -> str:
        """Hide the key in a model's prose, where a dummy key such as `none` is only a word."""
        if self.key and len(self.key) >= _TELLING_LENGTH:
            return text.replace(self.key, _HIDDEN)
        return text

    def without_traces_of_key(self, text: str) -> str:
        """Hide the key in an error, which may quote it whole, cut short or masked."""
        for secret in self.secrets:
            text = text.replace(secret, _HIDDEN)
        if not (key := self.key):
            return text
        text = self.without_key(text)
        return _WORD.sub(lambda word: _HIDDEN if _betrays(word[0], key) else word[0], text)


def access_to(model: Model) -> Access | Unusable:
    own_address = _OWN_ADDRESS[model.provider]
    address = (model.base_url or own_address).rstrip("/")
    if model.provider == "anthropic":
        address = address.removesuffix("/v1")
    is_own = address == own_address
    variable = model.api_key_env or (_USUAL_VARIABLE[model.provider] if is_own else None)
    secrets = tuple(_secrets_in(model.options))
    if variable is None:
        return Access(address, is_own, None, secrets)
    key = os.environ.get(variable, "").strip()
    if not key:
        return Unusable(f"the environment variable {variable} is not set")
    if not (key.isascii() and key.isprintable()):
        return Unusable(f"the environment variable {variable} holds characters that no key has")
    return Access(address, is_own, key, secrets)


def _secrets_in(value: object, path: str = "") -> Iterator[str]:
    if isinstance(value, dict | list):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _secrets_in(item, f"{path}.{name}")
    elif isinstance(value, str) and len(value) >= _TELLING_LENGTH and _SECRET_NAME.search(path):
        yield value


def _betrays(word: str, key: str) -> bool:
    word = word.rstrip("!?")
    if word.rstrip(".").endswith(key[-4:]) or (key[:3] in word and _MASK.search(word)):
        return True
    starts = range(len(word) - _TELLING_LENGTH + 1)
    return any(word[start : start + _TELLING_LENGTH] in key for start in starts)
