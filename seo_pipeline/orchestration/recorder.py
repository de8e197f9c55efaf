"""Logs a run's materializations. A partition gets one only when it is done.

A site's runs take turns at this, and each goes from the plan down. So no partition is ever
recorded before the one that it is made from, and Dagster's staleness stays true.

Each transaction that moves a job raises its partition's version in the ledger, and a version is
noted as reported only after its event is stored. So a record that a crash prevented is still owed,
and any later run can make it.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from typing import Any, NamedTuple

import dagster as dg

from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.jobs import LINEAGE, PLAN, Stage
from seo_pipeline.domain.plain_text import plain
from seo_pipeline.ledger.catalog import pages, plans, versions
from seo_pipeline.ledger.catalog.pages import Partition
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history import page_changes
from seo_pipeline.ledger.history.page_changes import Span
from seo_pipeline.ledger.outputs.deploys import Deploy
from seo_pipeline.operations.deploys import next_deploy
from seo_pipeline.operations.records import partitions, readiness
from seo_pipeline.operations.records.page_lines import PageLine
from seo_pipeline.operations.records.partitions import PartitionRecord, Work
from seo_pipeline.orchestration import checks, deploy_events, metadata, names
from seo_pipeline.orchestration.compat import lineage
from seo_pipeline.orchestration.compat.event_batches import log_events
from seo_pipeline.orchestration.metadata import Console, Metadata
from seo_pipeline.orchestration.source_assets import source_materializations
from seo_pipeline.stages.worker import T, Worker

Context = dg.OpExecutionContext | dg.AssetExecutionContext

_PARTITIONS_AT_ONCE = 200
_SPENDING = ("calls", "input_tokens", "output_tokens", "cost")


class _StageWork(NamedTuple):
    span: Span
    in_run: dict[int, Work]
    to_record: dict[int, Work]
    """This adds what was done outside the run."""


class Recorder:
    """Make it before the step's work, so that it knows where the run's events begin."""

    def __init__(self, context: Context, worker: Worker) -> None:
        self._context, self._worker, self._site = context, worker, worker.site_name
        self._instance, self._run_id = context.instance, context.run.run_id
        self._first_event = self._start_of_run()
        self._url = metadata.console_url_of(context.run)
        self.console = Console(self._url, self._site)
        self.plan_lines: list[PageLine] = []
        """These are the lines of the plan's partitions, once they are recorded."""
        self._work_by_stage: dict[str, _StageWork] = {}

    def step(self, stage: str, keys: Collection[str], stopped: str | None = None) -> None:
        """Record a step's partitions, and any others that it took in. Say why some are not done."""
        with self._turn():
            work = {} if stage == PLAN else self._work(stage).in_run
            asked = {part.id for part in self._partitions.values() if part.key in keys}
            touched = asked | work.keys()

            def look(tx: Transaction) -> tuple[Any, Any, readiness.Readiness]:
                state = readiness.Readiness(tx, touched)
                return versions.of(tx, touched), versions.unreported(tx), state

            current, owed, state = self._read(look)
            if self._context.run.tags.keys() & {names.TASK_TAG, names.STARTED_BY_TAG}:
                # No person chose this range, which may step over partitions that are idle.
                touched = {
                    id_
                    for id_ in touched
                    if id_ in work or id_ in owed[stage] or state.obstacle(id_, stage)
                }
            obstacles = {id_: state.obstacle(id_, stage) for id_ in touched}
            if stopped:  # a partition that the step left alone is not the step's to vouch for
                for id_, why in obstacles.items():
                    if why or id_ not in work:
                        obstacles[id_] = "; ".join(filter(None, (stopped, why)))
            finished = {id_: current[stage].get(id_, 0) for id_ in touched if not obstacles[id_]}
            if stage == PLAN:
                finished |= {} if state.is_half_planned else owed[PLAN]
            elif finished:
                self._materialize(PLAN, owed[PLAN])
                for earlier in LINEAGE[1 : LINEAGE.index(stage)]:
                    self._materialize(
                        earlier, {i: n for i, n in owed[earlier].items() if i in finished}
                    )
            self._materialize(stage, finished)
            # The sitemap step has done nothing for partitions outside its range.
            told = asked & touched if stage == Stage.SITEMAP else touched
            self._observe(stage, {id_: why for id_ in told if (why := obstacles[id_])})

    def catch_up(self, made: Sequence[Deploy] | None = None) -> None:
        """Record every partition that has changed and is done, and the deploys that were `made`."""
        with self._turn():
            due = self._read(readiness.due)
            for stage in LINEAGE:
                self._materialize(stage, due.get(stage, {}))
            if made is not None or due.get(Stage.DEPLOY):
                for event in self._read(
                    lambda tx: deploy_events.materializations(
                        tx, self._instance, self.console, made
                    )
                ):
                    self._context.log_event(event)
                    self._has_hidden_checks = True
                self._mark_reported(Stage.DEPLOY, due.get(Stage.DEPLOY, {}))

    def sources(self, polled: Collection[str] = ()) -> None:
        """Record the sources that have changed, and those that were polled."""
        if plan := self._read(plans.latest):
            config, found = self._worker.site.config, plan.summary.sources
            for event in source_materializations(self._instance, config, found, polled):
                self._context.log_event(event)

    def checks(self) -> None:
        """Restore the checks' results, which Dagster hides once their asset has a newer event."""
        outdated = partial(checks.outdated, self._instance, console=self._url, run_id=self._run_id)
        for evaluation in self._read(outdated):
            self._instance.report_runless_asset_event(evaluation)

    def describe_deploy(self, deploy: Deploy) -> Metadata:
        return self._read(lambda tx: deploy_events.describe(tx, deploy, self.console))

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Take the site's turn at recording, and restore the checks that new events hide."""
        worker, self._has_hidden_checks = self._worker, False
        with ExitStack() as stack:
            name, term = f"{self._site}:record", worker.site.config.queue.lease
            worker.retry_on_outage(lambda: stack.enter_context(worker.lease_any([name], term)))
            yield
            if self._has_hidden_checks:
                self.checks()

    def _materialize(self, stage: str, changed: Mapping[int, int]) -> None:
        if not changed:
            return
        key, provenance = names.asset_key(self._site, stage), {}
        if stage == PLAN:
            self.sources()
        else:
            upstream = names.asset_key(self._site, LINEAGE[LINEAGE.index(stage) - 1])
            provenance = lineage.provenance_tags(self._instance, upstream)
        # Only what gives a deploy something to do may make it stale.
        is_public = stage in (Stage.PUBLISH, Stage.SITEMAP)
        numbers = (
            self._read(lambda tx: versions.of(tx, changed))[Stage.DEPLOY] if is_public else changed
        )
        shared = {"next_deploy": self._read(next_deploy)} if is_public else {}
        for batch in self._records(stage, changed):
            events = []
            for record in batch:
                part = record.partition
                tags = {**provenance, **lineage.version_tags(str(numbers.get(part.id, 0)))}
                said = self._describe(stage, record) | shared
                events.append(dg.AssetMaterialization(key, record.summary, said, part.key, tags))
                self.plan_lines += record.lines if stage == PLAN else ()
            log_events(self._context, events)
            self._mark_reported(stage, {r.partition.id: changed[r.partition.id] for r in batch})
        self._has_hidden_checks |= stage in checks.BY_STAGE

    def _observe(self, stage: str, obstacles: Mapping[int, str]) -> None:
        key = names.asset_key(self._site, stage)
        for batch in self._records(stage, obstacles):
            events = []
            for record in batch:
                why, partition = obstacles[record.partition.id], record.partition.key
                said = {"not_materialized": why, **self._describe(stage, record)}
                description = f"{partition} is not materialized: {why}."
                events.append(dg.AssetObservation(key, description, said, partition))
            log_events(self._context, events)
        if obstacles:
            first = min(obstacles)
            more = f" The same goes for {len(obstacles) - 1:,} more." if len(obstacles) > 1 else ""
            name = self._partitions[first].key
            self._context.log.warning(
                f"{name} is not materialized: {plain(obstacles[first])}.{more}"
            )

    def _describe(self, stage: str, record: PartitionRecord) -> Metadata:
        said = metadata.of_partition(record, self.console)
        if self._worker.site.config.calls_models_at(stage):
            spent = self._worker.spent[stage, record.partition.id]
            said |= {f"model_{what}": spent[what] for what in _SPENDING}
            said["model_cost"] = round(float(said["model_cost"]), 6)
        return said

    def _records(
        self, stage: str, partition_ids: Collection[int]
    ) -> Iterator[list[PartitionRecord]]:
        if not self._partitions.keys() >= set(partition_ids):  # a plan has added some since
            del self._partitions
        for batch in chunks(sorted(partition_ids), _PARTITIONS_AT_ONCE):
            chosen, (span, _, work) = [self._partitions[id_] for id_ in batch], self._work(stage)
            describe = partial(
                partitions.describe, stage=stage, partitions=chosen, work=work, span=span
            )
            yield self._read(describe)

    def _work(self, stage: str) -> _StageWork:
        def find(tx: Transaction) -> _StageWork:
            span = Span(self._first_event, page_changes.last_event_id(tx), self._run_id)
            in_run = partitions.work_in(tx, stage, span)
            return _StageWork(span, in_run, in_run | partitions.unrecorded_work(tx, stage, span))

        if stage not in self._work_by_stage:
            self._work_by_stage[stage] = self._read(find)
        return self._work_by_stage[stage]

    @cached_property
    def _partitions(self) -> dict[int, Partition]:
        return {partition.id: partition for partition in self._read(pages.all_partitions)}

    def _start_of_run(self) -> int:
        """A run's steps may be in several processes, so the first leaves this in a tag."""
        run = self._instance.get_run_by_id(self._run_id)
        # A run that is executed again inherits its tags, so the tag also names the run.
        run_id, _, first = (run.tags if run else {}).get(names.FIRST_EVENT_TAG, "").partition(":")
        if run_id != self._run_id:
            with self._worker.ledger.read() as tx:
                first = str(page_changes.last_event_id(tx) + 1)
            self._instance.add_run_tags(
                self._run_id, {names.FIRST_EVENT_TAG: f"{self._run_id}:{first}"}
            )
        return int(first)

    def _mark_reported(self, stage: str, reported: Mapping[int, int]) -> None:
        def mark() -> None:
            with self._worker.write() as tx:
                versions.mark_reported(tx, stage, reported)

        if reported:
            self._worker.retry_on_outage(mark)

    def _read(self, query: Callable[[Transaction], T]) -> T:
        def read() -> T:
            with self._worker.read() as tx:
                return query(tx)

        return self._worker.retry_on_outage(read)
