"""The change guard decides which plans wait for a person."""

from collections.abc import Iterator

from seo_pipeline.ledger.catalog import plans
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import publications
from seo_pipeline.stages.plan.diff import Diff

SMALL_CHANGE = 10
"""This many pages may always change, however small the site."""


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
