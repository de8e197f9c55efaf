"""Each partition's version at each stage, and whether Dagster has been told of it.

A version rises in the transaction that changes the partition, whichever process that is in. So
what a crashed run or a command did is still reported, by the next run.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping

import sqlalchemy as sa

from seo_pipeline.domain.jobs import LINEAGE, Stage
from seo_pipeline.ledger.db.schema import IS_UNFINISHED, IS_UNREPORTED, jobs, pages, versions
from seo_pipeline.ledger.db.transaction import Transaction

ByStage = dict[str, dict[int, int]]
"""This maps a stage, and then a partition's id, to a version."""

_RAISE = "ON CONFLICT (partition_id, stage) DO UPDATE SET version = seo_versions.version + 1"


def _insert(tx: Transaction, changed: Collection[tuple[int, str]], on_conflict: str) -> None:
    rows = [(*key, tx.site.id, 1, 0) for key in changed]
    tx.insert(versions, versions.c.keys(), rows, on_conflict)


def save_buffered(tx: Transaction) -> None:
    """Raise the versions from each stage on at which this transaction moved jobs."""
    moved = {(partition, stage) for (partition, stage, _), n in tx.metrics.tallies.items() if n}
    onward = {(id_, later) for id_, stage in moved for later in LINEAGE[LINEAGE.index(stage) :]}
    _insert(tx, onward, _RAISE)


def planned(tx: Transaction, partition_ids: Collection[int]) -> None:
    _insert(tx, [(id_, stage) for id_ in partition_ids for stage in LINEAGE], _RAISE)
    _insert(tx, [(id_, Stage.DEPLOY) for id_ in partition_ids], "ON CONFLICT DO NOTHING")


def published(tx: Transaction, page_ids: Collection[int]) -> None:
    """Record that these pages' partitions have something new for a deploy."""
    query = sa.select(pages.c.partition_id).where(tx.among(pages.c.id, page_ids)).distinct()
    stages = Stage.PUBLISH, Stage.SITEMAP, Stage.DEPLOY
    _insert(tx, [(id_, stage) for id_ in tx.scalars(query) for stage in stages], _RAISE)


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
