"""Which row went into which page in a site's current plan, kept in a file for the next plan.

It is only a cache. One that is lost, torn, or of any other plan or settings is not used.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import metadata
from itertools import compress
from pathlib import Path
from typing import Any

import orjson

from seo_pipeline.config.project import Project
from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.domain.digests import digest, digest_of
from seo_pipeline.sources import RowDigests, Table
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.reading.reader import TypePages

_FORMAT = 5
ALWAYS_READ = ""
"""A row has this in place of its digest, so that the next plan takes it for a changed one."""


@dataclass
class Pairs:
    """Two lists, which are many times quicker to store and to search than one of pairs."""

    left: list[int] = field(default_factory=list)
    right: list[int] = field(default_factory=list)

    def add(self, left: int, right: int) -> None:
        self.left.append(left)
        self.right.append(right)

    def ending_in(self, rights: Collection[int]) -> Iterator[tuple[int, int]]:
        return compress(
            zip(self.left, self.right, strict=True), map(rights.__contains__, self.right)
        )

    def where(self, is_kept: list[bool]) -> "Pairs":
        return Pairs(list(compress(self.left, is_kept)), list(compress(self.right, is_kept)))


@dataclass
class TypeIndex:
    rows: Pairs = field(default_factory=Pairs)
    """This pairs the number of a row with the id of each page that it goes into."""
    leaders: Pairs = field(default_factory=Pairs)
    """These are those of `rows` that stand for a large group that is only counted."""
    links: list[Pairs] = field(default_factory=list)
    """For its parent and then for each ref, this pairs a page's id with that of the other."""


@dataclass
class TableIndex:
    rows: RowDigests
    conventions: list[list[Any]]
    """This is what `conventions_of` gave."""


@dataclass
class RowIndex:
    tables: dict[str, TableIndex] = field(default_factory=dict)
    """Each table is under the name of the first page type that reads it."""
    types: dict[str, TypeIndex] = field(default_factory=dict)


def conventions_of(table: Table) -> list[list[Any]]:
    """List each question that the table was asked, with the answers that its cells prove."""
    return sorted([*question, sorted(answers)] for question, answers in table.evidence.items())


class Indexer:
    """Makes the index of a plan, once that is written and its pages have their ids."""

    def __init__(self, read: Mapping[str, TypePages], kept: Mapping[str, TypeIndex]) -> None:
        """`kept` has what is still true of the rows and pages of the last plan."""
        self._read, self._kept = read, kept
        self._tables: list[tuple[list[str], TableIndex, set[int], Collection[int] | None]] = []

    def add_table(
        self, names: list[str], rows: RowDigests, typed: Table, fresh: Collection[int] | None
    ) -> None:
        """These types read the rows of `typed`. `kept` lacks the `fresh` rows, or with None all."""
        # Read again, these show that the table still proves what it did.
        proving = {number for answers in typed.evidence.values() for number in answers.values()}
        self._tables.append((names, TableIndex(rows, conventions_of(typed)), proving, fresh))

    def __call__(self) -> RowIndex:
        index = RowIndex()
        for names, table, always_read, fresh in self._tables:
            for name in names:
                index.types[name] = self._of_type(name, fresh, always_read)
            rows = table.rows
            number_of = dict(zip(rows.digests, rows.numbers, strict=True))
            if len(number_of) < len(rows.numbers):  # a digest must tell which row it is
                pairs = zip(rows.numbers, rows.digests, strict=True)
                always_read.update(
                    *((n, number_of[mark]) for n, mark in pairs if number_of[mark] != n)
                )
            pairs = zip(rows.numbers, rows.digests, strict=True)
            digests = [ALWAYS_READ if number in always_read else mark for number, mark in pairs]
            index.tables[names[0]] = replace(table, rows=replace(rows, digests=digests))
        return index

    def _of_type(
        self, name: str, fresh: Collection[int] | None, always_read: set[int]
    ) -> TypeIndex:
        read, kept = self._read[name], self._kept.get(name, TypeIndex())
        pages = read.pages
        ids = {page.id for page in pages.values()}

        unsettled = {key for key, page in pages.items() if not _is_settled(page)}
        always_read.update(read.unsound)
        always_read.update(compress(read.numbers, map(unsettled.__contains__, read.keys)))
        rows = kept.rows
        for number, key in zip(read.numbers, read.keys, strict=True):
            if (fresh is None or number in fresh) and (page_id := pages[key].id):
                rows.add(number, page_id)

        leaders = kept.leaders.where([n not in ids for n in kept.leaders.right])
        for key in read.leaders.keys() & pages.keys():
            for number in read.leaders[key]:
                leaders.add(number, pages[key].id)

        links = kept.links
        for page in pages.values():
            for place, other in enumerate((page.parent, *page.refs)):
                if place == len(links):
                    links.append(Pairs())
                if other:
                    links[place].add(page.id, other.id)
        return TypeIndex(rows, leaders, links)


def _is_settled(page: DesiredPage) -> bool:
    """Tell whether only its own rows, its parent and its refs can make it differ next time.

    A fault names its row's number, a missing ref may come, and a pinned page may be released.
    """
    if page.errors or page.blocked or (page.known and page.known.pinned):
        return False
    return not page.refs or page.refs.count(None) == page.ref_keys.count(None)


def file_of(project: Project, site: str) -> Path:
    return project.environment_directory / "row-indexes" / site


def load(file: Path, stamp: str, snapshot: Snapshot) -> RowIndex | None:
    try:
        seal, _, data = file.read_bytes().partition(b"\n")
    except OSError:
        return None
    if seal != _seal(stamp, snapshot, data):
        return None
    stored, index = orjson.loads(data), RowIndex()
    for name, table in stored["tables"].items():
        index.tables[name] = TableIndex(RowDigests(**table["rows"]), table["conventions"])
    for name, own in stored["types"].items():
        links = [Pairs(**pairs) for pairs in own["links"]]
        index.types[name] = TypeIndex(Pairs(**own["rows"]), Pairs(**own["leaders"]), links)
    return index


def save(file: Path, stamp: str, snapshot: Snapshot, index: RowIndex) -> None:
    data = orjson.dumps(index)
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(b"%b\n%b" % (_seal(stamp, snapshot, data), data))


def _seal(stamp: str, snapshot: Snapshot, data: bytes) -> bytes:
    return digest_of([_FORMAT, _release(), stamp, snapshot.digest, digest(data)]).encode()


@cache
def _release() -> str:
    """Another release may read the same cells otherwise."""
    with suppress(metadata.PackageNotFoundError):
        return metadata.version("seo-pipeline")
    return ""
