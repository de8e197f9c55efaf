"""How many cells a row of delimited text may have, as its header and its first rows show.

Cells after the last named column are either a column without a name, or have slipped there
because a separator was not quoted. Only what several rows agree on is taken for a column.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from seo_pipeline.domain.wording import plural
from seo_pipeline.sources.delimited.records import Record, is_filled

SAMPLED_ROWS = 500
SHORT_REMEDY = "if its last cells are just empty, set the source's `short_rows` to true"
_CENTS = re.compile(rb",\D?\d+,\d\d\b")


class Widths(NamedTuple):
    named: int
    """The cells up to the last named column, which every row needs."""
    used: int
    """Those that may be filled."""
    most: int
    header: int

    def fault(self, cells: list[str], last_column: str) -> str | None:
        if not self.named <= len(cells) <= self.most:
            count = plural(len(cells), "cell")
            if len(cells) < self.named:
                return f"the row has {count}, but the header has {self.header}; {SHORT_REMEDY}"
            if self.most == self.header:
                return f"the row has {count}, but the header has {self.header}"
            return f"the row has {count}, but the others have {self.most}"
        if is_filled(cells[self.used :]):
            remedy = "quote any cell that holds the separator, or name that column in the header"
            return f"the row has a cell after the last column, {last_column!r}; {remedy}"
        return None

    def fit(self, rows: list[list[str]]) -> bool:
        """Whether these rows are all as wide, and have no fault."""
        width, *others = set(map(len, rows))
        if others or not self.named <= width <= self.most:
            return False
        return width <= self.used or not any(is_filled(row[self.used :]) for row in rows)


def find_widths(header: Record, named: int, sample: Sequence[Record], delimiter: str) -> Widths:
    width = most = len(header.cells)
    rows = [row for row in sample if len(row.cells) >= named and not row.fault]
    if len(rows) < 2:
        return Widths(named, named, most, width)
    ((usual, count),) = Counter(len(row.cells) for row in rows).most_common(1)
    gap = f"{delimiter} "

    def has_slipped(row: Record) -> bool:
        """A space follows the separator in "Foo, Inc", and not between an export's cells."""
        spaced = (f"{gap}{cell}".encode() for cell in row.cells[1:] if cell.strip())
        return gap.encode() not in header.raw and any(cell in row.raw for cell in spaced)

    are_wider = usual == width + 1 and width > 1 and count >= 0.9 * len(rows)
    # R quotes its header, and puts the rows' names first with no name above them.
    has_row_names = header.raw.startswith(b'"') and all(row.cells[-1].strip() for row in rows)
    has_cents = delimiter == "," and all(_CENTS.search(row.raw) for row in rows)
    are_shifted = has_row_names or (has_cents and any(row.cells[-1].strip() for row in rows))
    if are_wider and not are_shifted and 2 * sum(map(has_slipped, rows)) <= len(rows):
        most = usual
    even, used = [row for row in rows if len(row.cells) == usual], named
    for at in range(named, min(usual, most)):
        filled = [row for row in even if row.cells[at].strip()]
        if len(filled) > 1 and (2 * len(filled) > len(rows) or not any(map(has_slipped, filled))):
            used = at + 1
    return Widths(named, used, usual if used > named else most, width)


def unnamed_notice(sample: Sequence[Record], positions: Sequence[int], used: int) -> str | None:
    """Name the first filled column that is left out. One before all others is only an index."""
    for at in sorted(set(range(positions[0], used)).difference(positions)):
        for row in sample:
            if cell := "".join(row.cells[at : at + 1]).strip():
                cause = f"column {at + 1} has no name, so it is left out"
                return f"{cause}, with {cell[:60]!r} in row {row.line}; to read it, name it"
    return None
