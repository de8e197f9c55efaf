"""The published pages that a held plan puts at stake, for the person who is to confirm it."""

from collections.abc import Iterator
from itertools import islice

from seo_pipeline.content.urls import Address
from seo_pipeline.domain.pages import Page
from seo_pipeline.ledger.catalog.plans import AtStake
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import publications
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.diff import Diff
from seo_pipeline.stages.plan.tally import fates

MOST_LISTED = 200
"""This many pages of each kind are stored with the plan, which every report reads."""


Stake = tuple[Page | DesiredPage, str | None]
"""This is a page, and where its URL will lead if that changes."""


def at_stake(tx: Transaction, diff: Diff) -> dict[str, list[AtStake]]:
    """List pages under the names by which `Summary.at_risk` counts them."""
    kinds = {"removed": _removed(diff), "moved": _moved(diff), "noindex": _leaving_search(diff)}
    return {kind: _entries(tx, list(islice(found, MOST_LISTED))) for kind, found in kinds.items()}


def _entries(tx: Transaction, stakes: list[Stake]) -> list[AtStake]:
    live = publications.of(tx, [page.id for page, _ in stakes if page.id])
    return [
        AtStake(
            page=page.name, title=shown.title if shown else None, path=(shown or page).path, to=to
        )
        for page, to in stakes
        for shown in [live.get(page.id or 0)]
    ]


def _removed(diff: Diff) -> Iterator[Stake]:
    for page in diff.removed:
        if page.id in diff.known.published and page.id not in diff.redirecting:
            yield page, None


def _moved(diff: Diff) -> Iterator[Stake]:
    base_url, before = diff.snapshot.config.base_url, diff.known.config
    has_new_address = before and before.base_url != base_url
    for fate, page in fates(diff):
        if fate == "moved" and page.known and page.id in diff.known.published:
            to = Address(base_url).absolute(page.path or "") if has_new_address else page.path
            yield page, to


def _leaving_search(diff: Diff) -> Iterator[Stake]:
    known = diff.known
    for gone in diff.removed:
        if gone.id in known.published and (row := diff.redirecting.get(gone.id)):
            yield gone, row.redirect_to
    leaving = diff.leaving_search
    if diff.snapshot.config.noindex and not (known.config and known.config.noindex):
        leaving = [page for page in diff.pages if page.id in known.published or page.adopted]
    for page in sorted(leaving, key=lambda page: page.name):
        yield page, None
