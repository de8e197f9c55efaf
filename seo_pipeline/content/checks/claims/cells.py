"""Flattens facts into named cells, whether they come as columns or as "name: value" text."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from seo_pipeline.content.checks.claims.tokens import keys_in

FILLED = "…"
"""The value of a cell whose content is in other cells."""
_WRAPPERS = {
    "": {"input", "prompt", "site"},
    "input": {"row", "rows", "parent", "refs", "lists"},
    "site": {"title", "vars"},
}
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_PARTS = re.compile(r"""[;\n]|,(?= ?["'][\w ]{1,40}["']:)""")
_PAIR = re.compile(r"([^:]{1,60}):(?![^\s*])(.*)")
_PROHIBITION = re.compile(
    r"(?im)(?:^[-* \t]{0,8}|(?<=[.!;] ))(?:do not|don['’]t|never|avoid)\b[^.;:\n]*"
)


class Cell(NamedTuple):
    name: str
    value: str
    in_prompt: bool = False


def cells_of(facts: object, name: str = "", wrapper: str | None = "") -> Iterator[Cell]:
    if isinstance(facts, Mapping):
        for key, value in facts.items():
            if wrapper == "" and key == "prompt" and isinstance(value, str):
                # "Never call it famous" is no ground for calling it famous.
                yield from _pairs("", _PROHIBITION.sub("", value), in_prompt=True)
            elif key in _WRAPPERS.get(wrapper or "", ()) and wrapper is not None:
                if value:
                    yield from cells_of(value, "", key if key in _WRAPPERS else None)
            else:
                yield from cells_of(value, str(key), None)
        if name and facts:
            yield Cell(name, FILLED)
    elif isinstance(facts, list | tuple | set | frozenset):
        for value in facts or [None]:
            yield from cells_of(value, name, None)
    elif isinstance(facts, str) and ":" in facts:
        yield from _pairs(name, facts, in_prompt=False)
    else:
        yield Cell(name, "" if facts is None else str(facts))


@lru_cache(maxsize=2048)
def name_keys(name: str) -> tuple[str, ...]:
    """The words of a column's name, with its camelCase taken apart."""
    return tuple(keys_in(_CAMEL.sub(" ", name)))


def _pairs(name: str, text: str, in_prompt: bool) -> Iterator[Cell]:
    for part in _PARTS.split(text):
        if pair := _PAIR.fullmatch(part):
            yield Cell(pair[1].strip(), pair[2].strip(" \t\r*\"'{}"), in_prompt)
        elif part.strip():
            yield Cell(name, part, in_prompt)
    if name:
        yield Cell(name, FILLED)
