"""Gathers the rows of a `group_by` type into their groups, each in the order that it asks for."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple
from urllib.parse import unquote

import orjson

from seo_pipeline.config.locales import original
from seo_pipeline.content.ordering import column_of, ordered
from seo_pipeline.content.payload import Counted, Rows
from seo_pipeline.domain.digests import compact_json
from seo_pipeline.domain.pages import cell_text
from seo_pipeline.domain.rows import Row, Values

KEPT_OF_COUNTED_GROUP = 100
"""A group of up to this size keeps its rows, for reviewers, even if templates only count them."""
_NO_CELLS: Values = {}


class _Member(NamedTuple):
    row: bytes
    number: int
    cells: Values
    """These are the cells that it is ordered by."""
    former: bytes | None
    """This is the row with its translations, if it has any."""


class Group(NamedTuple):
    key: str
    row_number: int
    rows: Rows
    former_rows: Rows | None
    """These are the rows with their translations, or else in the order of their code points, if
    that is another. An older ledger has URLs and sections that were made from them."""
    leaders: list[int]
    """These number the rows that come first in either order."""


class Groups:
    def __init__(
        self, order_by: list[str], language: str, shared: Sequence[str] = (), *, only_counted: bool
    ) -> None:
        """A group's first row takes each `shared` cell that it lacks from another of its rows."""
        self._shared = shared
        self._filled: dict[str, dict[str, tuple[tuple[bool, str], Any]]] = defaultdict(dict)
        self._order_by, self._language, self._only_counted = order_by, language, only_counted
        self._columns = list(map(column_of, order_by))
        self._members: dict[str, list[_Member]] = defaultdict(list)
        self._sizes: Counter[str] = Counter()

    def add(self, key: str, row: Row, former: bytes | None = None) -> None:
        for column in self._shared:
            if (cell := row.values[column]) is not None:
                filled, offer = self._filled[key], (_lacks(row.values, column), cell_text(cell))
                if column not in filled or offer < filled[column][0]:
                    filled[column] = offer, cell
        cells = {column: row.values[column] for column in self._columns} or _NO_CELLS
        members = self._members[key]
        members.append(_Member(compact_json(row.values), row.number, cells, former))
        self._sizes[key] += 1
        if self._only_counted and len(members) > KEPT_OF_COUNTED_GROUP:
            firsts = {order[0].number: order[0] for order in self._orders(members)}
            members[:] = firsts.values()

    def add_unread(self, sizes: Mapping[str, int]) -> None:
        """Count further rows of large groups that are only counted. None of them may lead."""
        self._sizes.update(sizes)

    def __iter__(self) -> Iterator[Group]:
        for key, members in self._members.items():
            size, orders = self._sizes[key], self._orders(members)
            now, before = [m.row for m in orders[0]], [m.former or m.row for m in orders[1]]
            if self._filled.get(key):
                first = orjson.loads(now[0])
                offers = self._filled[key].items()
                lacking = {c: cell for c, (_, cell) in offers if _lacks(first, c)}
                now[0] = compact_json(first | lacking) if lacking else now[0]
            rows, former = (
                Counted(own[0], size) if size > len(own) else own for own in (now, before)
            )
            leaders = [order[0].number for order in orders]
            yield Group(key, leaders[0], rows, None if former == rows else former, leaders)

    def _orders(self, members: list[_Member]) -> tuple[list[_Member], list[_Member]]:
        """Return the members in today's order, and in the former one."""
        members = sorted(members)  # so that the order of the file decides no tie
        now = ordered(members, self._order_by, attrgetter("cells"), self._language)
        if members[0].former or not self._order_by:
            return now, now
        return now, sorted(
            members, key=lambda member: list(map(_former_key, member.cells.values()))
        )


def _lacks(row: Values, column: str) -> bool:
    """A cell that only repeats the default language's gives way to a translation."""
    return row[column] in (None, row.get(original(column)))


def counted_if_large(rows: list[bytes]) -> Rows:
    return Counted(rows[0], len(rows)) if len(rows) > KEPT_OF_COUNTED_GROUP else rows


def _former_key(cell: Any) -> tuple[Any, ...]:
    if cell is None:
        return (3,)
    if isinstance(cell, int | float):
        return (0, cell)
    if isinstance(cell, dict | list):
        return (2, orjson.dumps(cell))
    return (1, cell_text(cell).casefold(), cell_text(cell))


def with_items(row: Values, group_by: Sequence[str], key: str) -> Values:
    """Return a group's row with each list that it is grouped by narrowed to the group's item."""
    parts = map(unquote, key.split("/")) if group_by[1:] else [key]
    items = zip(group_by, parts, strict=False)
    return row | {column: item for column, item in items if isinstance(row.get(column), list)}
