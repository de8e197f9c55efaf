"""The `max_new_pages_per_day` limit, which gives each day's places to the best new pages."""

from seo_pipeline.ledger.db import counters
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import objects, publications
from seo_pipeline.ledger.queue import daily_places, deadlocks
from seo_pipeline.ledger.queue.backlog import Backlog
from seo_pipeline.ledger.queue.scope import Scope


def admit(tx: Transaction) -> None:
    """Give today's free places to the site's best new pages, whatever stage they have reached."""
    limit = tx.site.config.publishing.max_new_pages_per_day
    if limit is None or tx.site.half_planned:
        return
    daily_places.take_back_idle(tx, deadlocks.pages_in_cycles(tx))
    # A new page whose write may have landed takes a place, whatever became of its job.
    intents = objects.unconfirmed(tx, tx.site.target_id).values()
    written = {entry.page_id for entries in intents for entry in entries if entry.publication}
    in_doubt = written - publications.labels(tx, written).keys()
    published = int(counters.value(tx, daily_places.today_counter(tx)))
    places = limit - published - len({*daily_places.admitted_pages(tx), *in_doubt})
    if places <= 0 and not in_doubt:
        return
    backlog = Backlog(tx, Scope())
    candidates = backlog.candidates
    free = {page_id for page_id, page in candidates.items() if page.admitted or not page.new}
    unplaced = [page_id for page_id in candidates if page_id not in free]
    picked = backlog.pick(unplaced, places, free | in_doubt)
    # These have their places already. Publishing them is what settles the doubt.
    picked.update(page_id for page_id in in_doubt if backlog.can_go(page_id))
    daily_places.grant(tx, [candidates[page_id].job_id for page_id in picked - free])
