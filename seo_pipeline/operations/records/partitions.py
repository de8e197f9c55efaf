"""What one run did to each partition at one stage, and where the partition's pages stand."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.jobs import LINEAGE, PAGE_STAGES, PLAN, Stage, Status
from seo_pipeline.domain.pages import split_type
from seo_pipeline.ledger.catalog import plans, versions
from seo_pipeline.ledger.catalog.pages import Partition
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history import job_records, page_changes
from seo_pipeline.ledger.history.page_changes import Span
from seo_pipeline.ledger.queue import counts
from seo_pipeline.operations.formats import counted
from seo_pipeline.operations.records import page_lines
from seo_pipeline.operations.records.page_lines import MOST_LINES, PageLine
from seo_pipeline.operations.reports import NEEDS_ATTENTION

_WRITES = {EventKind.PUBLISHED: "published", EventKind.UNPUBLISHED: "taken_down"}
_DECLINED = {kind: kind.value for kind in page_changes.DECLINED}
_COUNTED: dict[str, dict[EventKind, str]] = {
    PLAN: {EventKind.PLANNED: "planned", EventKind.REQUEUED: "to_check_again"},
    Stage.DRAFT: {EventKind.DRAFTED: "drafted", EventKind.UNCHANGED: "unchanged", **_DECLINED},
    Stage.VALIDATE: {EventKind.VALIDATED: "validated", **_DECLINED},
    Stage.PUBLISH: {**_WRITES, EventKind.VERIFIED: "unchanged", **_DECLINED},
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
    """What was done to one partition."""

    span: Span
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
    is_held: bool
    """The change guard holds a later plan."""

    @property
    def summary(self) -> str:
        left = counted({words: self.statuses[status] for status, words in _STANDING.items()})
        total = sum(self.statuses.values())
        standing = f" Of its {total:,}: {left}." if left else ""
        when = "in this run" if self.span.run_id else "since the last record"
        held = " The change guard holds a later plan." if self.is_held else ""
        return f"Pages {when}: {counted(self.done) or 'none'}.{standing}{held}"


def work_in(tx: Transaction, stage: str, span: Span) -> dict[int, Work]:
    """Find, by partition, the work that a run's span of events holds for a stage."""
    return _gather(_events(tx, stage, span), stage, span)


def unrecorded_work(tx: Transaction, stage: str, run: Span) -> dict[int, Work]:
    """Find all the work on the partitions that commands or plans changed outside a run."""
    if not (first := versions.untold(tx, stage)):
        return {}
    spans = {id_: Span(min(event_id, run.first), run.last) for id_, event_id in first.items()}
    wider: set[int] = set()

    def untold() -> Iterator[Any]:
        for event in _events(tx, stage, Span(min(run.first, *first.values()), run.last)):
            if (span := spans.get(event[0])) and event.id >= span.first:
                if event.run_id != run.run_id:
                    wider.add(event[0])
                yield event

    found = _gather(untold(), stage, run)
    return {id_: replace(found[id_], span=spans[id_]) for id_ in wider}


def _events(tx: Transaction, stage: str, span: Span) -> Iterator[Any]:
    if stage in PAGE_STAGES:
        return page_changes.in_span(tx, span, [*_COUNTED[stage], *_SETBACKS], stage)
    return page_changes.in_span(tx, span, _COUNTED[stage], None)


def _gather(events: Iterable[Any], stage: str, span: Span) -> dict[int, Work]:
    names, found = _COUNTED[stage], dict[int, Work]()
    for event in events:
        partition_id, page_id, kind = event[:3]
        if partition_id not in found:
            found[partition_id] = Work(span)
        work = found[partition_id]
        if kind in names:  # a setback is listed by where its job stands
            work.done[names[kind]] += 1
            if len(work.first_events) < MOST_LINES or page_id in work.first_events:
                work.first_events[page_id] = event
    return found


def describe(
    tx: Transaction,
    stage: str,
    partitions: Sequence[Partition],
    work: Mapping[int, Work],
    span: Span,
) -> list[PartitionRecord]:
    tallies = counts.by_partition(tx, [partition.id for partition in partitions])
    statuses = {part.id: counts.by_status(tallies[part.id]) for part in partitions}
    troubled = [
        id_ for id_, by_status in statuses.items() if any(by_status[s] for s in NEEDS_ATTENTION)
    ]
    lines = _needing_attention(tx, stage, troubled)
    events = []
    work = {part.id: work.get(part.id) or Work(span) for part in partitions}
    for partition in partitions:
        listed = {line.page_id for line in lines[partition.id]}
        own = work[partition.id].first_events
        events += [own[id_] for id_ in own if id_ not in listed][: MOST_LINES - len(listed)]
    for event, line in zip(events, page_lines.of_events(tx, events), strict=True):
        lines[event.partition_id].append(line)
    plan, is_held = plans.by_id(tx, tx.site.plan_id), plans.held(tx) is not None
    assert plan
    return [
        PartitionRecord(
            part,
            {name: work[part.id].done[name] for name in _COUNTED[stage].values()},
            {status.value: statuses[part.id][status] for status in Status},
            lines[part.id],
            work[part.id].span,
            plan.id,
            plan.summary.sources.get(split_type(part.type)[0], ""),
            tx.site.snapshot.digest,
            is_held,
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
