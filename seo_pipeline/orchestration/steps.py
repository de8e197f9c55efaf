"""What the steps of a run do: plan, work on a stage, and deploy, each with its record."""

from collections.abc import Callable, Collection, Mapping

import dagster as dg

from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.faults import in_a_line
from seo_pipeline.domain.jobs import Stage, Status
from seo_pipeline.domain.plain_text import plain
from seo_pipeline.ledger.catalog.plans import FATES, LocaleSummary
from seo_pipeline.operations import faults, file_watch
from seo_pipeline.operations.formats import counted
from seo_pipeline.operations.records.page_lines import MOST_LINES
from seo_pipeline.operations.retention import prune_if_due
from seo_pipeline.orchestration import metadata, names, on_worker
from seo_pipeline.orchestration.metadata import Metadata
from seo_pipeline.orchestration.partitions import register_partitions
from seo_pipeline.orchestration.recorder import Context, Recorder
from seo_pipeline.policy.gate import Paused
from seo_pipeline.stages.deploy import deployer
from seo_pipeline.stages.plan import planner
from seo_pipeline.stages.runner import unblock
from seo_pipeline.stages.worker import T, Worker

_AWAIT_QUIET = 60.0
_PAUSE_POLL = 1.0


def plan(
    context: Context, worker: Worker, recorder: Recorder, polled: Collection[str] | None = None
) -> planner.Planned:
    """Plan the site. A poll names the sources that it is to look at."""
    run, sources = context.run, worker.site.config.sources
    elsewhere = [name for name in sources if not sources[name].path]
    resting = [] if polled is None else [name for name in elsewhere if name not in polled]
    try:
        # Writing may have begun again while this run was starting.
        if not file_watch.await_quiet(worker, run.tags.get(names.FILES_TAG), _AWAIT_QUIET):
            raise dg.Failure("the site's files are still being written")
        planned = planner.plan(worker, resting=resting)
    except InputError as error:
        context.instance.add_run_tags(run.run_id, {names.BAD_INPUT_TAG: str(error)[:500]})
        if worker.site_name in worker.ledger.site_names(planned=False):
            recorder.checks()
        raise
    register_partitions(context.instance, worker)
    recorder.sources([name for name in elsewhere if name not in resting])
    prune_if_due(worker)
    for notice in planned.summary.notices:
        context.log.info(plain(notice))
    if planned.is_new and (planned.summary.problems or planned.summary.failed):
        with worker.read() as tx:
            causes = faults.of_site(tx, planned.summary, [Status.FAILED])
        for cause in causes[:MOST_LINES]:
            context.log.warning(in_a_line(cause))
    for warning in planned.summary.warnings:
        context.log.warning(plain(warning))
    for reason in planned.summary.held_because:
        context.log.warning(f"The change guard holds this plan for `confirm`: {plain(reason)}")
    return planned


def describe_plan(planned: planner.Planned, recorder: Recorder) -> Metadata:
    """Return the whole plan's metadata, once its partitions are recorded."""
    summary = planned.summary
    lines = sorted(recorder.plan_lines, key=lambda line: not line.needs_attention)[:MOST_LINES]
    counts = {fate: getattr(summary, fate) for fate in FATES}
    held = f" It is held: {'; '.join(summary.held_because)}." if summary.held_because else ""
    problems = faults.of_plan(summary)
    notices = [[notice] for notice in summary.notices]
    return {
        "summary": f"Pages in this plan: {counted(counts) or 'no changes'}.{held}",
        **metadata.page_table(lines, recorder.console),
        **({"problems": metadata.cause_table(problems)} if problems else {}),
        **({"notices": metadata.table(["notice"], notices)} if notices else {}),
        **_locale_table(summary.locales),
        **counts,
    }


def _locale_table(locales: Mapping[str, LocaleSummary]) -> Metadata:
    rows = [[code, locale["pages"], locale["untranslated"]] for code, locale in locales.items()]
    return {"locales": metadata.table(["locale", "pages", "untranslated"], rows)} if rows else {}


def deploy(context: Context, worker: Worker, recorder: Recorder) -> None:
    """Deploy, or say on the asset why not."""
    try:
        result = outlast_pauses(context, worker, Stage.DEPLOY, lambda: deployer.deploy(worker))
    except Paused as pause:
        return _not_deployed(context, worker, str(pause))
    if result.failure:
        said = recorder.describe_deploy(result.deploys[-1]) if result.deploys else {}
        said["files_not_written"] = len(set(result.problems))
        raise dg.Failure(result.failure, said, allow_retries=False)
    if result.waits_for:
        return _not_deployed(context, worker, f"the deploy waits for {result.waits_for}")
    recorder.catch_up(result.deploys)


def _not_deployed(context: Context, worker: Worker, why: str) -> None:
    key, said = names.asset_key(worker.site_name, Stage.DEPLOY), f"Nothing was deployed: {why}."
    context.log.warning(said)
    context.log_event(dg.AssetObservation(key, said, metadata={"not_materialized": why}))


def outlast_pauses(context: Context, worker: Worker, stage: Stage, action: Callable[[], T]) -> T:
    """A backfill's step outlasts a pause, as Dagster fails a backfill that leaves work undone."""
    said = ""
    while True:
        try:
            return action()
        except Paused as pause:
            if names.BACKFILL_TAG not in context.run.tags:
                raise
            if said != str(pause):
                said = str(pause)
                context.log.info(f"Waiting: {said}")
        if stage not in on_worker.FOLDERLESS_STAGES:
            unblock(worker)
        on_worker.give_way(said)
        worker.clock.sleep(_PAUSE_POLL)
