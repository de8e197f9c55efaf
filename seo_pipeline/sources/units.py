"""A row of units under the header, which would be taken for the first row of data."""

from seo_pipeline.sources.cells.amounts import is_figure
from seo_pipeline.sources.cells.empty_words import looks_empty
from seo_pipeline.sources.table import Table

_COMPARED = 8
_LONGEST = 30


def units_notice(table: Table) -> str | None:
    """Units are short words that head columns of figures."""
    lines = table.first_lines(1 + _COMPARED)
    if len(lines) < 3:
        return None
    units, has_others = [], False
    for head, *below in zip(*(map(str.strip, line.cells) for line in lines), strict=True):
        cells = [cell for cell in below if cell and not looks_empty(cell)]
        if not head or looks_empty(head):
            continue
        if len(cells) < 2 or not all(map(is_figure, cells)):
            has_others = True
        elif is_figure(head) or len(head) > _LONGEST:
            return None
        else:
            units.append(head)
    # In a row that has a name, one word among figures is more likely a cell such as "free".
    if len(units) < (2 if has_others else 1):
        return None
    row = f"row {lines[0].number}, with {', '.join(map(repr, units[:3]))} above figures,"
    return f"{row} looks like units but is read as data; delete it, or move them into the header"
