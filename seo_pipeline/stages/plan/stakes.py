"""The published pages that a held plan puts at stake, for the person who is to confirm it."""

from collections.abc import Iterator
from itertools import islice

from seo_pipeline.content.urls import Address
from seo_pipeline.domain.pages import Page
from seo_pipeline.ledger.catalog.plans import AtStake
from seo_pipeline.stages.plan.diff import Diff
from seo_pipeline.stages.plan.tally import fates

MOST_LISTED = 200
"""This many pages of each kind are stored with the plan, which every report reads."""


def at_stake(diff: Diff) -> dict[str, list[AtStake]]:
    """List pages under the names by which `Summary.at_risk` counts them."""
    kinds = {"removed": _removed(diff), "moved": _moved(diff), "noindex": _leaving_search(diff)}
    return {kind: list(islice(pages, MOST_LISTED)) for kind, pages in kinds.items()}


def _entry(page: Page, to: str | None = None) -> AtStake:
    return {"page": page.name, "title": page.title, "path": page.path, "to": to}


def _removed(diff: Diff) -> Iterator[AtStake]:
    for page in diff.removed:
        if page.id in diff.known.published and page.id not in diff.redirecting:
            yield _entry(page)


def _moved(diff: Diff) -> Iterator[AtStake]:
    base_url, before = diff.snapshot.config.base_url, diff.known.config
    has_new_address = before and before.base_url != base_url
    for fate, page in fates(diff):
        if fate == "moved" and page.known and page.id in diff.known.published:
            to = Address(base_url).absolute(page.path or "") if has_new_address else page.path
            yield _entry(page.known, to)


def _leaving_search(diff: Diff) -> Iterator[AtStake]:
    known = diff.known
    for gone in diff.removed:
        if gone.id in known.published and (row := diff.redirecting.get(gone.id)):
            yield _entry(gone, row.redirect_to)
    leaving = diff.leaving_search
    if diff.snapshot.config.noindex and not (known.config and known.config.noindex):
        leaving = [page for page in diff.pages if page.id in known.published or page.adopted]
    for page in sorted(leaving, key=lambda page: page.name):
        unknown = AtStake(page=page.name, title=None, path=page.path, to=None)
        yield _entry(page.known) if page.known else unknown
