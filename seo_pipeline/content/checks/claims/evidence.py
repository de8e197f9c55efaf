"""What a section's facts say, in the forms that the rules ask about."""

import re
from collections import Counter
from functools import cached_property
from typing import Literal, NamedTuple

from seo_pipeline.content.checks.claims import english
from seo_pipeline.content.checks.claims.cells import FILLED, Cell, cells_of, name_keys
from seo_pipeline.content.checks.claims.tokens import folded, keys_in, root
from seo_pipeline.content.checks.numbers import numbers_in

State = Literal["yes", "no", "empty"]
_STATES: dict[str, State] = {
    **dict.fromkeys(("yes", "true"), "yes"),
    **dict.fromkeys(("no", "false", "0", "not available"), "no"),
    **dict.fromkeys(("", "-", "—", "?", "[]", "n/a", "nan", "none", "null", "unknown"), "empty"),
}
_OF_ANY_COLUMN = english.GRAMMAR | {"count", "num", "flag", "available", "allowed", "json", "url"}
_LETTERS_OF_CODE = re.compile(r"[a-z]{2,}")
_LIST_SEPARATOR = re.compile(r",? and |[,;|/]")
_MULTIPLES = {"dual": 2, "double": 2, "twin": 2, "triple": 3, "quad": 4, "hexa": 6, "octa": 8}


class Flag(NamedTuple):
    """A column that holds only yes, no or nothing."""

    roots: frozenset[str]
    """The words by which a text can be seen to speak of it."""
    state: State
    keys: frozenset[str]
    """All the words of its name."""


class Evidence:
    """A section's facts: nested dicts, lists and scalars. The names of columns count too."""

    def __init__(self, facts: object, language: str = "en") -> None:
        self._facts = facts
        self.language = language
        """The cells of a translation may be in this language too."""
        self._all = {cell: _state(cell) for cell in dict.fromkeys(cells_of(facts))}
        self.cells = [cell for cell, state in self._all.items() if state in (None, "yes")]
        self.text = "\n".join(dict.fromkeys(cell.value for cell in self.cells))
        """The values alone, one to a line."""

    @cached_property
    def words(self) -> set[str]:
        """Those of empty columns' names too, since `flags` says what may be said of them."""
        names = {cell.name for cell in self._all}
        # A name such as "iPhone" is a word as it stands, too.
        whole = folded(" ".join(names)).split()
        words = set(keys_in(self.text)).union(whole, *map(name_keys, names))
        codes = " ".join(word for word in words if not word.isalpha())
        return words.union(_LETTERS_OF_CODE.findall(codes))

    @cached_property
    def roots(self) -> set[str]:
        return {root(word) for word in self.words if word.isalpha()}

    @cached_property
    def implied(self) -> set[str]:
        """The roots of the facts' words, and of other words for the same things."""
        return self.roots.union(*(group for group in english.KINDRED if group & self.roots))

    @cached_property
    def numbers(self) -> set[float]:
        return numbers_in(self._facts)

    @cached_property
    def counts(self) -> set[float]:
        """How many items a cell lists, and how often a name is repeated."""
        repeated = Counter(cell.name for cell in self._all if cell.name and cell.value != FILLED)
        listed = (len(_LIST_SEPARATOR.split(cell.value)) for cell in self.cells if cell.name)
        return {*repeated.values(), *listed, *(n for w, n in _MULTIPLES.items() if w in self.words)}

    @cached_property
    def flags(self) -> dict[str, list[Flag]]:
        """The yes, no and empty columns, each under one of its roots."""
        states: dict[str, set[State | None]] = {}
        for cell, state in self._all.items():
            # In a prompt, a bare "Write about this hotel:" is followed by the facts.
            if cell.value or not cell.in_prompt or _is_label(cell.name):
                states.setdefault(cell.name, set()).add(state)
        if not any(name and None not in found for name, found in states.items()):
            return {}
        filled = [cell for cell in self.cells if self._all[cell] is None]
        values = {cell.value for cell in filled if cell.name or not cell.in_prompt}
        said = set(keys_in("\n".join(values))).union(*(name_keys(cell.name) for cell in filled))
        shared = set(map(root, said))
        by_roots: dict[frozenset[str], set[State | None]] = {}
        keys: dict[frozenset[str], frozenset[str]] = {}
        for name, found in states.items():
            if None not in found and (roots := _telling_roots(name, shared)):
                forms, words = [roots], name_keys(name)
                if len(roots) == len(words) == 2:  # "wifi" for `wi_fi`
                    forms.append(frozenset([root("".join(words))]))
                for form in forms:
                    by_roots.setdefault(form, set()).update(found)
                    keys[form] = frozenset(words)
        flags: dict[str, list[Flag]] = {}
        for roots, found in by_roots.items():
            # Where rows differ, there is no telling which of them a sentence is about.
            if len(found) == 1 and (state := found.pop()):
                flags.setdefault(min(roots), []).append(Flag(roots, state, keys[roots]))
        return flags


def _state(cell: Cell) -> State | None:
    if cell.value == "NO":  # Norway
        return None if "country" in cell.name.lower() else "no"
    return _STATES.get(cell.value.strip().rstrip(".").lower())


def _is_label(name: str) -> bool:
    keys = name_keys(name)
    return len(keys) <= 3 and not any(key in english.GRAMMAR for key in keys[1:])


def _telling_roots(name: str, shared: set[str]) -> frozenset[str]:
    """The words of a column's name that no filled cell has."""
    keys = [key for key in name_keys(name) if key not in _OF_ANY_COLUMN and key.isalpha()]
    own = [key for key in keys if root(key) not in shared]
    if telling := [key for key in own if not english.is_plain(key)]:
        return frozenset(map(root, telling))
    return frozenset(map(root, keys if own and len(keys) > 1 else ()))
