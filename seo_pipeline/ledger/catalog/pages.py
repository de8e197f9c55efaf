"""Pages as planned, their partitions and their refs."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import fields
from operator import attrgetter
from typing import NamedTuple

import sqlalchemy as sa

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.domain.files import PAGE, REDIRECT
from seo_pipeline.domain.jobs import QUEUED
from seo_pipeline.domain.pages import Page, readings, split_type
from seo_pipeline.ledger.db.schema import (
    counters,
    jobs,
    objects,
    pages,
    partitions,
    publications,
    refs,
)
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue.jobs import LATEST, unfinished
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.ledger.search import listings

_FIELDS = [field.name for field in fields(Page)]
_COLUMNS = [pages.c[name] for name in _FIELDS]


class Partition(NamedTuple):
    id: int
    key: str
    type: str
    shard: str


class Ref(NamedTuple):
    name: str
    to_page_id: int
    wait: bool
    shown: bool
    """This is true if the page's templates read its refs."""

    @property
    def is_optional(self) -> bool:
        """The page is drafted without it for as long as it is not published."""
        return self.shown and not self.wait


def every(tx: Transaction) -> Iterator[Page]:
    query = sa.select(*_COLUMNS).where(tx.in_site(pages))
    return (Page(*row) for row in tx.stream(query))


def by_id(tx: Transaction, page_ids: Collection[int]) -> dict[int, Page]:
    query = sa.select(*_COLUMNS).where(tx.among(pages.c.id, page_ids))
    return {row[0]: Page(*row) for row in tx.rows(query)}


def by_key(tx: Transaction, page_type: str, key: str) -> Page | None:
    named = tx.in_site(pages), pages.c.type == page_type, pages.c.key == key
    row = tx.first(sa.select(*_COLUMNS).where(*named))
    return Page(*row) if row else None


def by_name(tx: Transaction, name: str) -> Page | None:
    found = (by_key(tx, *reading) for reading in readings_in(tx.site.config, name))
    return next(filter(None, found), None)


def is_same_locale(code: str, given: str) -> bool:
    return code.lower() == given.lower().replace("_", "-")


def readings_in(config: SiteConfig, name: str) -> list[tuple[str, str]]:
    """Add to a name's `readings` that its locale may be the default one, or in another case."""
    found = readings(name)
    for page_type, key in found[1:]:
        declared, given = split_type(page_type)
        known = (
            own for code, own in config.all_locales.items() if is_same_locale(code, given or "")
        )
        found += [(own.type_of(declared), key) for own in known]
    return list(dict.fromkeys(found))


def exact_name(tx: Transaction, page: Page) -> str:
    """Return a name for `by_name`, even if a key such as `1@de` has taken a translation's own."""
    is_taken = page.type != split_type(page.type)[0] and by_key(tx, *readings(page.name)[0])
    return f"{page.type}/{page.key}" if is_taken else page.name


def stored_types(tx: Transaction) -> list[str]:
    """List the types that have ever had a page, also those that `site.yaml` has dropped."""
    return sorted(tx.scalars(sa.select(partitions.c.type).where(tx.in_site(partitions)).distinct()))


def published_by_type(tx: Transaction) -> dict[str, int]:
    query = sa.select(publications.c.type, sa.func.count()).where(tx.at_target(publications))
    return dict(tx.rows(query.group_by(publications.c.type)))


def ids_by_key(tx: Transaction, page_type: str, keys: Collection[str]) -> dict[str, int]:
    named = tx.in_site(pages), pages.c.type == page_type, tx.among(pages.c.key, keys)
    return dict(tx.rows(sa.select(pages.c.key, pages.c.id).where(*named)))


def planned_paths(tx: Transaction, paths: Collection[str]) -> set[str]:
    at_paths = tx.among(pages.c.path, paths), tx.in_site(pages), ~pages.c.removed
    return set(tx.scalars(sa.select(pages.c.path).where(*at_paths)))


def ids_at(tx: Transaction, paths: Collection[str]) -> dict[str, int]:
    """Return the id of the page that each path belongs to, as planned or else as last written."""
    if not paths:
        return {}
    written = sa.select(objects.c.path, objects.c.page_id).where(tx.among(objects.c.path, paths))
    written = written.where(tx.at_target(objects), objects.c.kind.in_([PAGE, REDIRECT]))
    at_paths = tx.among(pages.c.path, paths), tx.in_site(pages)
    planned = sa.select(pages.c.path, pages.c.id).where(*at_paths)
    removed = tx.rows(planned.where(pages.c.removed))
    return dict([*removed, *tx.rows(written), *tx.rows(planned.where(~pages.c.removed))])


def reserve_ids(tx: Transaction, count: int) -> range:
    """Reserve ids for new pages. Pages name each other, so a plan needs ids before it writes."""
    tx.increment(counters, [(0, "page_ids", count)])
    conditions = counters.c.site_id == 0, counters.c.name == "page_ids"
    end = int(tx.scalar(sa.select(counters.c.n).where(*conditions))) + 1
    return range(end - count, end)


def save(tx: Transaction, batch: Sequence[Page]) -> None:
    """Write what was planned. A page's generation belongs to its jobs, and is left alone."""
    planned = [name for name in _FIELDS if name != "generation"]
    values = attrgetter(*planned)
    changes = ", ".join(f'"{name}" = excluded."{name}"' for name in planned[3:])
    rows = [(tx.site.id, 0, *values(page)) for page in batch]
    on_conflict = f"ON CONFLICT (id) DO UPDATE SET {changes}"
    tx.insert(pages, ["site_id", "generation", *planned], rows, on_conflict)
    listings.save_planned(tx, batch)


def rename(tx: Transaction, batch: Sequence[Page]) -> None:
    """Give pages these types and keys, which may be each other's."""
    tx.update(pages, ["type", "key"], ["id"], [("", str(page.id), page.id) for page in batch])
    rows = [(page.type, page.key, page.known_as, page.id) for page in batch]
    tx.update(pages, ["type", "key", "known_as"], ["id"], rows)
    names = [(page.type, page.key, page.id) for page in batch]
    tx.update(publications, ["type", "key"], ["page_id"], names)
    listings.save_planned(tx, batch)


def set_hashes(tx: Transaction, hashes: Mapping[int, str]) -> None:
    tx.update(pages, ["input_hash"], ["id"], [(text, page_id) for page_id, text in hashes.items()])


def pin(tx: Transaction, page_ids: Collection[int], pinned: bool = True) -> None:
    tx.execute(pages.update().where(tx.among(pages.c.id, page_ids)).values(pinned=pinned))


def pinned_ids(tx: Transaction) -> list[int]:
    return tx.scalars(sa.select(pages.c.id).where(tx.in_site(pages), pages.c.pinned))


def pinned_among(tx: Transaction, page_ids: Collection[int]) -> set[int]:
    query = sa.select(pages.c.id).where(tx.among(pages.c.id, page_ids), pages.c.pinned)
    return set(tx.scalars(query))


def raise_priorities(tx: Transaction, priorities: dict[int, int]) -> None:
    """Let queued prerequisites go as early as the pages that wait for them."""
    which = *unfinished(tx, QUEUED), tx.among(jobs.c.page_id, priorities)
    queued = sa.select(jobs.c.id, jobs.c.page_id, jobs.c.priority).where(*which)
    lower = [job for job in tx.rows(queued) if job.priority < priorities[job.page_id]]
    tx.update(jobs, ["priority"], ["id"], [(priorities[job.page_id], job.id) for job in lower])


def set_priorities(tx: Transaction, priorities: dict[int, int]) -> None:
    """Each page's latest job takes it too, as any job that follows that one inherits from it."""
    tx.update(pages, ["priority"], ["id"], [(value, n) for n, value in priorities.items()])
    query = (
        sa.select(pages.c.id, jobs.c.id).select_from(LATEST).where(tx.among(pages.c.id, priorities))
    )
    tx.update(jobs, ["priority"], ["id"], [(priorities[n], job_id) for n, job_id in tx.rows(query)])


def all_partitions(tx: Transaction) -> list[Partition]:
    """Return the partitions in the order that they were planned, which puts parents first."""
    columns = [partitions.c[name] for name in Partition._fields]
    query = sa.select(*columns).where(tx.in_site(partitions)).order_by(partitions.c.id)
    return [Partition(*row) for row in tx.rows(query)]


def shards(tx: Transaction, partition_ids: Collection[int]) -> dict[int, str]:
    named = tx.among(partitions.c.id, partition_ids)
    return dict(tx.rows(sa.select(partitions.c.id, partitions.c.shard).where(named)))


def save_partitions(tx: Transaction, planned: Collection[tuple[str, str, str]]) -> dict[str, int]:
    """Register (key, type, shard) in order, and return every partition's id by key."""
    rows = [(tx.site.id, *partition) for partition in planned]
    on_conflict = 'ON CONFLICT (site_id, "key") DO UPDATE SET shard = excluded.shard'
    tx.insert(partitions, ["site_id", "key", "type", "shard"], rows, on_conflict)
    return {partition.key: partition.id for partition in all_partitions(tx)}


def refs_of(tx: Transaction, page_ids: Collection[int] | None) -> dict[int, list[Ref]]:
    """Return the refs of these pages, or with None of the whole site, in order of name."""
    query = sa.select(refs).order_by(refs.c.page_id)
    if page_ids is None:
        query = query.join(pages, pages.c.id == refs.c.page_id).where(tx.in_site(pages))
    else:
        query = query.where(tx.among(refs.c.page_id, page_ids))
    found: dict[int, list[Ref]] = defaultdict(list)
    for page_id, *ref in tx.stream(query):
        found[page_id].append(Ref(*ref))
    return {page_id: sorted(page_refs) for page_id, page_refs in found.items()}


def save_refs(tx: Transaction, by_page: dict[int, list[Ref]]) -> None:
    tx.delete(refs.c.page_id, by_page)
    rows = [(page_id, *ref) for page_id, page_refs in by_page.items() for ref in page_refs]
    tx.insert(refs, refs.c.keys(), rows)


def showing(tx: Transaction, page_ids: Collection[int]) -> set[int]:
    """Return the pages whose content depends on whether these pages are published.

    A ref that is waited for is always drafted as present, so it does not count.
    """
    query = sa.select(refs.c.page_id).join(pages, pages.c.id == refs.c.page_id)
    query = query.where(tx.among(refs.c.to_page_id, page_ids), refs.c.shown, ~refs.c.wait)
    query = query.where(~pages.c.removed, ~pages.c.pinned)
    return set(tx.scalars(query))


def ids_in(tx: Transaction, scope: Scope) -> list[int]:
    """Return the scope's pages that still have a source row, highest priority first."""
    query = sa.select(pages.c.id).select_from(LATEST).where(tx.in_site(pages))
    best_first = query.order_by(pages.c.priority.desc(), pages.c.id)
    return tx.scalars(best_first.where(~pages.c.removed, scope.covers(tx)))
