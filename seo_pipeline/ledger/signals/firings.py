"""What search rules have done to pages, so that each does it once and can say why."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa

from seo_pipeline.ledger.db.schema import search_firings
from seo_pipeline.ledger.db.transaction import Transaction

REFRESH, NOINDEX = "refresh", "noindex"

_F = search_firings.c
_HIDDEN = _F.rule == NOINDEX, _F.ended_at.is_(None)


class Firing(NamedTuple):
    at: float
    content_hash: str
    """The page had this content then."""
    figures: bytes
    """This is `search` as JSON, as the rule saw it."""
    ended_at: float | None


def of_rule(
    tx: Transaction, rule: str, page_ids: Collection[int] | None = None
) -> dict[int, Firing]:
    which = [] if page_ids is None else [tx.among(_F.page_id, page_ids)]
    query = sa.select(_F.page_id, *(_F[name] for name in Firing._fields))
    rows = tx.rows(query.where(tx.in_site(search_firings), _F.rule == rule, *which))
    return {page_id: Firing(*own) for page_id, *own in rows}


def record(tx: Transaction, rule: str, fired: Mapping[int, tuple[str, Mapping[str, Any]]]) -> None:
    """`fired` has each page's content hash and figures."""
    rows = [
        (page_id, rule, tx.site.id, tx.now, content_hash, orjson.dumps(figures), None)
        for page_id, (content_hash, figures) in fired.items()
    ]
    tx.upsert(search_firings, ["page_id", "rule", "site_id", *Firing._fields], rows)


def hidden(tx: Transaction, page_ids: Collection[int] | None = None) -> dict[int, str]:
    """Return the pages that a rule keeps out of search, each with the content that it is for."""
    if page_ids is not None and not tx.exists(search_firings, tx.in_site(search_firings), *_HIDDEN):
        return {}
    which = [] if page_ids is None else [tx.among(_F.page_id, page_ids)]
    query = sa.select(_F.page_id, _F.content_hash).where(
        tx.in_site(search_firings), *_HIDDEN, *which
    )
    return dict(tx.rows(query))


def end_noindex(tx: Transaction, page_ids: Collection[int]) -> None:
    if page_ids:
        which = tx.among(_F.page_id, page_ids), *_HIDDEN
        tx.execute(search_firings.update().where(*which).values(ended_at=tx.now))
