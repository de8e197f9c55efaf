"""A sheet's header, which merged cells may spread over several rows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from seo_pipeline.sheets.model import Cell
from seo_pipeline.sources.headers import Names, find_header, fold

_MOST_ROWS = 4


class Header(NamedTuple):
    names: list[str]
    """A name for each of the sheet's columns, or nothing."""
    rows: dict[int, list[str]]
    """The rows that it is made of, by number."""
    notice: str | None = None


def sheet_header(
    head: Mapping[int, list[str]], merges: Mapping[Cell, Cell], names: Names
) -> Header:
    """Find it among the first rows. A title's merge is not filled in, so it stays one cell."""
    line = list(head)[find_header(list(head.values()), names)]
    near = {
        (number, at): merges[number, at]
        for number, cells in head.items()
        if merges and abs(number - line) < _MOST_ROWS
        for at, text in enumerate(cells)
        if (number, at) in merges and text.strip()
    }
    if not near:
        return Header(head[line], {line: head[line]})
    top = bottom = line
    while bottom - top + 1 < _MOST_ROWS:
        if _continues(head, near, bottom):
            bottom += 1
        elif _continues(head, near, top - 1) or _groups(head, near, top - 1):
            top -= 1
        else:
            break
    rows = {number: cells for number, cells in head.items() if top <= number <= bottom}
    body = [cells for number, cells in head.items() if number > bottom]
    notice = None
    # `Name` above two columns may be followed by `First` and `Last`, or by `Ann` and `Lee`.
    is_tall = any(first[0] < bottom == last[0] for first, last in near.items())
    if bottom > line and not is_tall and min(_filled(rows[max(rows)])) <= min(_filled(head[line])):
        notice = f"row {bottom} is read as part of the header; if it is data, unmerge row {line}"
    return Header(_names(rows, near, body, names), rows, notice)


def _filled(cells: Sequence[str]) -> set[int]:
    return {at for at, text in enumerate(cells) if text.strip()}


def _spans(merges: Mapping[Cell, Cell], number: int) -> list[range]:
    """The columns of each merge that ends in this row and has several."""
    return [
        range(left, right + 1)
        for (_, left), (bottom, right) in merges.items()
        if bottom == number and right > left
    ]


def _groups(head: Mapping[int, list[str]], merges: Mapping[Cell, Cell], number: int) -> bool:
    """Whether this row has a name for several cells of the next, and is no title."""
    own, below = _filled(head.get(number, ())), _filled(head.get(number + 1, ()))
    if not own or not below or (len(own) == 1 and min(own) <= min(below)):
        return False
    return any(sum(at in span for at in below) > 1 for span in _spans(merges, number))


def _continues(head: Mapping[int, list[str]], merges: Mapping[Cell, Cell], number: int) -> bool:
    """Whether this row and the next are only a header together."""
    own, below = _filled(head.get(number, ())), _filled(head.get(number + 1, ()))
    spans = _spans(merges, number)
    grouped = {at for at in own | below if any(at in span for span in spans)}
    if any(top <= number < bottom for (top, _), (bottom, _) in merges.items()):
        # A label down the side of a table also starts in its header, beside a row of data.
        ends_below = any(top <= number == bottom - 1 for (top, _), (bottom, _) in merges.items())
        return not (own & below) - grouped or (ends_below and _groups(head, merges, number))
    return _groups(head, merges, number) and bool(own - grouped) and not (own - grouped) & below


def _names(
    rows: Mapping[int, list[str]], merges: Mapping[Cell, Cell], body: list[list[str]], site: Names
) -> list[str]:
    """A column under a group is `Price Min`, or `Min` where the last row is a header by itself."""
    last = rows[max(rows)]
    labels: list[list[str]] = [[] for _ in last]
    for number, cells in rows.items():
        reach, label = -1, ""
        for at, text in enumerate(cells):
            if at > reach:
                reach, label = merges.get((number, at), (number, at))[1], text.strip()
            if label and label not in labels[at]:
                labels[at].append(label)
    named = set().union(*map(_filled, rows.values()))
    used = set(map(fold, site.certain | site.possible))
    leaves = Counter(fold(labels[at][-1]) for at in named)
    has_data = set().union(*map(_filled, body))
    # A logo beside a title may reach down into the header, above a margin.
    stands_alone = named & (has_data or named) <= _filled(last)
    starts, certain = _filled(rows[min(rows)]), set(map(fold, site.certain))
    names: list[str] = []
    for at, parts in enumerate(labels):
        name = " ".join(parts)
        if at not in named:  # the rest of one wide name
            first = labels.index(parts)
            name = f"{name} {at - first + 1}" if parts and at in has_data and first < at else ""
        elif (
            at in starts and fold(parts[0]) in certain and not {fold(name), fold(parts[-1])} & used
        ):
            name = parts[0]  # a site that calls it `Price`, as it had to before merges were read
        elif fold(name) not in used and leaves[leaf := fold(parts[-1])] == 1:
            name = parts[-1] if stands_alone or leaf in used else name
        names.append(name)
    return names
