"""Each partition's version at each stage, and whether Dagster has been told of it.

A version rises in the transaction that changes the partition, whichever process that is in. So
what a crashed run or a command did is still reported, by the next run.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping

import sqlalchemy as sa

from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.jobs import LINEAGE, PLAN, Stage
from seo_pipeline.ledger.db.schema import IS_UNFINISHED, IS_UNREPORTED, jobs, pages, versions
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history.page_changes import last_event_id

ByStage = dict[str, dict[int, int]]
"""This maps a stage, and then a partition's id, to a version."""

_RAISE = "ON CONFLICT (partition_id, stage) DO UPDATE SET version = seo_versions.version + 1"
_NAMED_IN_RECORDS = {
    EventKind.PUBLISHED,
    EventKind.UNPUBLISHED,
    EventKind.REJECTED,
    EventKind.CANCELED,
}
"""Dagster's record of a partition names the pages to which a command or the console did these."""


def _insert(tx: Transaction, changed: Collection[tuple[int, str]], on_conflict: str) -> None:
    rows = [(*key, tx.site.id, 1, 0, None) for key in changed]
    tx.insert(versions, versions.c.keys(), rows, on_conflict)


def save_buffered(tx: Transaction) -> None:
    """Raise the versions from each stage on at which jobs moved. Events are saved after this."""
    moved = {(partition, stage) for (partition, stage, _), n in tx.metrics.tallies.items() if n}
    onward = {(id_, later) for id_, stage in moved for later in LINEAGE[LINEAGE.index(stage) :]}
    _insert(tx, onward, _RAISE)
    if tx.run_id is None and (
        page_ids := {row[1] for row in tx.events.rows if row[0] in _NAMED_IN_RECORDS}
    ):
        first = last_event_id(tx) + 1
        _note_untold(tx, _partitions_of(tx, page_ids), LINEAGE[1:], first)


def planned(tx: Transaction, partition_ids: Collection[int]) -> None:
    _insert(tx, [(id_, stage) for id_ in partition_ids for stage in LINEAGE], _RAISE)
    _insert(tx, [(id_, Stage.DEPLOY) for id_ in partition_ids], "ON CONFLICT DO NOTHING")
    _note_untold(tx, partition_ids, [PLAN], last_event_id(tx) + 1)


def _note_untold(
    tx: Transaction, partition_ids: Collection[int], stages: Collection[str], event_id: int
) -> None:
    which = tx.among(versions.c.partition_id, partition_ids), versions.c.stage.in_(stages)
    unset = IS_UNREPORTED, versions.c.untold_from.is_(None)
    tx.execute(versions.update().where(*which, *unset).values(untold_from=event_id))


def untold(tx: Transaction, stage: str) -> dict[int, int]:
    """Return the partitions that commands or plans have changed, each with the first event."""
    query = sa.select(versions.c.partition_id, versions.c.untold_from)
    which = IS_UNREPORTED, tx.in_site(versions), versions.c.stage == stage
    return {id_: first for id_, first in tx.rows(query.where(*which)) if first}


def _partitions_of(tx: Transaction, page_ids: Collection[int]) -> list[int]:
    query = sa.select(pages.c.partition_id).where(tx.among(pages.c.id, page_ids))
    return tx.scalars(query.distinct())


def published(tx: Transaction, page_ids: Collection[int]) -> None:
    """Record that these pages' partitions have something new for a deploy."""
    stages = Stage.PUBLISH, Stage.SITEMAP, Stage.DEPLOY
    _insert(tx, [(id_, stage) for id_ in _partitions_of(tx, page_ids) for stage in stages], _RAISE)


def of(tx: Transaction, partition_ids: Collection[int]) -> ByStage:
    return _by_stage(tx, tx.among(versions.c.partition_id, partition_ids))


def unreported(tx: Transaction) -> ByStage:
    return _by_stage(tx, IS_UNREPORTED, tx.in_site(versions))


def _by_stage(tx: Transaction, *conditions: sa.ColumnExpressionArgument[bool]) -> ByStage:
    found: ByStage = defaultdict(dict)
    for row in tx.rows(sa.select(versions).where(*conditions)):
        found[row.stage][row.partition_id] = row.version
    return found


def mark_reported(tx: Transaction, stage: str, reported: Mapping[int, int]) -> None:
    rows = [(version, partition_id, stage) for partition_id, version in reported.items()]
    tx.update(versions, ["reported"], ["partition_id", "stage"], rows)
    told = tx.among(versions.c.partition_id, reported), versions.c.stage == stage
    settled = versions.c.version == versions.c.reported
    tx.execute(versions.update().where(*told, settled).values(untold_from=None))


def report_again(tx: Transaction, stage: str, partition_ids: Collection[int]) -> None:
    mark_reported(tx, stage, dict.fromkeys(partition_ids, 0))


def in_use(tx: Transaction) -> set[int]:
    """Return the partitions that Dagster should list: all but the retired."""
    listed = tx.in_site(versions), versions.c.stage == Stage.SITEMAP
    return set(tx.scalars(sa.select(versions.c.partition_id).where(*listed)))


def emptied(tx: Transaction) -> set[int]:
    """Return the partitions that have no page left, and nothing left to report."""
    unfinished = sa.exists().where(jobs.c.page_id == pages.c.id, IS_UNFINISHED)
    wanted = pages.c.partition_id == versions.c.partition_id, ~pages.c.removed | unfinished
    listed = (
        tx.in_site(versions),
        versions.c.stage == Stage.SITEMAP,
        versions.c.version == versions.c.reported,
    )
    empty = sa.select(versions.c.partition_id).where(*listed, ~sa.exists().where(*wanted))
    return set(tx.scalars(empty))


def retire(tx: Transaction, partition_ids: Collection[int]) -> None:
    """Take partitions out of use. A page that is planned into one brings it back."""
    tx.delete(versions.c.partition_id, partition_ids)
