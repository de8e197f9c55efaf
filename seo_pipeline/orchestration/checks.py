"""Asset checks for the pages that have not made it to `published`."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from seo_pipeline.domain.jobs import BROKEN, Stage, Status
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import counts
from seo_pipeline.operations import progress
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.resources import ProjectResource

_CHECKS = {
    "no_dead_letters": (sorted(BROKEN), "No page has failed or run out of attempts."),
    "no_blocked_pages": ([Status.PENDING], "No page waits for input, a page, a date or a limit."),
    "no_pages_in_review": ([Status.READY_FOR_REVIEW], "No page waits for a person's decision."),
}


def page_counts(tx: Transaction) -> dict[str, int]:
    """Count the pages that each check fails for."""
    totals = counts.by_status(counts.of_site(tx))
    return {name: sum(map(totals.__getitem__, which)) for name, (which, _) in _CHECKS.items()}


def _outcomes(tx: Transaction) -> Iterator[dict[str, Any]]:
    for name, pages in page_counts(tx).items():
        statuses = _CHECKS[name][0]
        broken = BROKEN.issuperset(statuses)
        examples = progress.examples(tx, statuses)
        yield {
            "asset_key": names.asset_key(tx.site.name, Stage.PUBLISH),
            "check_name": name,
            "passed": not pages,
            "severity": dg.AssetCheckSeverity.ERROR if broken else dg.AssetCheckSeverity.WARN,
            "metadata": {"pages": pages, "examples": progress.reasons(examples)},
        }


def evaluations(tx: Transaction) -> list[dg.AssetCheckEvaluation]:
    """Evaluate the checks for a sensor, since pages also change state outside runs."""
    return [dg.AssetCheckEvaluation(**outcome) for outcome in _outcomes(tx)]


def site_checks(site: str) -> dg.AssetChecksDefinition:
    asset = names.asset_key(site, Stage.PUBLISH)

    @dg.multi_asset_check(
        name=names.identifier(site, "page_checks"),
        specs=[
            dg.AssetCheckSpec(name, asset=asset, description=description)
            for name, (_, description) in _CHECKS.items()
        ],
        can_subset=True,
        op_tags={names.QUEUE_TAG: names.queue(Stage.PUBLISH)},
    )
    def checks(
        context: dg.AssetCheckExecutionContext, seo_project: ProjectResource
    ) -> Iterator[dg.AssetCheckResult]:
        with seo_project.open(site) as workspace, workspace.ledger.read(site) as tx:
            results = [dg.AssetCheckResult(**outcome) for outcome in _outcomes(tx)]
        wanted = {key.name for key in context.selected_asset_check_keys}
        yield from (result for result in results if result.check_name in wanted)

    return checks
