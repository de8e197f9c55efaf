"""Asset checks for all that needs a person: input, pages that cannot go on, and pauses.

They are judged from the ledger alone, so a run, a sensor or the UI's button gives the same result.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import dagster as dg

from seo_pipeline.domain.faults import in_a_line
from seo_pipeline.domain.jobs import BROKEN, PLAN, Stage, Status
from seo_pipeline.domain.plain_text import plain
from seo_pipeline.ledger.catalog import plans
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import counts
from seo_pipeline.operations import faults
from seo_pipeline.operations.records import page_lines
from seo_pipeline.orchestration import metadata, names
from seo_pipeline.orchestration.compat import lineage
from seo_pipeline.orchestration.metadata import Console, Metadata
from seo_pipeline.orchestration.resources import ProjectResource
from seo_pipeline.policy import gate
from seo_pipeline.policy.gate import Actor

_MARKUP = re.compile(r"[\\\[<]")
"""A description is shown as Markdown, and a cause may quote a cell."""
_ERROR, _WARN = dg.AssetCheckSeverity.ERROR, dg.AssetCheckSeverity.WARN


class Verdict(NamedTuple):
    fault: str | None
    """This is None if the check passes."""
    metadata: Metadata


class Check(NamedTuple):
    name: str
    severity: dg.AssetCheckSeverity
    description: str
    judge: Callable[[Transaction, Console], Verdict]


def _pages_in(statuses: Sequence[Status], words: str, tx: Transaction, console: Console) -> Verdict:
    totals = counts.by_status(counts.of_site(tx))
    if not (found := sum(totals[status] for status in statuses)):
        return Verdict(None, {"pages": 0})
    lines = page_lines.in_statuses(tx, statuses)
    lists = {
        f"all_{status}": console.listing(status=status) for status in statuses if totals[status]
    }
    fault = f"{words}: {found:,}. {lines[0].page} {lines[0].outcome}"
    causes = {"causes": metadata.cause_table(faults.of_site(tx, None, statuses))}
    return Verdict(
        fault, {"pages": found, **causes, **metadata.page_table(lines, console), **lists}
    )


def _unreadable(tx: Transaction, _console: Console) -> Verdict:
    return Verdict(tx.site.plan_error, {})


def _bad_rows(tx: Transaction, _console: Console) -> Verdict:
    plan = plans.latest(tx)
    if not (plan and (problems := plan.summary.problems)):
        return Verdict(None, {"rows": 0})
    causes = faults.of_plan(plan.summary)
    said = {"rows": len(problems), "problems": metadata.cause_table(causes)}
    return Verdict(in_a_line(causes[0]), said)


def _held(tx: Transaction, _console: Console) -> Verdict:
    held = plans.held(tx)
    why = "; ".join(held.summary.held_because) if held else None
    return Verdict(why and f"The change guard holds a plan until `seo_confirm`: {why}", {})


def _paused(stage: Stage, tx: Transaction, _console: Console) -> Verdict:
    return Verdict(pause_at(tx, stage), {})


def pause_at(tx: Transaction, stage: Stage) -> str | None:
    planned = tx.site.snapshot_digest
    return gate.ask(tx, Actor.PIPELINE, stage, started=True).reason if planned else None


BY_STAGE: dict[str, list[Check]] = {
    PLAN: [
        Check(
            "input_readable",
            _ERROR,
            "Fails while a source or template cannot be read.",
            _unreadable,
        ),
        Check(
            "no_bad_rows", _ERROR, "Fails while a row makes no page because it is bad.", _bad_rows
        ),
        Check("not_held", _WARN, "Fails while the change guard holds a plan.", _held),
    ],
    Stage.PUBLISH: [
        Check(
            "no_dead_letters",
            _ERROR,
            "Fails while any page has failed or run out of attempts.",
            partial(_pages_in, sorted(BROKEN), "Pages that have failed"),
        ),
        Check(
            "no_blocked_pages",
            _WARN,
            "Fails while any page waits for a cell, a page, a date, a retry, a limit or a model.",
            partial(_pages_in, [Status.PENDING], "Pages that wait"),
        ),
        Check(
            "no_pages_in_review",
            _WARN,
            "Fails while any page waits for a person's decision.",
            partial(_pages_in, [Status.READY_FOR_REVIEW], "Pages in review"),
        ),
        Check(
            "not_paused", _WARN, "Fails while the site is paused.", partial(_paused, Stage.PUBLISH)
        ),
    ],
    Stage.DEPLOY: [
        Check(
            "not_paused",
            _WARN,
            "Fails while deploys are paused or held.",
            partial(_paused, Stage.DEPLOY),
        )
    ],
}


def keys_of(site: str) -> list[dg.AssetCheckKey]:
    pairs = ((stage, check) for stage, checks in BY_STAGE.items() for check in checks)
    return [dg.AssetCheckKey(names.asset_key(site, stage), check.name) for stage, check in pairs]


def _outcomes(tx: Transaction, stage: str, console: str) -> Iterator[dict[str, Any]]:
    for check in BY_STAGE[stage]:
        fault, said = check.judge(tx, Console(console, tx.site.name))
        fault = fault and plain(fault)
        yield {
            "asset_key": names.asset_key(tx.site.name, stage),
            "check_name": check.name,
            "passed": fault is None,
            "severity": check.severity,
            "description": fault and _MARKUP.sub(r"\\\g<0>", fault),
            "metadata": {"cause": fault, **said} if fault else said,
        }


def outdated(
    instance: dg.DagsterInstance, tx: Transaction, console: str, run_id: str | None = None
) -> list[dg.AssetCheckEvaluation]:
    """Evaluate the checks for which Dagster shows an old result, or none.

    A run that plans a check hides its last result, and leaves none if it stops early. The checks
    that the run `run_id` has planned are left to it.
    """
    shown = instance.event_log_storage.get_latest_asset_check_execution_by_key(
        keys_of(tx.site.name)
    )
    assets = {stage: names.asset_key(tx.site.name, stage) for stage in BY_STAGE}
    latest, found = lineage.latest_materializations(instance, assets.values()), []
    for stage, asset in assets.items():
        target = lineage.check_target(latest.get(asset))
        for outcome in _outcomes(tx, stage, console):
            evaluation = dg.AssetCheckEvaluation(**outcome, target_materialization_data=target)
            if not _is_shown(instance, shown.get(evaluation.asset_check_key), evaluation, run_id):
                found.append(evaluation)
    return found


def _is_shown(
    instance: dg.DagsterInstance, record: Any, now: dg.AssetCheckEvaluation, run_id: str | None
) -> bool:
    if record is None:
        return False
    if record.status.value == "PLANNED":
        run = instance.get_run_by_id(record.run_id)
        return run is not None and not run.is_finished and (now.passed or record.run_id == run_id)
    was = record.evaluation
    targets = (e.target_materialization_data for e in (was, now))
    same_target = len({target and target.storage_id for target in targets}) == 1
    return same_target and (was.passed, was.description) == (now.passed, now.description)


def site_checks(site: str) -> Iterator[dg.AssetChecksDefinition]:
    for stage in BY_STAGE:
        yield _checks_of(site, stage)


def _checks_of(site: str, stage: str) -> dg.AssetChecksDefinition:
    asset = names.asset_key(site, stage)

    @dg.multi_asset_check(
        name=names.identifier(site, "page_checks" if stage == Stage.PUBLISH else f"{stage}_checks"),
        specs=[
            dg.AssetCheckSpec(c.name, asset=asset, description=c.description)
            for c in BY_STAGE[stage]
        ],
        description=f"Reads from the ledger whether {asset.to_user_string()} needs a person.",
        can_subset=True,
        op_tags={
            names.QUEUE_TAG: names.queue(Stage.PUBLISH if stage == Stage.PUBLISH else Stage.DEPLOY)
        },
    )
    def checks(
        context: dg.AssetCheckExecutionContext, seo_project: ProjectResource
    ) -> Iterator[dg.AssetCheckResult]:
        console = metadata.console_url_of(context.run)
        with seo_project.open(site) as workspace, workspace.ledger.read(site) as tx:
            results = [dg.AssetCheckResult(**outcome) for outcome in _outcomes(tx, stage, console)]
        wanted = {key.name for key in context.selected_asset_check_keys}
        yield from (result for result in results if result.check_name in wanted)

    return checks
