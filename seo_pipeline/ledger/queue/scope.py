"""The pages that a step works on."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.db.schema import jobs
from seo_pipeline.ledger.db.transaction import Transaction


@dataclass(frozen=True)
class Scope:
    """The pages of some partitions, and some more by id. The default is the whole site."""

    partition_ids: frozenset[int] | None = None
    page_ids: frozenset[int] = frozenset()
    publish_only: frozenset[int] | None = None
    """If set, a job at the publish stage is in scope only if its page is one of these."""

    @classmethod
    def of_pages(cls, page_ids: Iterable[int]) -> "Scope":
        return cls(frozenset(), frozenset(page_ids))

    def plus(self, page_ids: Collection[int]) -> "Scope":
        return Scope(self.partition_ids, self.page_ids | frozenset(page_ids))

    def covers(self, tx: Transaction) -> Any:
        """Build the condition that a job is in this scope."""
        if self.publish_only is not None:
            allowed = (jobs.c.stage != Stage.PUBLISH) | tx.among(jobs.c.page_id, self.publish_only)
            return allowed & Scope(self.partition_ids, self.page_ids).covers(tx)
        if self.partition_ids is None:
            return sa.true()
        named = tx.among(jobs.c.page_id, self.page_ids)
        if not self.partition_ids:
            return named
        within = tx.among(jobs.c.partition_id, self.partition_ids)
        return within | named if self.page_ids else within
