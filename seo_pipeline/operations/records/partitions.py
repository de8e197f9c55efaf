"""What one run did to each partition at one stage, and where the partition's pages stand."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.jobs import LINEAGE, PAGE_STAGES, PLAN, Stage, Status
from seo_pipeline.ledger.catalog import plans
from seo_pipeline.ledger.catalog.pages import Partition
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history import job_records, page_changes
from seo_pipeline.ledger.history.page_changes import Span
from seo_pipeline.ledger.queue import counts
from seo_pipeline.operations.records import page_lines
from seo_pipeline.operations.records.page_lines import MOST_LINES, NEEDS_ATTENTION, PageLine

_WRITES = {EventKind.PUBLISHED: "published", EventKind.UNPUBLISHED: "taken_down"}
_COUNTED: dict[str, dict[EventKind, str]] = {
    PLAN: {EventKind.PLANNED: "planned", EventKind.REQUEUED: "to_check_again"},
    Stage.DRAFT: {EventKind.DRAFTED: "drafted", EventKind.UNCHANGED: "unchanged"},
    Stage.VALIDATE: {EventKind.VALIDATED: "validated"},
    Stage.PUBLISH: {**_WRITES, EventKind.VERIFIED: "unchanged"},
    Stage.SITEMAP: _WRITES,
}
"""Each stage counts these events, under these names."""
_SETBACKS = (EventKind.FAILED, EventKind.DEAD_LETTERED, EventKind.READY_FOR_REVIEW)
_STANDING = {
    Status.FAILED: "failed",
    Status.DEAD_LETTERED: "given up",
    Status.READY_FOR_REVIEW: "in review",
    Status.PENDING: "waiting",
}


@dataclass
class Work:
    """A run's work on one partition."""

    done: Counter[str] = field(default_factory=Counter)
    first_events: dict[int, Any] = field(default_factory=dict)
    """This has the last event of each of the first pages."""


@dataclass
class PartitionRecord:
    partition: Partition
    done: dict[str, int]
    """This counts what the run did, with zeros."""
    statuses: dict[str, int]
    """This counts all the partition's pages by their latest job's status, with zeros."""
    lines: list[PageLine]
    """Pages that need attention come first."""
    span: Span
    plan_id: int
    source_version: str
    templates_version: str

    @property
    def summary(self) -> str:
        done = [f"{n:,} {name.replace('_', ' ')}" for name, n in self.done.items() if n]
        left = [f"{self.statuses[s]:,} {said}" for s, said in _STANDING.items() if self.statuses[s]]
        total = sum(self.statuses.values())
        standing = f" Of its {total:,}: {', '.join(left)}." if left else ""
        return f"Pages in this run: {', '.join(done) or 'none'}.{standing}"


def work_in(tx: Transaction, stage: str, span: Span) -> dict[int, Work]:
    """Find, by partition, the work that a span of events holds for a stage."""
    names = _COUNTED[stage]
    kinds = [*names, *(_SETBACKS if stage in PAGE_STAGES else ())]
    found: dict[int, Work] = defaultdict(Work)
    at_stage = stage if stage in PAGE_STAGES else None
    for event in page_changes.in_span(tx, span, kinds, at_stage):
        partition_id, page_id, kind = event[:3]
        work = found[partition_id]  # a setback is listed by where its job stands
        if kind in names:
            work.done[names[kind]] += 1
            if len(work.first_events) < MOST_LINES or page_id in work.first_events:
                work.first_events[page_id] = event
    return dict(found)


def describe(
    tx: Transaction,
    stage: str,
    partitions: Sequence[Partition],
    work: Mapping[int, Work],
    span: Span,
) -> list[PartitionRecord]:
    tallies = counts.by_partition(tx, [partition.id for partition in partitions])
    statuses = {part.id: counts.by_status(tallies[part.id]) for part in partitions}
    troubled = [id_ for id_, own in statuses.items() if any(own[s] for s in NEEDS_ATTENTION)]
    lines = _needing_attention(tx, stage, troubled)
    events = []
    for partition in partitions:
        listed = {line.page_id for line in lines[partition.id]}
        own = work.get(partition.id, Work()).first_events
        events += [own[id_] for id_ in own if id_ not in listed][: MOST_LINES - len(listed)]
    for event, line in zip(events, page_lines.of_events(tx, events), strict=True):
        lines[event.partition_id].append(line)
    plan = plans.by_id(tx, tx.site.plan_id)
    assert plan
    return [
        PartitionRecord(
            part,
            {name: work.get(part.id, Work()).done[name] for name in _COUNTED[stage].values()},
            {status.value: statuses[part.id][status] for status in Status},
            lines[part.id],
            span,
            plan.id,
            plan.summary.sources.get(part.type, ""),
            tx.site.snapshot.digest,
        )
        for part in partitions
    ]


def _needing_attention(
    tx: Transaction, stage: str, partition_ids: Collection[int]
) -> dict[int, list[PageLine]]:
    """List the pages that have not got past a stage. What a plan refuses stands at draft."""
    lines: dict[int, list[PageLine]] = defaultdict(list)
    if partition_ids:
        so_far = PAGE_STAGES[: max(1, LINEAGE.index(stage))]
        which = job_records.JobFilter(NEEDS_ATTENTION, partition_ids=partition_ids)
        records = job_records.worst_of_each_partition(tx, which, so_far, MOST_LINES)
        for record, line in zip(records, page_lines.of_jobs(tx, records), strict=True):
            lines[record.partition_id].append(line)
    return lines
