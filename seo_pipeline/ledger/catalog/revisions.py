"""Jobs' inputs and the revisions made from them. Neither changes once written."""

from collections.abc import Collection, Sequence
from dataclasses import fields
from typing import NamedTuple

import orjson
import sqlalchemy as sa

from seo_pipeline.domain.content import Content
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.jobs import Job
from seo_pipeline.ledger.db.schema import inputs, revisions
from seo_pipeline.ledger.db.transaction import Transaction

_CONTENT_FIELDS = [field.name for field in fields(Content)]


class Stored(NamedTuple):
    """Content in the form that the ledger keeps."""

    hash: str
    data: bytes

    @classmethod
    def of(cls, content: Content) -> "Stored":
        # Without unset fields, so that adding one moves no `lastmod` and voids no approval.
        given = ((name, getattr(content, name)) for name in _CONTENT_FIELDS)
        data = orjson.dumps({name: value for name, value in given if value not in (None, False)})
        return cls(digest(data), data)

    @property
    def content(self) -> Content:
        return Content(**orjson.loads(self.data))


def payloads(tx: Transaction, input_ids: Collection[int | None]) -> dict[int | None, bytes]:
    query = sa.select(inputs.c.id, inputs.c.data).where(tx.among(inputs.c.id, input_ids))
    return dict(tx.rows(query))


def load(tx: Transaction, revision_ids: Collection[int | None]) -> dict[int | None, Stored]:
    query = sa.select(revisions.c.id, revisions.c.content_hash, revisions.c.content)
    found = tx.rows(query.where(tx.among(revisions.c.id, revision_ids)))
    return {revision_id: Stored(content_hash, data) for revision_id, content_hash, data in found}


def hashes(tx: Transaction, revision_ids: Collection[int | None]) -> dict[int | None, str]:
    query = sa.select(revisions.c.id, revisions.c.content_hash)
    return dict(tx.rows(query.where(tx.among(revisions.c.id, revision_ids))))


def add(tx: Transaction, drafts: Sequence[tuple[Job, str, Stored]]) -> Sequence[int]:
    """Store each job's content, with the digest of the snapshot that it was made from."""
    ids = tx.new_ids(revisions, len(drafts))
    rows = [
        (revision_id, job.page_id, job.input_id, snapshot, tx.now, *stored)
        for revision_id, (job, snapshot, stored) in zip(ids, drafts, strict=True)
    ]
    tx.insert(revisions, revisions.c.keys(), rows)
    return ids
