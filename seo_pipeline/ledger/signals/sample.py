"""Which live pages to have inspected, when a day's quota covers only a few."""

import sqlalchemy as sa

from seo_pipeline.domain.search import DAY
from seo_pipeline.ledger.db.expressions import IN_SEARCH
from seo_pipeline.ledger.db.schema import publications, search_urls
from seo_pipeline.ledger.db.transaction import Transaction

_DUE_AFTER = 14 * DAY
_LIVE, _URL = publications.c, search_urls.c


def to_inspect(tx: Transaction, most: int, not_since: float) -> list[str]:
    """Return paths. Types take turns, so that a large one leaves room for the others.

    A page that was inspected lately waits until no type has one that is due.
    """
    at = sa.func.coalesce(_URL.inspected_at, 0.0)
    # Pages are numbered in their table's order, and its first rows are no fair sample.
    # This is Knuth's multiplicative hash.
    shuffled = sa.cast(_LIVE.page_id, sa.BigInteger) * 2654435761 % 4294967296
    turn = sa.func.row_number().over(partition_by=_LIVE.type, order_by=(at, shuffled))
    ranked = (
        sa.select(_LIVE.path, at.label("at"), turn.label("turn"))
        .outerjoin(search_urls, tx.in_site(search_urls) & (_URL.url == _LIVE.path))
        .where(tx.at_target(publications), IN_SEARCH, at < not_since)
        .subquery()
    )
    is_recent = ranked.c.at > tx.now - _DUE_AFTER
    order = sa.case((is_recent, ranked.c.at), else_=0.0), ranked.c.turn, ranked.c.at, ranked.c.path
    return tx.scalars(sa.select(ranked.c.path).order_by(*order).limit(most))
