"""The words by which a table says that a value is missing."""

import re
from collections.abc import Sequence

from seo_pipeline.operations.first_site.columns import Column, is_date, is_number

_SURELY_EMPTY = {"\\n", "n/a", "#n/a", "null", "#div/0!", "#value!", "#ref!"}
_MARKS = _SURELY_EMPTY | {"na", "nan", "n.a.", "-", "--", "–", "—", "?", ".", "..", "...", "…"}
_SHORT_CODE = re.compile(r"[A-Z]{2,4}\Z")


def find_empty_words(columns: Sequence[Column]) -> list[str]:
    """The setting holds for every column, and NA may be Namibia, Na sodium and Nan a province."""
    found: dict[str, str] = {}
    barred: set[str] = set()
    for column in columns:
        marks = [cell for cell in column.counts if cell.lower() in _MARKS]
        others = [cell for cell in column.sample if cell not in marks] if marks else []
        are_figures = bool(others) and all(is_number(cell) or is_date(cell) for cell in others)
        are_codes = bool(others) and all(map(_SHORT_CODE.match, others))
        for mark in marks:
            if are_figures or mark.lower() in _SURELY_EMPTY:
                found[mark.lower()] = mark
            is_code = are_codes and any(len(code) == len(mark) for code in others)
            if mark.isalpha() and not are_figures and (mark.istitle() or is_code):
                barred.add(mark.lower())
    return [word for mark, word in sorted(found.items()) if mark not in barred]
