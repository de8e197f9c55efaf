"""A request and its reply in terms that the protocols share, and whether the reply is whole."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from seo_pipeline.content.prose import json_in, prose_of, without_thinking
from seo_pipeline.llm.protocol import Flaw, Schema, Usage

Ending = Literal["complete", "out_of_tokens", "filtered", "off_schema", "unknown"]

_ENDINGS: dict[Ending, str] = {
    "complete": "stop end_turn stop_sequence eos eos_token end end_of_text complete completed",
    "out_of_tokens": "length max_tokens max_output_tokens",
    "filtered": "content_filter refusal safety recitation prohibited_content blocklist sensitive",
    "off_schema": "schema_enforcement_failed",
}
_MOST_TOKENS = 100_000_000


class Question(NamedTuple):
    prompt: str
    max_tokens: int
    system: str | None
    schema: Schema | None


@dataclass(frozen=True)
class Completion:
    text: str
    ending: Ending
    thought: bool = False
    """The reply came with thinking, apart from its text."""


def ending_of(reason: object) -> Ending:
    """Gateways pass on their providers' own words, so each protocol may bring any of them."""
    word = str(reason).lower().partition(":")[0]
    return next((ending for ending, words in _ENDINGS.items() if word in words.split()), "unknown")


def flaw_of(completion: Completion, usage: Usage, question: Question) -> Flaw | None:
    ending, text = completion.ending, completion.text
    if ending == "filtered" or ending == "off_schema":
        return ending
    if ending == "unknown":
        return "truncated"
    said = json_in(text) if question.schema else prose_of(text)
    thought = completion.thought or usage.thinking or without_thinking(text) != text
    if ending == "complete":
        if said:
            return None
        # Some servers call a reply complete when it ran out of tokens.
        ran_out = max(usage.output or 0, usage.thinking) >= question.max_tokens
        return "all_thinking" if ran_out or (thought and text) else "empty"
    return "all_thinking" if thought or not said else "truncated"


def text_of(content: Any) -> str:
    """Return the text in a message's content, without its reasoning or tool calls."""
    if content is None or isinstance(content, str):
        return content or ""
    return "".join(part["text"] for part in content if part["type"] == "text")


def tokens_at(stated: dict[str, Any], *paths: str) -> int:
    """Return the first count that makes sense, or 0. Servers that do not count send 0 or -1."""
    for path in paths:
        found: Any = stated
        for name in path.split("."):
            found = found.get(name) if isinstance(found, dict) else None
        if type(found) in (int, float) and 0 < found < _MOST_TOKENS:
            return int(found)
    return 0
