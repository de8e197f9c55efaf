"""One call to a model: what it asks for, what it used, and what came of it."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from seo_pipeline.config.models import Model
from seo_pipeline.domain.failures import Failure
from seo_pipeline.llm.limiter.budget import Rates
from seo_pipeline.llm.protocol import Answer, Provider, Reply

_BYTES_PER_TOKEN = 4
_TOKENS_AROUND_A_MESSAGE = 8


class SectionRequest(NamedTuple):
    section: str
    key: str
    """This is equal for two requests that would get the same reply, on any page or site."""
    model: str
    prompt: str
    max_tokens: int
    system: str | None = None
    schema: Mapping[str, Any] | None = None
    """With this JSON schema, the provider is asked for structured output."""
    accept: Callable[[str], str] = str
    """This turns a reply into the text to store, or raises `UnfitReply`."""
    limit_setting: str = ""
    """This is where `max_tokens` is set, for a message that asks to raise it."""

    @property
    def prompt_tokens(self) -> float:
        """Estimate the request's tokens roughly. Real usage corrects the estimate."""
        size = len(f"{self.system or ''}{self.prompt}{self.schema or ''}".encode())
        return size / _BYTES_PER_TOKEN + _TOKENS_AROUND_A_MESSAGE


@dataclass(frozen=True)
class Stopped:
    model: str
    reason: str


@dataclass(frozen=True)
class Flawed:
    """A reply that was paid for but is not fit to publish."""

    failure: Failure


CallResult = str | Stopped | Flawed | Failure


@dataclass(eq=False)
class Call:
    request: SectionRequest
    model: Model
    partition_id: int
    ordinary: bool
    """This is false for a retry or a person's re-run, which may use the reserve."""
    note: str | None = None
    weight: float = 0
    sent_at: float = 0
    seconds: float = 0
    answer: Answer | None = None
    """This stays None if the call was canceled before it was sent."""
    canceled: threading.Event = field(default_factory=threading.Event)

    @property
    def rates(self) -> Rates:
        return Rates(self.model.limits.requests_per_minute, self.model.limits.tokens_per_minute)

    def ask(self, provider: Provider) -> Answer:
        note = f"\n\nA reviewer asks for this: {self.note}" if self.note else ""
        request = self.request
        return provider.complete(
            request.prompt + note, request.max_tokens, request.system, request.schema
        )


def usage(call: Call, reply: Reply) -> dict[str, float]:
    """Return a call's tokens and cost, estimating the tokens if the server reports none."""
    read, written = reply.input_tokens, reply.output_tokens
    read = round(call.request.prompt_tokens) if read is None else read
    written = len(reply.text) // _BYTES_PER_TOKEN if written is None else written
    cost = call.model.price_per_million_tokens.of(read, written)
    return {"calls": 1, "input_tokens": read, "output_tokens": written, "cost": cost}
