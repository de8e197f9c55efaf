"""Finding a table's header, and matching its names to those that a site uses."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import limits

SEARCHED_ROWS = 30
"""The header is among this many rows that are not blank."""

_GAPS = re.compile(r"[\s_-]+")
_NUMERIC = re.compile(r"[0-9][-0-9.,/: ]*")
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u2060"))


class Names(NamedTuple):
    """What a site calls a table's columns."""

    certain: frozenset[str] = frozenset()
    possible: frozenset[str] = frozenset()
    """Read from something that may be a row, such as a loop's variable."""


def fold(name: str) -> str:
    """Return a key that is equal for names that differ only in case or in their gaps."""
    return _GAPS.sub(" ", _tidy(name).casefold()).strip() or name


def matches(cells: Sequence[str], names: Names) -> int:
    return len({fold(cell) for cell in cells if cell} & set(map(fold, names.certain)))


def find_header(rows: Sequence[Sequence[str]], names: Names) -> int:
    """The index of the row that holds most of the site's names, else of the first after titles."""
    likely = _after_titles(rows)
    return max(range(len(rows)), key=lambda at: (matches(rows[at], names), at == likely))


def _after_titles(rows: Sequence[Sequence[str]]) -> int:
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    usual = _usual(map(len, filled))
    first = next((at for at, cells in enumerate(filled) if 2 * len(cells) > usual), 0)
    if first and _NUMERIC.fullmatch(filled[first][0]):
        return first - 1  # a number starts a row of data, so the narrow row was the header
    # Notes such as "Exported by, Ann" can be nearly as wide as the table below them.
    extents = [max((at for at, c in enumerate(row) if c.strip()), default=0) for row in rows]
    reach = _usual(extents)
    full = next(at for at, extent in enumerate(extents) if extent >= reach)
    # So can a title that is spread over cells. Then a narrow row parts it from the first wide one.
    wide = next(at for at, cells in enumerate(filled) if len(cells) >= usual)
    if any(2 * len(cells) <= usual for cells in filled[first:wide]):
        full = wide
    numeric = [any(map(_NUMERIC.fullmatch, cells)) for cells in filled[full : full + 2]]
    return full if full > first and numeric == [False, True] else first


def _usual(sizes: Iterable[int]) -> int:
    """The largest that occurs twice, or else the largest."""
    counts = Counter(sizes)
    return max(counts, key=lambda size: (counts[size] > 1, size))


def column_positions(cells: Sequence[str], place: Path | str, line: int | None) -> dict[str, int]:
    """Return each named column's place. One with no name, such as an index, is left out."""
    positions: dict[str, int] = {}
    for position, name in enumerate(map(_tidy, cells)):
        if name in positions:
            places = f"columns {positions[name] + 1} and {position + 1}"
            raise InputError(f"the header has {name!r} twice, in {places}", place, line)
        if name:
            positions[name] = position
    limits.check_columns(len(positions), place)
    return positions


def spellings(header: Sequence[str], names: Names) -> dict[str, int]:
    """The names that rows will have, each with its index in the header."""
    certain, possible = _by_fold(names.certain), _by_fold(names.possible)
    alike = Counter(map(fold, header))
    found: dict[str, int] = {}
    for index, column in enumerate(header):
        folded, used = fold(column), [column]
        if alike[folded] == 1:  # between `Name` and `NAME`, only the exact spelling can choose
            guesses = possible.get(folded, used)
            used = certain.get(folded) or (used if column in guesses else guesses)
        found |= dict.fromkeys(used, index)
    return found


def _by_fold(names: Iterable[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name in sorted(names):
        groups.setdefault(fold(name), []).append(name)
    return groups


def _tidy(name: str) -> str:
    return normalize("NFC", name.translate(_INVISIBLE).strip())
