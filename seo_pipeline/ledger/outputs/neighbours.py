"""Which siblings a page links to: the six before it by key, in a ring.

So a new page changes only six others. And as pages go out in the order of their keys, nearly all
have their links when they are first written. Each then waits for the one before it, so for a
destination that writes in parallel, a batch's long families are cut into chains that do not see
each other. The first six pages of a chain get their links at the deploy.
"""

import itertools
from bisect import bisect_left, insort
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from math import ceil
from operator import attrgetter, itemgetter
from typing import NamedTuple

import orjson
import sqlalchemy as sa

from seo_pipeline.domain.content import Link
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.pages import MAX_KEY_LENGTH, Publication
from seo_pipeline.ledger.db.schema import publications
from seo_pipeline.ledger.db.transaction import Transaction

NEIGHBOURS = 6
Family = tuple[int, str]
"""A family is the published pages of one type under one parent: (parent id, page type)."""
Chain = tuple[Family, int]
"""A chain is a run of siblings that are written one after another: (family, its number)."""

_SHORTEST_CUT = 4 * NEIGHBOURS
"""So few siblings stay in one chain, since a cut would have too many of them written twice."""
_AFTER_EVERY_KEY = "\U0010ffff" * (MAX_KEY_LENGTH + 1)

_JUST_BEFORE = """FROM seo_publications
    WHERE parent_id = asked.parent_id AND target_id = :target AND type = asked.type
    AND "key" < asked."key" ORDER BY "key" DESC LIMIT :count"""
_COLUMNS = 'parent_id, type, "key", path, title, label'
_ON_POSTGRESQL = sa.text(f"""SELECT DISTINCT found.* FROM (
        SELECT (item ->> 0)::bigint AS parent_id, item ->> 1 AS type, item ->> 2 AS "key"
        FROM json_array_elements(CAST(:asked AS json)) item
    ) asked, LATERAL (SELECT {_COLUMNS} {_JUST_BEFORE}) found""")
_ON_SQLITE = sa.text(f"""SELECT {_COLUMNS} FROM seo_publications WHERE rowid IN (
    SELECT found.rowid FROM (
        SELECT json_extract(value, '$[0]') AS parent_id, json_extract(value, '$[1]') AS type,
            json_extract(value, '$[2]') AS "key" FROM json_each(:asked) LIMIT -1 OFFSET 0
    ) asked CROSS JOIN seo_publications found
    WHERE found.rowid IN (SELECT rowid {_JUST_BEFORE}))""")


class Sibling(NamedTuple):
    page_id: int
    link: Link
    neighbours: str


def with_related(tx: Transaction) -> list[str]:
    """Name the types whose `related` list takes the place of their neighbours."""
    return [name for name, page_type in tx.site.config.types.items() if page_type.related]


def ring_before(keys: Sequence[str], key: str) -> list[str]:
    """Pick a page's neighbours from its family's sorted keys."""
    place = bisect_left(keys, key)
    before = list(keys[max(0, place - NEIGHBOURS) : place])
    if lacking := NEIGHBOURS - len(before):
        before = [other for other in keys[-lacking:] if other > key] + before
    return before


def digest_of_links(links: Iterable[Link]) -> str:
    texts = (filter(None, link[:3]) for link in links)
    return digest("\0".join(itertools.chain.from_iterable(texts)).encode())[:16]


class Rings:
    """The published siblings around a batch of pages, as each of its chains sees them."""

    def __init__(self, tx: Transaction, batch: Sequence[Publication], chains: int = 1) -> None:
        places = [(page.parent_id, page.type, page.key) for page in batch]
        ends = {(parent_id, name, _AFTER_EVERY_KEY) for parent_id, name, _ in places}
        published = _just_before(tx, [*places, *ends])
        self._chains = dict(_in_chains(batch, chains))
        self._links = {chain: dict(published[chain[0]]) for chain in set(self._chains.values())}
        self._keys = {chain: sorted(links) for chain, links in self._links.items()}

    def neighbours_of(self, page: Publication) -> list[Link]:
        chain = self._chains[page.page_id]
        links = self._links[chain]
        return [links[key] for key in ring_before(self._keys[chain], page.key)]

    def join(self, page: Publication) -> bool:
        """Count the page as published in its chain, and tell whether a link to it is new."""
        chain = self._chains[page.page_id]
        link = Link(page.path, page.title, page.label, page.type, page.key)
        was = self._links[chain].get(page.key)
        if was is None:
            insort(self._keys[chain], page.key)
        self._links[chain][page.key] = link
        return was != link


def _in_chains(batch: Sequence[Publication], chains: int) -> Iterator[tuple[int, Chain]]:
    """Give each page id its chain. Only a family with more than a chain's share is cut, evenly."""
    longest = max(_SHORTEST_CUT, ceil(len(batch) / chains))
    in_order = sorted(batch, key=attrgetter("parent_id", "type", "key"))
    for family, members in groupby(in_order, attrgetter("parent_id", "type")):
        ids = [page.page_id for page in members]
        parts = ceil(len(ids) / longest)
        for place, page_id in enumerate(ids):
            yield page_id, (family, place * parts // len(ids))


def outdated(tx: Transaction, parent_ids: Sequence[int]) -> list[int]:
    """Return the children of these parents whose neighbours changed since they were written."""
    return [
        page.page_id
        for _, family in groupby(_children_in_order(tx, parent_ids), itemgetter(0))
        for page, links in _around_the_ring(map(itemgetter(1), family))
        if page.neighbours != digest_of_links(links)
    ]


def _around_the_ring(family: Iterator[Sibling]) -> Iterator[tuple[Sibling, Iterable[Link]]]:
    first = list(islice(family, NEIGHBOURS + 1))
    window = deque((page.link for page in first), maxlen=min(NEIGHBOURS, len(first) - 1))
    for page in itertools.chain(family, first):
        yield page, window
        window.append(page.link)


def _just_before(
    tx: Transaction, places: Sequence[tuple[int, str, str]]
) -> dict[Family, dict[str, Link]]:
    """Return links, by key, to the siblings that come just before each (parent id, type, key)."""
    query = (_ON_POSTGRESQL if tx.postgresql else _ON_SQLITE).bindparams(
        asked=orjson.dumps(places).decode(), target=tx.site.target_id, count=NEIGHBOURS
    )
    found: dict[Family, dict[str, Link]] = defaultdict(dict)
    for parent_id, page_type, key, path, title, label in tx.rows(query):
        found[parent_id, page_type][key] = Link(path, title, label, page_type, key)
    return found


def _children_in_order(
    tx: Transaction, parent_ids: Sequence[int]
) -> Iterator[tuple[Family, Sibling]]:
    """Yield all the children of these parents, a family at a time and in order of key."""
    column = publications.c
    query = (
        sa.select(column.parent_id, column.type, column.page_id)
        .add_columns(column.neighbours, column.path, column.title, column.label)
        .where(tx.among(column.parent_id, parent_ids), column.target_id == tx.site.target_id)
        .where(column.type.not_in(with_related(tx)))
        .order_by(column.parent_id, column.target_id, column.type, column.key)
    )
    for parent_id, page_type, page_id, neighbours, *link in tx.stream(query):
        yield (parent_id, page_type), Sibling(page_id, Link(*link), neighbours)
