"""A column of cells at a time: made safe to store, trimmed, and parsed as its type.

`problems` has a mapping for each row, to which each of these adds what is wrong with its cell.
"""

from collections.abc import Callable
from typing import Any
from unicodedata import normalize

from seo_pipeline.domain.wording import shortened
from seo_pipeline.sources import limits
from seo_pipeline.sources.cells import combining_marks
from seo_pipeline.sources.cells.empty_words import with_remedy
from seo_pipeline.sources.cells.native import NativeNumber

_SHOWN_CHARACTERS = 60


def cleaned(cells: list[str]) -> list[str | None]:
    """Text as typed, less surrounding spaces, in NFC. An empty cell is None."""
    if "".join(cells).isascii():
        return [cell or None for cell in map(str.strip, cells)]
    if max(map(len, cells)) >= combining_marks.ALWAYS_QUICK:
        cells = list(map(combining_marks.with_marks_in_order, cells))
    return [normalize("NFC", cell) or None for cell in map(str.strip, cells)]


def storable(column: str, cells: list[str], problems: list[dict[str, str]]) -> list[str]:
    """The cells, with a harmless excerpt and a problem in place of any that cannot be kept."""
    if not _flaw("".join(cells)):
        return cells
    kept = list(cells)
    for index, text in enumerate(cells):
        if flaw := _flaw(text):
            problems[index][column] = flaw
            kept[index] = ascii(excerpt(text))
    return kept


def _flaw(text: str) -> str | None:
    if len(text) > limits.MAX_CELL_CHARACTERS:
        return f"the cell is over the limit of {limits.MAX_CELL_CHARACTERS:,} characters"
    if "\0" in text:
        return "the cell holds a NUL character"
    try:
        text.encode()
    except UnicodeEncodeError:
        return "the cell holds half of a surrogate pair, which is no character"
    return None


def parsed(
    column: str,
    parse: Callable[[str], Any],
    given: list[str],
    texts: list[str | None],
    problems: list[dict[str, str]],
) -> list[Any]:
    cells: list[Any] = texts.copy()
    for index, text in enumerate(texts):
        if text is not None:
            try:
                cells[index] = parse(given[index] if type(given[index]) is NativeNumber else text)
            except ValueError as error:
                refusal = with_remedy(text, str(error))
                problems[index].setdefault(column, f"{excerpt(text)!r} {refusal}")
    return cells


def excerpt(text: str) -> str:
    return shortened(text, _SHOWN_CHARACTERS)
