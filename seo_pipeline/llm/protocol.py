"""What a provider gives for one call. Every outcome is a value; none holds a key."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Protocol

Schema = Mapping[str, Any]
Flaw = Literal["truncated", "filtered", "empty", "off_schema"]


@dataclass(frozen=True)
class Quota:
    """The limits that a response's headers state, where they make sense."""

    requests_per_minute: float | None = None
    tokens_per_minute: float | None = None


@dataclass(frozen=True)
class Reply:
    """A call that was answered, and so paid for."""

    text: str
    flaw: Flaw | None
    input_tokens: int | None
    output_tokens: int | None
    request_id: str | None = None
    quota: Quota = Quota()


@dataclass(frozen=True)
class Throttled:
    retry_after: float | None
    quota: Quota = Quota()


@dataclass(frozen=True)
class Unusable:
    """No call to this model can work until a person acts: a bad key, say, or spent credit."""

    reason: str


@dataclass(frozen=True)
class Unreachable:
    """The request never got to the provider, so no page is to blame."""

    reason: str


@dataclass(frozen=True)
class Failed:
    cause: str
    transient: bool
    request_id: str | None = None


Answer = Reply | Throttled | Unusable | Unreachable | Failed


class Provider(Protocol):
    def complete(
        self, prompt: str, max_tokens: int, system: str | None = None, schema: Schema | None = None
    ) -> Answer:
        """Make one request, with no retry. Many threads call this at once."""

    def close(self) -> None: ...
