"""One call to a model: what it asks for, what it used, and what came of it."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from seo_pipeline.config.models import Model
from seo_pipeline.domain.digests import digest_of
from seo_pipeline.domain.failures import Failure
from seo_pipeline.llm.limiter.budget import Rates
from seo_pipeline.llm.protocol import BYTES_PER_TOKEN, Answer, Provider, Reply, Unreachable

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
        return size / BYTES_PER_TOKEN + _TOKENS_AROUND_A_MESSAGE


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
    highest_cost: float = 0
    is_trial: bool = False
    """It goes alone, to find out whether the cause of a stop has gone."""
    sent_at: float = 0
    seconds: float = 0
    answer: Answer | None = None
    """This stays None if the call was canceled before it was sent."""
    refused_at: float | None = None
    awaits_blame: bool = False
    """It was refused, and waits for other prompts to show whose fault that is."""
    canceled: threading.Event = field(default_factory=threading.Event)

    @property
    def rates(self) -> Rates:
        return Rates(self.model.limits.requests_per_minute, self.model.limits.tokens_per_minute)

    @cached_property
    def voice(self) -> str:
        return digest_of(self.model.voice)[:12]

    @cached_property
    def setup(self) -> str:
        """This is equal for the calls that one section makes with the same settings."""
        request, model = self.request, self.model
        section = request.limit_setting or request.section
        # The system prompt and a judge's schema may differ from page to page.
        shape = request.max_tokens, bool(request.system), bool(request.schema)
        return digest_of((self.voice, model.base_url, model.options, section, shape))[:12]

    def ask(self, provider: Provider) -> Answer:
        note = f"\n\nA reviewer asks for this: {self.note}" if self.note else ""
        request = self.request
        return provider.complete(
            request.prompt + note, request.max_tokens, request.system, request.schema
        )


def billed(call: Call, answer: Answer | None) -> dict[str, float]:
    """Return what an answer was billed, which may be nothing. Missing counts are estimated."""
    if answer is None or isinstance(answer, Unreachable) or answer.usage is None:
        return {}
    stated = answer.usage
    read, written = stated.input or round(call.request.prompt_tokens), stated.output or 0
    if isinstance(answer, Reply) and not written:
        ran_out = answer.flaw in ("truncated", "all_thinking", "oversized")
        written = (
            call.request.max_tokens if ran_out else len(answer.text.encode()) // BYTES_PER_TOKEN
        )
    cost = call.model.price_per_million_tokens.of(
        read, written, stated.cached, stated.cache_written
    )
    return {"calls": 1, "input_tokens": read, "output_tokens": written, "cost": cost}
