"""What a message holds besides words: placeholders for values, and its author's markup."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

from seo_pipeline.content.locales.formats import as_decimal

PLACEHOLDER = re.compile(r"%%|%\((?P<name>\w+)\)(?P<form>s|[0-9]{0,2}(?:[di]|(?:\.[0-9])?f))")
"""Any other `%` is only a percent sign."""
TAG = re.compile(r"""<!--(?s:.*?)-->|</?[a-zA-Z](?:"[^"]*"|'[^']*'|[^<>"'])*>""")

_MEANT_AS_PLACEHOLDER = re.compile(rf"{PLACEHOLDER.pattern}|%\(\w+\)\w?|%[sd]\b")
_GARBLED = re.compile(r"[%％٪]\s*[(（]\s*(\w+)\s*[)）](?: ?s\b)?")
_ENTITY = re.compile(r"&#?\w+;")


class Piece(NamedTuple):
    kind: Literal["text", "markup", "value"]
    text: str
    """For a value, this is its name."""
    form: str = "s"

    def value_in(self, values: Mapping[str, object]) -> object:
        if self.text not in values:
            raise ValueError(f"the message has %({self.text})s, so give it {self.text}=...")
        if (value := values[self.text]) is None:
            return ""
        if self.form == "s":
            return value
        number = as_decimal(value, f"%({self.text}){self.form}")
        return "" if number is None else f"%{self.form}" % number


def placeholders(text: str) -> set[str]:
    """Return each as `%(name)s`, whatever its form. One that is malformed stays as written."""
    found = (own for own in _MEANT_AS_PLACEHOLDER.finditer(text) if own[0] != "%%")
    return {f"%({own['name']})s" if own["name"] else own[0] for own in found}


def garbled(text: str, known: set[str]) -> tuple[str, str] | None:
    """Find one of `known` as machine translation leaves it, such as `% (n) s`, and its spelling."""
    found = ((own[0], f"%({own[1]})s") for own in _GARBLED.finditer(PLACEHOLDER.sub("", text)))
    return next((pair for pair in found if pair[1] in known), None)


@lru_cache(maxsize=4096)
def pieces(
    text: str, sources: tuple[str, ...], markup: re.Pattern[str] | None
) -> tuple[Piece, ...]:
    """Split a message, or a translation of it. Only markup that `sources` have counts as such."""
    if markup is None:
        return tuple(_without_entities(_with_values(text, "text")))
    allowed = {part for own in sources for part, is_markup in _parts(own, markup) if is_markup}
    found: list[Piece] = []
    for part, is_markup in _parts(text, markup):
        found += _with_values(part, "markup" if is_markup and part in allowed else "text")
    return tuple(_without_entities(found))


def _parts(text: str, markup: re.Pattern[str]) -> Iterator[tuple[str, bool]]:
    start = 0
    for found in re.finditer(f"{PLACEHOLDER.pattern}|(?P<markup>{markup.pattern})", text):
        if found["markup"]:
            yield text[start : found.start()], False
            yield found[0], True
            start = found.end()
    yield text[start:], False


def _with_values(text: str, kind: Literal["text", "markup"]) -> Iterator[Piece]:
    start = 0
    for found in PLACEHOLDER.finditer(text):
        yield Piece(kind, text[start : found.start()])
        yield Piece("value", found["name"], found["form"]) if found["name"] else Piece(kind, "%")
        start = found.end()
    yield Piece(kind, text[start:])


def as_characters(text: str) -> str:
    """A page escapes text and a title prints it as it is, so `&nbsp;` must be its character."""
    return _ENTITY.sub(lambda own: html.unescape(own[0]), text)


def _without_entities(found: Iterable[Piece]) -> Iterator[Piece]:
    for piece in found:
        if piece.kind == "text":
            piece = Piece("text", as_characters(piece.text))
        if piece.text:
            yield piece
