"""One call to a model: what it asks for, what it used, and what came of it."""

import threading
from dataclasses import dataclass, field
from typing import NamedTuple

from seo_pipeline.config.models import Model
from seo_pipeline.domain.failures import Failure
from seo_pipeline.llm.limiter.budget import Rates
from seo_pipeline.llm.protocol import Answer, Reply

_BYTES_PER_TOKEN = 4
_TOKENS_AROUND_A_MESSAGE = 8


class SectionRequest(NamedTuple):
    section: str
    key: str
    """Equal for two asks that would get the same reply, whichever page or site makes them."""
    model: str
    prompt: str
    max_tokens: int

    @property
    def prompt_tokens(self) -> float:
        """A rough count, which real usage corrects."""
        return len(self.prompt.encode()) / _BYTES_PER_TOKEN + _TOKENS_AROUND_A_MESSAGE


@dataclass(frozen=True)
class Stopped:
    model: str
    reason: str


@dataclass(frozen=True)
class Flawed:
    """Paid for, and not fit to publish."""

    failure: Failure


CallResult = str | Stopped | Flawed | Failure


@dataclass(eq=False)
class Call:
    request: SectionRequest
    model: Model
    partition_id: int
    ordinary: bool
    """Else a retry or a person's re-run, which may use the reserve."""
    note: str | None = None
    weight: float = 0
    sent_at: float = 0
    seconds: float = 0
    answer: Answer | None = None
    """None once it is back, if it was called off before its turn."""
    canceled: threading.Event = field(default_factory=threading.Event)

    @property
    def rates(self) -> Rates:
        return Rates(self.model.limits.requests_per_minute, self.model.limits.tokens_per_minute)


def usage(call: Call, reply: Reply) -> dict[str, float]:
    """Estimated, where a server reports none."""
    read = (
        reply.input_tokens if reply.input_tokens is not None else round(call.request.prompt_tokens)
    )
    written = reply.output_tokens if reply.output_tokens is not None else len(reply.text) // 4
    cost = call.model.price_per_million_tokens.of(read, written)
    return {"calls": 1, "input_tokens": read, "output_tokens": written, "cost": cost}
