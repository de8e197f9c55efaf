"""What a provider gives for one call. Every outcome is a value; none holds a key."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass
from typing import Any, Literal, Protocol

BYTES_PER_TOKEN = 4
LARGEST_RESPONSE = 2_000_000
"""This many bytes hold the longest reply that a model writes, with its thinking."""

Schema = Mapping[str, Any]
Flaw = Literal["truncated", "filtered", "empty", "off_schema", "all_thinking", "oversized"]
"""A reply is `all_thinking` if thinking left too few tokens for its whole text."""


@dataclass(frozen=True)
class Quota:
    """The limits that a response's headers state, where they make sense."""

    requests_per_minute: float | None = None
    tokens_per_minute: float | None = None


@dataclass(frozen=True)
class Usage:
    """The tokens that a response says were billed. None means that it does not say."""

    input: int | None = None
    output: int | None = None
    cached: int = 0
    """This part of the input was read from the provider's cache."""
    cache_written: int = 0
    thinking: int = 0
    """This part of the output was thinking."""
    unlisted: int = 0
    """This part of the thinking showed only in the total, so `max_tokens` may not bound it."""

    def __add__(self, other: "Usage") -> "Usage":
        pairs = zip(astuple(self), astuple(other), strict=True)
        return Usage(*((mine or 0) + (theirs or 0) for mine, theirs in pairs))


@dataclass(frozen=True)
class Reply:
    """A call that was answered, and so paid for."""

    text: str
    flaw: Flaw | None
    usage: Usage
    request_id: str | None = None
    quota: Quota = Quota()


@dataclass(frozen=True)
class Throttled:
    retry_after: float | None
    quota: Quota = Quota()
    usage: Usage | None = None


@dataclass(frozen=True)
class Unusable:
    """No call to this model can work until a person acts: a bad key, say, or spent credit."""

    reason: str
    usage: Usage | None = None


@dataclass(frozen=True)
class Refused:
    """A 400, 403 or 422, which may be about this prompt or about every call like it."""

    cause: str
    advice: str
    """This says what to check if other prompts are refused too."""
    request_id: str | None = None
    usage: Usage | None = None


@dataclass(frozen=True)
class Unreachable:
    """The request never got to the provider, so no page is to blame."""

    reason: str


@dataclass(frozen=True)
class Failed:
    cause: str
    transient: bool
    request_id: str | None = None
    usage: Usage | None = None
    lost: bool = False
    """The provider probably wrote a reply and billed it, but did not say for how much."""


Answer = Reply | Throttled | Unusable | Refused | Unreachable | Failed


class Provider(Protocol):
    def complete(
        self, prompt: str, max_tokens: int, system: str | None = None, schema: Schema | None = None
    ) -> Answer:
        """Make one request, with no retry. Many threads call this at once."""

    def close(self) -> None: ...
