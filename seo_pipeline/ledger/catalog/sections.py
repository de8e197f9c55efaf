"""Model replies, stored under a key of their request, and the pages that use them.

A judge's replies are kept here too. Pages link to them apart, since they never go stale.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from seo_pipeline.domain.jobs import Stage, Status
from seo_pipeline.ledger.db.schema import (
    IS_UNFINISHED,
    jobs,
    page_judgements,
    page_sections,
    pages,
    sections,
)
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue.jobs import LATEST


class Stored(NamedTuple):
    text: str
    expired: bool
    """The next job that needs the section asks the model for it again."""
    note: str | None
    """This is a reviewer's instruction for the next time that it is written."""
    input_tokens: int | None
    output_tokens: int | None
    """The counts are None for a reply that was stored before they were kept."""


def load(tx: Transaction, keys: Collection[str]) -> dict[str, Stored]:
    if not keys:
        return {}
    query = sa.select(sections.c.key, *(sections.c[name] for name in Stored._fields))
    found = tx.rows(query.where(tx.among(sections.c.key, keys)))
    return {key: Stored(text.decode(), *others) for key, text, *others in found}


def save(tx: Transaction, replies: Sequence[tuple[str, str, int, int]]) -> None:
    """Store each reply's key, text, and input and output tokens."""
    rows = [
        (key, text.encode(errors="replace"), tx.now, False, *tokens)
        for key, text, *tokens in sorted(replies)
    ]
    tx.upsert(sections, ["key", "text", "at", "expired", "input_tokens", "output_tokens"], rows)


def copy(tx: Transaction, new_keys: Mapping[str, str]) -> None:
    """Store these replies under a second key too."""
    if new_keys:
        found = tx.rows(sa.select(sections).where(tx.among(sections.c.key, new_keys)))
        rows = {new_keys[key]: (new_keys[key], *others) for key, *others in found}
        tx.upsert(sections, sections.c.keys(), [rows[key] for key in sorted(rows)])


def link(tx: Transaction, keys_by_page: Mapping[int, Collection[str]]) -> None:
    _link(tx, page_sections, keys_by_page)


def link_judgements(tx: Transaction, keys_by_page: Mapping[int, Collection[str]]) -> None:
    _link(tx, page_judgements, keys_by_page)


def _link(tx: Transaction, links: sa.Table, keys_by_page: Mapping[int, Collection[str]]) -> None:
    tx.delete(links.c.page_id, keys_by_page)
    rows = {(page_id, key) for page_id, keys in keys_by_page.items() for key in keys}
    tx.insert(links, ["page_id", "key"], rows)


def expire(
    tx: Transaction, page_ids: Collection[int], before: float | None = None, note: str | None = None
) -> None:
    """Have a model write these pages' sections again, or only those older than `before`."""
    keys = sa.select(page_sections.c.key).where(tx.among(page_sections.c.page_id, page_ids))
    old = sections.c.at < before if before is not None else sa.true()
    changes = {"expired": True} if note is None else {"expired": True, "note": note}
    tx.execute(sections.update().where(sections.c.key.in_(keys), old).values(changes))


def keys_of(tx: Transaction, page_ids: Collection[int]) -> list[str]:
    query = sa.select(page_sections.c.key).where(tx.among(page_sections.c.page_id, page_ids))
    return tx.scalars(query) if page_ids else []


def reprieve(tx: Transaction, keys: Collection[str]) -> None:
    """Let these expired replies stand after all, unless a job is yet to draft with them.

    A refresh whose prompt has new queries buys another reply. Other environments still use this.
    """
    if keys:
        users = page_sections.join(jobs, jobs.c.page_id == page_sections.c.page_id)
        drafting = page_sections.c.key == sections.c.key, jobs.c.stage == Stage.DRAFT, IS_UNFINISHED
        wanted = sa.exists().select_from(users).where(*drafting)
        left = tx.among(sections.c.key, keys), sections.c.expired, ~wanted
        tx.execute(sections.update().where(*left).values(expired=False))


def stale_pages(tx: Transaction, page_type: str, before: float, limit: int | None) -> list[int]:
    """Return the finished, unpinned pages that show a section older than `before`."""
    # Another environment may have renewed the stored section since this page took its text.
    # One that stays expired was replaced by an editor, and no refresh would ever renew it.
    old = ((sections.c.at < before) & ~sections.c.expired) | (jobs.c.finished_at < before)
    query = (
        sa.select(pages.c.id)
        .select_from(LATEST)
        .join(page_sections, page_sections.c.page_id == pages.c.id)
        .join(sections, sections.c.key == page_sections.c.key)
        .where(tx.in_site(pages), pages.c.type == page_type, old)
        .where(jobs.c.status == Status.SUCCEEDED, ~pages.c.pinned, ~pages.c.removed)
    )
    return tx.scalars(query.distinct().limit(limit))


def prune(tx: Transaction, cutoff: float) -> None:
    if tx.environment:  # its retention may be shorter, and the text is production's too
        return
    links = page_sections, page_judgements
    unused = (~sa.exists().where(table.c.key == sections.c.key) for table in links)
    tx.execute(sections.delete().where(sections.c.at < cutoff, *unused))
