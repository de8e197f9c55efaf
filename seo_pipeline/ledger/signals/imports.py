"""Taking back an import that was put on the wrong days."""

from collections.abc import Collection, Iterable
from datetime import date

from seo_pipeline.domain.search import Origin
from seo_pipeline.ledger.db.schema import search_traffic
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.signals import state, traffic, urls


def withdraw(tx: Transaction, days: Iterable[date], stored_urls: Collection[str]) -> None:
    """What other imports and syncs gave these days stays."""
    known = traffic.days(tx)
    named = tx.among(search_traffic.c.url_id, list(urls.ids_of(tx, stored_urls).values()))
    imported = [day for day in days if day in known and known[day].origin == Origin.IMPORT]
    for day in imported:
        of_day = tx.in_site(search_traffic), search_traffic.c.day == day.toordinal()
        tx.execute(search_traffic.delete().where(*of_day, named))
        if tx.exists(search_traffic, *of_day):
            traffic.add_to_day(tx, day, [])  # which counts its totals again
        else:
            traffic.drop_day(tx, day)
    state.mark_behind(tx)
