"""The work sensor: it turns a site's runnable work into runs over ranges of partitions."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from math import inf

import dagster as dg

from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.operations import progress
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.partition_ranges import IDLE_PARTITIONS_PER_RUN, partition_ranges
from seo_pipeline.orchestration.partitions import register_partitions
from seo_pipeline.orchestration.sensors.reconcile import reconcile
from seo_pipeline.orchestration.sensors.tick import Outcomes, Tick
from seo_pipeline.orchestration.site_runs import SiteRuns, partitions_of
from seo_pipeline.policy import gate
from seo_pipeline.policy.gate import Actor
from seo_pipeline.stages.maintenance import maintain
from seo_pipeline.stages.runner import PARTITIONED_STAGES

PAGES_PER_RUN = 5000
"""A run takes this many pages at most, unless one partition has more."""
SMALL_BACKLOG = 500
"""Up to here, starting a run for each stage would take longer than the work."""
MODEL_PAGES_PER_RUN = 50
"""Pages with model sections are slow, so this many are worth a run beside others on their range."""

_PAGES_PER_PARTITION = 20
"""The least that a partition counts for, since Dagster's record of it has a cost too."""
_HEAD_START = 30.0
"""Seconds for which a run is left to finish before later stages take what it has made so far."""


def start_work(tick: Tick) -> Outcomes:
    """Starts runs of the stages for the partitions that have work, and keeps the checks true."""
    worker = tick.worker
    if not tick.has_plan:
        yield "The site has no plan yet."
        return
    maintain(worker)
    with worker.read() as tx:
        paused = gate.ask(tx, Actor.PIPELINE, Stage.DRAFT).reason
        stages = () if tx.site.half_planned or paused else PARTITIONED_STAGES
        has_work = bool(stages and progress.busy_partitions(tx, stages, Scope()))
    is_manual = worker.site.config.automation == "manual"
    yield from reconcile(tick, at_rest=not paused and (is_manual or not has_work))
    if paused:
        yield paused
    elif is_manual:
        yield "automation is manual: pages move only in runs that a person starts."
    elif has_work:
        runs, ordered = tick.runs, register_partitions(tick.context.instance, worker)
        with worker.read() as tx:
            yield from _requests(tx, runs, ordered, worker.caps)
    else:
        yield "No page has work to do."


def _requests(
    tx: Transaction, runs: SiteRuns, ordered: Sequence[str], caps: Mapping[str, int]
) -> Iterator[dg.RunRequest | str]:
    """Yield the runs that the caps let start now, and the reasons why others wait."""
    site = tx.site.name
    requested: set[str] = set()
    for stage in PARTITIONED_STAGES:
        if not (busy := progress.busy_partitions(tx, [stage], Scope())):
            continue
        active = (record.dagster_run for record in runs.at(stage))
        tagged = [run for run in active if run.tags.get(names.TASK_TAG) == stage]
        decision = gate.ask(tx, Actor.PIPELINE, stage)
        room = decision.slots(caps[stage]) - len(tagged)
        taken = requested | _taken(tx, runs, stage, ordered)
        ranges = _ranges(ordered, busy, taken)
        if stage == Stage.DRAFT:
            assigned = [*ranges, *(partitions_of(run, ordered) for run in tagged)]
            ranges += _extra_runs(_with_sections(tx, busy), assigned, room - len(ranges))
        if room <= 0 or not ranges:
            yield f"{stage}: runs are under way"
            continue
        if why := decision.backlog or runs.backing_off(stage, tx.site.config.queue.backoff):
            yield why
            continue
        # Publishing always goes on: a deploy would write the sitemap, and leave its asset grey.
        carry_on = stage == Stage.PUBLISH or sum(busy.values()) <= SMALL_BACKLOG
        later = PARTITIONED_STAGES[PARTITIONED_STAGES.index(stage) + 1 :] if carry_on else ()
        ahead = set().union(*(_covered(tx, runs, after, ordered) for after in later))
        for priority, keys in _best_first(tx, stage, ranges)[:room]:
            requested.update(keys)
            stages = [stage, *later] if ahead.isdisjoint(keys) else [stage]
            yield _request(site, stages, keys, priority)


def _with_sections(tx: Transaction, busy: Mapping[str, int]) -> dict[str, int]:
    slow = {name for name, page_type in tx.site.config.row_types.items() if page_type.sections}
    return {key: amount for key, amount in busy.items() if key.partition("/")[0] in slow}


def _extra_runs(
    slow: Mapping[str, int], assigned: Sequence[Sequence[str]], room: int
) -> Iterator[list[str]]:
    """Yield ranges to start one more run on. The ledger shares a range among its runs."""
    run_counts = Counter(map(tuple, assigned))

    def share(keys: tuple[str, ...]) -> float:
        return sum(slow.get(key, 0) for key in keys) / (run_counts[keys] + 1)

    for _ in range(room):
        neediest = max(run_counts, key=share, default=())
        if share(neediest) < MODEL_PAGES_PER_RUN:
            return
        run_counts[neediest] += 1
        yield list(neediest)


def _best_first(
    tx: Transaction, stage: Stage, ranges: list[list[str]]
) -> list[tuple[int, list[str]]]:
    """Pair each range with its best page's priority. Equals keep their order, parents first."""
    urgency = progress.urgency(tx, stage)

    def rank(keys: list[str]) -> tuple[int, bool]:
        return max((urgency[key] for key in keys if key in urgency), default=(0, False))

    return [(rank(keys)[0], keys) for keys in sorted(ranges, key=rank, reverse=True)]


def _covered(
    tx: Transaction, runs: SiteRuns, stage: Stage, ordered: Sequence[str], max_age: float = inf
) -> set[str]:
    """Return the partitions that queued and running runs will take through this stage."""
    # A backfill's runs wait for a canary, whose pages may be among those they have yet to reach.
    skip_backfills = gate.ask(tx, Actor.PIPELINE, stage).publish_only is not None
    return {
        key
        for record in runs.at(stage)
        if not (skip_backfills and names.BACKFILL_TAG in record.dagster_run.tags)
        and (record.start_time is None or runs.now - record.start_time < max_age)
        for key in partitions_of(record.dagster_run, ordered)
    }


def _taken(tx: Transaction, runs: SiteRuns, stage: Stage, ordered: Sequence[str]) -> set[str]:
    earlier = PARTITIONED_STAGES[: PARTITIONED_STAGES.index(stage)]
    fed = (_covered(tx, runs, before, ordered, _HEAD_START) for before in earlier)
    return _covered(tx, runs, stage, ordered).union(*fed)


def _ranges(ordered: Sequence[str], busy: Mapping[str, int], taken: set[str]) -> list[list[str]]:
    amounts = {key: max(amount, _PAGES_PER_PARTITION) for key, amount in busy.items()}
    free = (list(part) for is_taken, part in groupby(ordered, taken.__contains__) if not is_taken)
    limits = IDLE_PARTITIONS_PER_RUN, PAGES_PER_RUN
    return [keys for part in free for keys in partition_ranges(part, amounts, *limits)]


def _request(site: str, stages: list[Stage], keys: list[str], priority: int) -> dg.RunRequest:
    """The run counts against the tag of its first stage. The ledger's slots cap the others."""
    first = stages[0]
    bounded = max(-names.PAGE_PRIORITY, min(names.PAGE_PRIORITY, priority))
    tags = {
        **names.range_tags(keys),
        names.STAGE_TAG: first.value,
        names.TASK_TAG: first.value,
        # Among equals, pages that are nearer to going out come first.
        names.PRIORITY_TAG: str(bounded * 10 + PARTITIONED_STAGES.index(first)),
    }
    if len(stages) == 1:
        return dg.RunRequest(job_name=names.identifier(site, first), tags=tags)
    assets = [names.asset_key(site, stage) for stage in stages]
    job = names.identifier(site, "pages")
    return dg.RunRequest(job_name=job, asset_selection=assets, tags=tags)
