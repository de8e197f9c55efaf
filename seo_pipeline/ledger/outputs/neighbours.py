"""Which siblings a page links to: the six before it by key, in a ring.

So a new page changes only six others. And as pages go out in the order of their keys, nearly all
have their links when they are first written.
"""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice
from operator import itemgetter

from seo_pipeline.domain.content import Link
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.pages import Publication
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import siblings
from seo_pipeline.ledger.outputs.siblings import Sibling

NEIGHBOURS = 6


def digest_of_links(links: Iterable[Link]) -> str:
    return digest("\0".join(chain.from_iterable(links)).encode())[:16]


class Rings:
    """The published siblings around a batch of pages."""

    def __init__(self, tx: Transaction, batch: Sequence[Publication]) -> None:
        places = [(one.parent_id, one.type, one.key) for one in batch]
        ends = {(parent_id, name, siblings.AFTER_EVERY_KEY) for parent_id, name, _ in places}
        self._links = siblings.just_before(tx, [*places, *ends], NEIGHBOURS)
        self._keys = {family: sorted(links) for family, links in self._links.items()}

    def neighbours_of(self, page: Publication) -> list[Link]:
        family = page.parent_id, page.type
        keys, links = self._keys.get(family, []), self._links[family]
        place = bisect_left(keys, page.key)
        before = keys[max(0, place - NEIGHBOURS) : place]
        if lacking := NEIGHBOURS - len(before):
            before = [key for key in keys[-lacking:] if key > page.key] + before
        return [links[key] for key in before]

    def join(self, page: Publication) -> bool:
        """Count the page as published from here on. Returns whether a link to it is new."""
        family, link = (page.parent_id, page.type), Link(page.path, page.title)
        was = self._links[family].get(page.key)
        if was is None:
            keys = self._keys.setdefault(family, [])
            keys.insert(bisect_left(keys, page.key), page.key)
        self._links[family][page.key] = link
        return was != link


def outdated(tx: Transaction, parent_ids: Sequence[int]) -> list[int]:
    """The children of these parents that were last written with other neighbours than today's."""
    return [
        page.page_id
        for _, family in groupby(siblings.in_order(tx, parent_ids), itemgetter(0))
        for page, links in _around_the_ring(map(itemgetter(1), family))
        if page.neighbours != digest_of_links(links)
    ]


def _around_the_ring(family: Iterator[Sibling]) -> Iterator[tuple[Sibling, Iterable[Link]]]:
    first = list(islice(family, NEIGHBOURS + 1))
    window = deque((page.link for page in first), maxlen=min(NEIGHBOURS, len(first) - 1))
    for page in chain(family, first):
        yield page, window
        window.append(page.link)
