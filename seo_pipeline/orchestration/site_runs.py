"""What Dagster's runs say of a site: what they are doing, and how the last ones ended."""

from collections.abc import Sequence
from itertools import takewhile

import dagster as dg

from seo_pipeline.config.queue import Backoff
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.orchestration import compat, names
from seo_pipeline.stages.runner import PARTITIONED_STAGES

ENDED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]
_REMEMBERED = 20


def stages_of(run: dg.DagsterRun, site: str) -> list[Stage]:
    """Return the stages that a run executes, by whatever route it was started."""
    if run.asset_selection:  # None for a whole job, or empty when it runs in process
        return [stage for stage in Stage if names.asset_key(site, stage) in run.asset_selection]
    if run.job_name == names.identifier(site, "build"):
        return list(Stage)
    if run.job_name == names.identifier(site, "pages"):
        return list(PARTITIONED_STAGES)
    return [stage for stage in Stage if run.job_name == names.identifier(site, stage)]


def partitions_of(run: dg.DagsterRun, ordered: Sequence[str]) -> Sequence[str]:
    if run.tags.get(names.TASK_TAG) == "build":
        return ordered
    only = run.tags.get(names.PARTITION_TAG)
    first, last = (run.tags.get(tag, only) for tag in (names.RANGE_START_TAG, names.RANGE_END_TAG))
    if first is None or last is None or first not in ordered or last not in ordered:
        return []
    return ordered[ordered.index(first) : ordered.index(last) + 1]


def belongs_to(run: dg.DagsterRun, site: str) -> bool:
    named = (key.path[0] for key in run.asset_selection or ())
    return run.tags.get(names.SITE_TAG) == site or site in named


def is_at_work(instance: dg.DagsterInstance, site: str) -> bool:
    """Tell whether the site has a run under way, or the instance a backfill."""
    return bool(compat.open_backfills(instance)) or SiteRuns(instance, site, 0).any_active


def _calls_for_backoff(record: dg.RunRecord) -> bool:
    """Bad input is not tried again, so mending it need not wait."""
    run = record.dagster_run
    return not (run.is_success or names.BAD_INPUT_TAG in run.tags)


class SiteRuns:
    """Read these before the ledger, so that work is never taken for idle as its run ends."""

    def __init__(self, instance: dg.DagsterInstance, site: str, now: float) -> None:
        self._instance, self.site, self.now = instance, site, now
        statuses = [status for status in dg.DagsterRunStatus if status not in ENDED]
        self._active = instance.get_run_records(dg.RunsFilter(statuses=statuses))

    def at(self, *stages: Stage) -> list[dg.RunRecord]:
        """Return the queued and running runs that include any of these stages."""
        return [run for run in self._active if {*stages} & {*stages_of(run.dagster_run, self.site)}]

    def has(self, *tasks: str) -> bool:
        jobs = {names.identifier(self.site, task) for task in tasks}
        return any(run.dagster_run.job_name in jobs for run in self._active)

    @property
    def any_active(self) -> bool:
        return any(belongs_to(record.dagster_run, self.site) for record in self._active)

    def ended(self, task: str) -> Sequence[dg.RunRecord]:
        """Return the task's last few finished runs, newest first."""
        tags = {names.SITE_TAG: self.site, names.TASK_TAG: task}
        ended = dg.RunsFilter(statuses=ENDED, tags=tags)
        return self._instance.get_run_records(ended, _REMEMBERED)

    def backing_off(self, task: str, rules: Backoff, fruitless: int = 0) -> str | None:
        """Say why not to try yet, after runs that failed or that were `fruitless`."""
        ended = self.ended(task)
        failed = len(list(takewhile(_calls_for_backoff, ended)))
        if not (ended and (tries := min(max(failed, fruitless), _REMEMBERED))):
            return None
        delay = min(rules.max, rules.first * 2 ** (tries - 1))
        # Not `update_timestamp`, which is off by the zone of a PostgreSQL server.
        left = (ended[0].end_time or 0) + delay - self.now
        last = ended[0].dagster_run.run_id
        if left <= 0:
            return None
        return f"{task}: run {last[:8]} did not finish the work; trying again in {left:.0f}s"
