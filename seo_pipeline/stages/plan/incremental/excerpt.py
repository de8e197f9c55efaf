"""Reads only the rows that a plan needs, given the index of the last plan.

A page is *touched* if one of its rows has come or gone; an edited row has done both. The excerpt
has the touched pages, one *witness* among the other pages that name each of them in each way, and
all that those need as parents and refs. Pages of one type see the same of a page that they name,
so if the witness has not changed, none of the others has.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import compress
from operator import lt

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.sources import Table
from seo_pipeline.stages.plan.incremental.row_index import (
    ALWAYS_READ,
    Indexer,
    Pairs,
    RowIndex,
    TableIndex,
    TypeIndex,
    conventions_of,
)
from seo_pipeline.stages.plan.reading.groups import KEPT_OF_COUNTED_GROUP
from seo_pipeline.stages.plan.reading.reader import TypePages, read_pages, readers_of

_MOST_ROUNDS = 12
"""Each round of reading finds one more generation of parents and refs."""
_FEW_ROWS = 1000

Keys = dict[str, set[str]]
"""This names pages, by their type."""


class Unsure(Exception):
    """Only reading every row can tell what has changed, or can tell it as quickly."""


@dataclass
class Excerpt:
    types: dict[str, TypePages]
    page_ids: set[int]
    """These are all of its pages that the ledger has."""
    touched: set[int]
    indexer: Indexer


class _Changes:
    """How a table's rows differ from those of the last plan."""

    def __init__(self, table: Table, before: TableIndex) -> None:
        was, self.rows = before.rows, table.row_digests(before.rows)
        if self.rows.shape != was.shape:
            raise Unsure("its columns have changed")
        self.table, self._conventions = table, before.conventions
        number_of = dict(zip(was.digests, was.numbers, strict=True))
        number_of.pop(ALWAYS_READ, None)
        former = list(map(number_of.get, self.rows.digests))
        staying = list(filter(None, former))
        if not all(map(lt, staying, staying[1:])):
            raise Unsure("rows have changed places, or one is there twice")
        self.renumbered = dict(zip(staying, compress(self.rows.numbers, former), strict=True))
        self.fresh = {n for n, old in zip(self.rows.numbers, former, strict=True) if not old}

    def split(self, rows: Pairs) -> tuple[Pairs, set[int]]:
        """Return the pairs of rows that stay, with their new numbers, and the pages of the rest."""
        numbers = list(map(self.renumbered.get, rows.left))
        kept = Pairs(list(filter(None, numbers)), list(compress(rows.right, numbers)))
        return kept, {page for n, page in zip(numbers, rows.right, strict=True) if not n}

    def require_same_conventions(self, part: Table) -> None:
        """`part` has the rows that proved them, and every new row that could prove others."""
        part.ask([(column, topic) for column, topic, _ in self._conventions])
        if conventions_of(part) != self._conventions:
            raise Unsure("its numbers or dates may be written otherwise")


class Excerpter:
    def __init__(
        self,
        ledger: Ledger,
        snapshot: Snapshot,
        templates: Mapping[str, PageTemplates],
        tables: Mapping[str, Table],
        index: RowIndex,
    ) -> None:
        self._ledger, self._snapshot, self._templates = ledger, snapshot, templates
        self._config = snapshot.config
        self._readers = readers_of(self._config, tables)
        self._changes: dict[str, _Changes] = {}
        self._kept: dict[str, TypeIndex] = {}
        self._touched: set[int] = set()
        self._rows_left = _FEW_ROWS
        for table, names in self._readers.items():
            changes = _Changes(table, index.tables[names[0]])
            self._rows_left += len(changes.rows.numbers) // 2
            for name in names:
                own, self._changes[name] = index.types[name], changes
                rows, touched = changes.split(own.rows)
                leaders, leaderless = changes.split(own.leaders)
                leaders = leaders.where([n not in leaderless for n in leaders.right])
                self._kept[name] = TypeIndex(rows, leaders, own.links)
                self._touched |= touched

    def read(self) -> Excerpt:
        """Raises `Unsure`."""
        wanted = self._touched | self._witnesses()
        for _ in range(_MOST_ROUNDS):
            keys = self._keys_of(wanted)
            parts, unread = self._parts(keys)
            read = read_pages(self._snapshot, self._templates, parts, unread=unread)
            fresh = {name: self._fresh_keys(name, own) for name, own in read.items()}
            for name, own in read.items():  # the others may lack some of their rows
                kept = fresh[name].union(keys[name].values())
                own.pages = {key: page for key, page in own.pages.items() if key in kept}
            if more := self._ids_of(fresh) - self._touched:
                self._touched |= more
                more |= self._witnesses()
            more |= self._ids_of(self._named_by(read))
            if more <= wanted:
                for index in self._kept.values():  # the indexer adds those that are still there
                    index.links = [
                        old.where([n not in wanted for n in old.left]) for old in index.links
                    ]
                return Excerpt(read, wanted, self._touched, self._indexer(read, parts))
            wanted |= more
        raise Unsure("its pages name each other in a long chain")

    def _witnesses(self) -> set[int]:
        touched, found = self._touched, set[int]()
        for pairs in (pairs for own in self._kept.values() for pairs in own.links):
            one_each = {to: page for page, to in pairs.ending_in(touched) if page not in touched}
            found.update(one_each.values())
        return found

    def _parts(
        self, keys: Mapping[str, Mapping[int, str]]
    ) -> tuple[dict[str, Table], dict[str, Counter[str]]]:
        """Cut each table down to the rows of these pages, and count those that are left out."""
        parts, unread = dict[str, Table](), dict[str, Counter[str]]()
        for table, names in self._readers.items():
            rows = {name: list(self._kept[name].rows.ending_in(keys[name])) for name in names}
            numbers = self._changes[names[0]].fresh.union(*map(self._needed, rows, rows.values()))
            self._rows_left -= len(numbers)
            if self._rows_left < 0:
                raise Unsure("many rows have changed")
            parts |= dict.fromkeys(names, table.only(numbers))
            for name, own in rows.items():
                unread[name] = Counter(keys[name][page] for n, page in own if n not in numbers)
        return parts, unread

    def _needed(self, name: str, rows: list[tuple[int, int]]) -> Iterator[int]:
        """Of a group that is still large, and only counted, the leaders are enough."""
        sizes = Counter(page for _, page in rows)
        large = {page for page, size in sizes.items() if size > KEPT_OF_COUNTED_GROUP}
        leaders = list(self._kept[name].leaders.ending_in(large))
        led = {page for _, page in leaders}
        yield from (number for number, _ in leaders)
        yield from (number for number, page in rows if page not in led)

    def _fresh_keys(self, name: str, read: TypePages) -> set[str]:
        if name not in self._changes:  # a one-off page
            return set(read.pages)
        return set(compress(read.keys, map(self._changes[name].fresh.__contains__, read.numbers)))

    def _named_by(self, read: Mapping[str, TypePages]) -> Keys:
        named: Keys = defaultdict(set)
        for name, own in read.items():
            page_type = self._config.types[name]
            links = page_type.parent, *page_type.refs.values()
            for page in own.pages.values():
                for link, key in zip(links, (page.parent_key, *page.ref_keys), strict=False):
                    if link and key and "\0" not in key:  # no page has one, nor could a query
                        named[link.type].add(key)
        return named

    def _ids_of(self, named: Keys) -> set[int]:
        with self._ledger.read(self._config.name) as tx:
            found = (pages.ids_by_key(tx, name, keys) for name, keys in named.items() if keys)
            return {page_id for ids in found for page_id in ids.values()}

    def _keys_of(self, page_ids: Collection[int]) -> dict[str, dict[int, str]]:
        if len(page_ids) > self._rows_left:
            raise Unsure("many pages have changed")
        keys: dict[str, dict[int, str]] = defaultdict(dict)
        with self._ledger.read(self._config.name) as tx:
            for page in pages.by_id(tx, page_ids).values():
                keys[page.type][page.id] = page.key
        return keys

    def _indexer(self, read: Mapping[str, TypePages], parts: Mapping[str, Table]) -> Indexer:
        indexer = Indexer(read, self._kept)
        for names in self._readers.values():
            changes, part = self._changes[names[0]], parts[names[0]]
            changes.require_same_conventions(part)
            indexer.add_table(names, changes.rows, part, changes.fresh)
        return indexer
