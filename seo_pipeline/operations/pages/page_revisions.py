"""The revisions that the ledger still has of a page, and what differs between two of them."""

from typing import NamedTuple

from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.pages import Page
from seo_pipeline.ledger.catalog import revisions
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.operations.formats import timestamp
from seo_pipeline.operations.pages.revision_diff import diff_lines


class Comparison(NamedTuple):
    made_at: dict[int, str]
    """This has every revision that can be chosen, oldest first."""
    old: int
    new: int
    diff: list[str]


def compare(tx: Transaction, page: Page, old: int = 0, new: int = 0) -> Comparison:
    """Compare two revisions. By default they are the newest and the one before it."""
    kept = {number: timestamp(at) for number, at in revisions.times_of_page(tx, page.id)}
    for number in (old, new):
        if number and number not in kept:
            raise InputError(f"{page.name} has no revision {number}; old ones are pruned")
    new = new or max(kept, default=0)
    old = old or max((number for number in kept if number < new), default=new)
    if old == new:
        return Comparison(kept, old, new, [])
    loaded = revisions.load(tx, [old, new])
    return Comparison(kept, old, new, diff_lines(loaded[old].content, loaded[new].content))
