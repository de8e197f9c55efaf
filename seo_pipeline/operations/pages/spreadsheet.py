"""CSV for a spreadsheet, in which no cell runs as a formula or turns into a number or a date.

CSV has no types, so such a cell gets the apostrophe with which people type text.
"""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from seo_pipeline.domain.batches import batched
from seo_pipeline.domain.plain_text import without_controls

Cell = str | int | float
"""Only text is protected: a number is meant as one."""

_ROWS_AT_ONCE = 1000
_SIGNS = "=+\\-@\uff1d\uff0b\uff0d\uff20\ufe66\ufe62\ufe63\ufe6b"  # also full-width and small
_UNSEEN = "\\s\\x00-\\x1f\u200b-\u200f\u2060\ufeff"
_FORMULA = re.compile(f"['\t\r\n]|[{_UNSEEN}]*[{_SIGNS}]")
# Where lists are split at semicolons, Excel ignores our quotes, and a cell starts at any of these.
_INNER_FORMULA = re.compile(f'(?<=[;\t\r\n])(?=[ "]*[{_SIGNS}])')
_CONSTANT = re.compile(r"\s*(true|false|#n/a|#[a-z/0]+[!?])\s*", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]+")
_MONTHS = "january february march april may june july august september october november december"
_WORDS_OF_VALUES = {
    *(name[:size] for name in _MONTHS.split() for size in (3, 4, None)),
    *("e", "t", "z", "a", "p", "am", "pm", "st", "nd", "rd", "th", "年", "月", "日"),
}


def as_text(cell: str) -> str:
    cell = _INNER_FORMULA.sub("'", cell)
    return f"'{cell}" if _FORMULA.match(cell) or _is_like_value(cell) else cell


def _is_like_value(cell: str) -> bool:
    """Tell whether a spreadsheet might take it for a number, a date, a time or a constant."""
    words = _WORD.finditer(unicodedata.normalize("NFKC", cell))
    if any(word[0].lower() not in _WORDS_OF_VALUES for word in words):
        return bool(_CONSTANT.fullmatch(cell))
    return any(map(str.isdigit, cell))


def csv_chunks(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> Iterator[bytes]:
    """Yield a file in pieces. Without its byte order mark, Excel would not read it as UTF-8."""
    yield "\ufeff".encode()
    lines = chain([header], rows)
    for batch in batched(lines, _ROWS_AT_ONCE):
        text = io.StringIO()
        safe = ([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in batch)
        csv.writer(text, quoting=csv.QUOTE_ALL).writerows(safe)
        yield without_controls(text.getvalue().encode())
