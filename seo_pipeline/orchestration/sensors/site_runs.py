"""What Dagster's runs say of a site: what they are doing, and how the last ones ended."""

from collections.abc import Sequence
from itertools import takewhile

import dagster as dg

from seo_pipeline.config.queue import Backoff
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.orchestration import names
from seo_pipeline.stages.runner import PARTITIONED_STAGES

_ENDED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]
_REMEMBERED = 20


def stages_of(run: dg.DagsterRun, site: str) -> list[Stage]:
    """Return the stages that a run executes, by whatever route it was started."""
    if run.asset_selection:  # None for a whole job, or empty when it runs in process
        return [stage for stage in Stage if names.asset_key(site, stage) in run.asset_selection]
    if run.job_name == names.identifier(site, "pages"):
        return list(PARTITIONED_STAGES)
    return [stage for stage in Stage if run.job_name == names.identifier(site, stage)]


def partitions_of(run: dg.DagsterRun, ordered: Sequence[str]) -> Sequence[str]:
    only = run.tags.get(names.PARTITION_TAG)
    first, last = (run.tags.get(tag, only) for tag in (names.RANGE_START_TAG, names.RANGE_END_TAG))
    if first is None or last is None or first not in ordered or last not in ordered:
        return []
    return ordered[ordered.index(first) : ordered.index(last) + 1]


def _broke(record: dg.RunRecord) -> bool:
    """Bad input is not tried again, so mending it need not wait."""
    run = record.dagster_run
    return not (run.is_success or names.BAD_INPUT_TAG in run.tags)


class SiteRuns:
    """Read these before the ledger, so that work is never taken for idle as its run ends."""

    def __init__(self, instance: dg.DagsterInstance, site: str, now: float) -> None:
        self._instance, self.site, self.now = instance, site, now
        statuses = [status for status in dg.DagsterRunStatus if status not in _ENDED]
        self._active = instance.get_run_records(dg.RunsFilter(statuses=statuses))

    def at(self, *stages: Stage) -> list[dg.RunRecord]:
        """Return the queued and running runs that include any of these stages."""
        return [run for run in self._active if {*stages} & {*stages_of(run.dagster_run, self.site)}]

    def has(self, task: str) -> bool:
        job = names.identifier(self.site, task)
        return any(run.dagster_run.job_name == job for run in self._active)

    def ended(self, task: str) -> Sequence[dg.RunRecord]:
        """Return the task's last few finished runs, newest first."""
        tags = {names.SITE_TAG: self.site, names.TASK_TAG: task}
        ended = dg.RunsFilter(statuses=_ENDED, tags=tags)
        return self._instance.get_run_records(ended, _REMEMBERED)

    def backing_off(self, task: str, rules: Backoff, fruitless: int = 0) -> str | None:
        """Say why not to try yet, after runs that failed or that were `fruitless`."""
        ended = self.ended(task)
        failed = len(list(takewhile(_broke, ended)))
        if not (ended and (tries := min(max(failed, fruitless), _REMEMBERED))):
            return None
        delay = min(rules.max, rules.first * 2 ** (tries - 1))
        # Not `update_timestamp`, which is off by the zone of a PostgreSQL server.
        left = (ended[0].end_time or 0) + delay - self.now
        last = ended[0].dagster_run.run_id
        if left <= 0:
            return None
        return f"{task}: run {last[:8]} did not finish the work; trying again in {left:.0f}s"
