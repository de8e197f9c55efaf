"""Jobs' inputs and the revisions made from them. Neither changes once written."""

from collections.abc import Collection, Sequence

import sqlalchemy as sa

from seo_pipeline.domain.content import Revision
from seo_pipeline.domain.jobs import Job
from seo_pipeline.ledger.db import compression
from seo_pipeline.ledger.db.schema import inputs, jobs, revisions
from seo_pipeline.ledger.db.transaction import Transaction


def payloads(tx: Transaction, input_ids: Collection[int | None]) -> dict[int | None, bytes]:
    query = sa.select(inputs.c.id, inputs.c.dictionary_id, inputs.c.data)
    found = tx.rows(query.where(tx.among(inputs.c.id, input_ids)))
    return dict(zip((row[0] for row in found), compression.decompress(tx, found), strict=True))


def last_payloads(tx: Transaction, page_ids: Collection[int]) -> dict[int, bytes]:
    """Return the last input of each of these pages that has ever had a usable one."""
    # Retention prunes old jobs, but keeps the input of a published revision.
    used = sa.union_all(
        *(
            sa.select(t.c.page_id, t.c.input_id).where(tx.among(t.c.page_id, page_ids))
            for t in (jobs, revisions)
        )
    ).subquery()
    input_ids = dict(
        tx.rows(sa.select(used.c.page_id, sa.func.max(used.c.input_id)).group_by(used.c.page_id))
    )
    stored = payloads(tx, set(input_ids.values()) - {None})
    return {page_id: stored[id_] for page_id, id_ in input_ids.items() if id_ in stored}


def load(tx: Transaction, revision_ids: Collection[int | None]) -> dict[int | None, Revision]:
    column = revisions.c
    query = sa.select(column.id, column.content_hash, column.dictionary_id, column.content)
    found = tx.rows(query.where(tx.among(column.id, revision_ids)))
    contents = compression.decompress(tx, found)
    return {row[0]: Revision(row[1], data) for row, data in zip(found, contents, strict=True)}


def hashes(tx: Transaction, revision_ids: Collection[int | None]) -> dict[int | None, str]:
    query = sa.select(revisions.c.id, revisions.c.content_hash)
    return dict(tx.rows(query.where(tx.among(revisions.c.id, revision_ids))))


def times_of_page(tx: Transaction, page_id: int) -> Sequence[tuple[int, float]]:
    """Return the id and time of each of a page's revisions, oldest first."""
    query = sa.select(revisions.c.id, revisions.c.at).where(revisions.c.page_id == page_id)
    return tx.rows(query.order_by(revisions.c.id))


def add(tx: Transaction, drafts: Sequence[tuple[Job, str, Revision]]) -> Sequence[int]:
    """Store each job's content, with the digest of the snapshot that it was made from."""
    ids = tx.new_ids(revisions, len(drafts))
    dictionary_id, contents = compression.compress(tx, [made.data for _, _, made in drafts])
    rows = [
        (id_, job.page_id, job.input_id, snapshot, tx.now, made.hash, content, dictionary_id)
        for id_, (job, snapshot, made), content in zip(ids, drafts, contents, strict=True)
    ]
    tx.insert(revisions, revisions.c.keys(), rows)
    return ids
