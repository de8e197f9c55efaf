"""Waits that can never end by themselves, found so that their jobs can say why.

A plan names the cycles among parents and awaited refs. The rest show only while jobs run: those
through a `publish_with` group, or through a template that cannot do without a ref.
"""

from collections import defaultdict

import orjson
import sqlalchemy as sa

from seo_pipeline.domain.jobs import Status, Wait
from seo_pipeline.ledger.db.expressions import name_in
from seo_pipeline.ledger.db.schema import jobs, pages
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue.jobs import unfinished

FIELD = "deadlock"
"""A job's errors name a deadlock under this key."""

_MOST_NAMES = 20
_ON_OTHERS = (Wait.PARENT, Wait.REF, Wait.GROUP, Wait.CHILDREN, Wait.DAILY_LIMIT)


def _cycles(tx: Transaction) -> list[list[int]]:
    """Return the cycles of pages in which each waits for the next."""
    blocked = jobs.c.blocked_on.is_not(None), jobs.c.recheck_at.is_(None)
    query = sa.select(jobs.c.page_id, jobs.c.blocked_on)
    awaited = dict(tx.rows(query.where(*unfinished(tx, [Status.PENDING]), *blocked)))
    found = []
    for page_id in sorted(awaited):
        trail = []
        while page_id in awaited:
            trail.append(page_id)
            page_id = awaited.pop(page_id)
        if page_id in trail:
            found.append(trail[trail.index(page_id) :])
    return found


def _in_cycles(tx: Transaction) -> dict[int, str]:
    cycles = _cycles(tx)
    named = tx.among(pages.c.id, [page_id for cycle in cycles for page_id in cycle])
    names = dict(tx.rows(sa.select(pages.c.id, name_in(tx)).where(named)))
    causes = {}
    for cycle in cycles:
        shown = [names[page_id] for page_id in cycle[:_MOST_NAMES]]
        route = " -> ".join([*shown, *["..."] * (len(cycle) > _MOST_NAMES), shown[0]])
        causes.update(dict.fromkeys(cycle, f"these pages wait for each other in a cycle: {route}"))
    return causes


def _in_oversized_groups(tx: Transaction) -> dict[int, str]:
    limit = tx.site.config.publishing.max_new_pages_per_day
    if limit is None:
        return {}
    groups = defaultdict(list)
    for group, page_id in tx.rows(
        sa.select(pages.c.publish_group, pages.c.id)
        .join_from(jobs, pages, pages.c.id == jobs.c.page_id)
        .where(*unfinished(tx, [Status.PENDING]), jobs.c.waits_for == Wait.DAILY_LIMIT)
        .where(pages.c.publish_group.is_not(None))
    ):
        groups[group].append(page_id)
    return {
        page_id: f"its publish_with group has {len(members)} new pages, and "
        f"max_new_pages_per_day is {limit}; raise the limit or split the group"
        for members in groups.values()
        if len(members) > limit
        for page_id in members
    }


def unrecorded(tx: Transaction) -> list[tuple[bytes | None, int]]:
    """Return (errors, job id) for each job whose recorded deadlock is missing or out of date."""
    causes = _in_cycles(tx) | _in_oversized_groups(tx)
    waiting = *unfinished(tx, [Status.PENDING]), jobs.c.waits_for.in_(_ON_OTHERS)
    concerned = jobs.c.errors.is_not(None) | tx.among(jobs.c.page_id, causes)
    query = sa.select(jobs.c.id, jobs.c.page_id, jobs.c.errors).where(*waiting, concerned)
    return [
        (orjson.dumps({FIELD: cause}) if cause else None, job_id)
        for job_id, page_id, errors in tx.rows(query)
        if (cause := causes.get(page_id)) != orjson.loads(errors or b"{}").get(FIELD)
    ]


def record(tx: Transaction) -> None:
    tx.update(jobs, ["errors"], ["id"], unrecorded(tx))


def pages_in_cycles(tx: Transaction) -> set[int]:
    return {page_id for cycle in _cycles(tx) for page_id in cycle}
