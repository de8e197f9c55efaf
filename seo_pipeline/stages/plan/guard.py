"""The change guard decides which plans wait for a person, and lists the pages at stake."""

from collections.abc import Iterator
from itertools import islice

from seo_pipeline.content.urls import Address
from seo_pipeline.domain.pages import Page
from seo_pipeline.ledger.catalog import plans
from seo_pipeline.ledger.catalog.plans import AtStake
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import publications
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.diff import Diff
from seo_pipeline.stages.plan.tally import fates

SMALL_CHANGE = 10
"""This many pages may always change, however small the site."""

_MOST_LISTED = 200
"""This many pages of each kind are stored with the plan, which every report reads."""


Stake = tuple[Page | DesiredPage, str | None]
"""This is a page, and where its URL will lead if that changes."""


def reasons_to_hold(tx: Transaction, diff: Diff) -> list[str]:
    """Say why the plan must wait. Counts cover a day, so a large change cannot pass in slices."""
    # At the plan's destination, which may be one that the site has used before.
    published = diff.known.published_count
    published += sum(
        bool(page.adopted) and page.id not in diff.known.published for page in diff.changed
    )
    reasons = []
    if diff.known.new_destination and publications.count(tx):
        moved = f"the destination is now {diff.destination}"
        reasons.append(f"{moved}, so every page would be published there")
    config = diff.snapshot.config
    at_risk = diff.summary.at_risk
    reasons += [*_cut_off(tx, diff), *_lost_redirects(diff)]
    earlier = plans.unconfirmed_today(tx)
    before_today = published + sum(plan.at_risk["removed"] for plan in earlier)
    for change, share in config.publishing.change_guard:
        already = sum(plan.at_risk.get(change, 0) for plan in earlier)
        if share is None or not at_risk.get(change):
            continue
        if at_risk[change] + already > max(share * before_today, SMALL_CHANGE):
            fate = "leave search" if change == "noindex" else f"be {change}"
            pages = f"{at_risk[change]:,} of {published:,} published pages would {fate}"
            before = f", after {already:,} in the last day" if already else ""
            reasons.append(f"{pages}{before}; the guard allows {share * 100:g}% a day")
    return reasons


def _cut_off(tx: Transaction, diff: Diff) -> Iterator[str]:
    """A file that is cut off in its last cell is still a table, with a wrong value there."""
    last = plans.by_id(tx, tx.site.plan_id)
    for name, (rows, is_ended) in diff.summary.extents.items():
        # An earlier release kept no extents, and then the pages that go stand for the rows.
        assumed = rows + (0 if last and last.summary.extents else len(diff.removed)), True
        had, was_ended = last.summary.extents.get(name, assumed) if last else assumed
        if was_ended and not is_ended and rows < had:
            lost = f"{had - rows:,} of its {had:,} rows and its final line end"
            yield f"{name} seems to be cut off: it has lost {lost}"


def _lost_redirects(diff: Diff) -> Iterator[str]:
    """Deleting some lines is routine, but losing most of them looks like a failed export."""
    before, leaving = diff.known.redirects, {page.id for page in diff.removed}
    dropped = (path for path in diff.redirects.dropped if before[path].to_page_id not in leaving)
    lost = len({path.removesuffix("/") for path in dropped})
    if lost > SMALL_CHANGE and diff.snapshot.config.publishing.change_guard.removed is not None:
        had = len({path.removesuffix("/") for path in before})
        if lost > had / 2:
            yield f"{lost:,} of {had:,} declared redirects would be dropped"


def at_stake(tx: Transaction, diff: Diff) -> dict[str, list[AtStake]]:
    """List pages under the names by which `Summary.at_risk` counts them."""
    kinds = {"removed": _removed(diff), "moved": _moved(diff), "noindex": _leaving_search(diff)}
    return {kind: _entries(tx, list(islice(found, _MOST_LISTED))) for kind, found in kinds.items()}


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
    address = Address(diff.snapshot.config.base_url)
    for fate, page in fates(diff):
        if fate == "moved" and page.known and page.id in diff.known.published:
            to = address.absolute(page.path or "") if diff.has_new_base_url else page.path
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
