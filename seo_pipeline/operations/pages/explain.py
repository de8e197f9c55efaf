"""One page: why it is where it is, and its history from source row to deploy."""

from typing import Any

from seo_pipeline.content.urls import Address
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.jobs import Stage, Status
from seo_pipeline.domain.pages import Page, split_type
from seo_pipeline.domain.search import Figures
from seo_pipeline.ledger.catalog import pages, plans, reviews
from seo_pipeline.ledger.control import controls
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history import events, job_records
from seo_pipeline.ledger.history.events import Event
from seo_pipeline.ledger.outputs import deploys, missing_pages, publications
from seo_pipeline.ledger.queue import jobs
from seo_pipeline.ledger.search import listings
from seo_pipeline.ledger.signals import figures
from seo_pipeline.ledger.signals.state import Windows
from seo_pipeline.operations.formats import optional_timestamp, timestamp
from seo_pipeline.operations.locales.locale_status import Version, versions
from seo_pipeline.operations.locales.source_columns import (
    cause_in_source,
    cell_changes,
    source_columns,
)
from seo_pipeline.operations.phrases import MISSING, UNDEPLOYED, summarize
from seo_pipeline.operations.reports import HistoryEntry, JobSummary, SourceRow
from seo_pipeline.operations.signals.kept_out import KeptOut, kept_out
from seo_pipeline.policy import gate
from seo_pipeline.policy.gate import Actor


class PageReport(JobSummary):
    site: str
    title: str | None
    state: str
    """This says in words whether it is live."""
    missing_at: str | None
    """The audit of this time did not find it, and it has not been written since."""
    url: str | None
    planned_url: str | None
    published: bool
    live: bool
    pinned: bool
    revision: int | None
    lastmod: str | None
    partition: str
    source: SourceRow | None
    versions: list[Version]
    """A site with `locales` has the page in each, this one included."""
    findings: list[dict[str, str]]
    """These are its newest revision's. Its history keeps only the names of their checks."""
    search: dict[str, Any]
    search_ending: str | None
    """Its figures are of the 28 days that end on this one, and of the 28 before them."""
    kept_out: KeptOut | None
    """A rule keeps it `noindex`."""
    history: list[HistoryEntry]


def explain(tx: Transaction, page: Page) -> PageReport:
    address = Address(tx.site.config.base_url)
    record = job_records.latest_record(tx, page.id)
    live = publications.of(tx, [page.id]).get(page.id)
    history = events.of_page(tx, page.id)
    steps = _with_deploys(tx, history)
    _name_source_columns(tx, page, steps)
    newest = newest_revision(tx, page)
    last_change = [step for step in steps if step["event"] in ("published", "deployed")][-1:]
    partition = next(part for part in pages.all_partitions(tx) if part.id == page.partition_id)
    described = summarize(record, controls.mode(tx), tx.site.config)
    if record.status == Status.SUCCEEDED and deploys.undeployed(tx, [page.id]):
        pause = gate.ask(tx, Actor.PIPELINE, Stage.DEPLOY, started=True).reason
        described["reason"] = f"paused before deploy: {pause}" if pause else UNDEPLOYED
    missing_at = missing_pages.found_at(tx, page.id) if live else None
    is_deployed = bool(live and last_change and last_change[0]["event"] == "deployed")
    state = "live" if is_deployed else "published, awaiting a deploy" if live else "not published"
    if missing_at and record.status == Status.SUCCEEDED:
        described["reason"] = MISSING
    return {
        "site": tx.site.name,
        "title": live.title if live else listings.title_of(tx, page.id),
        "state": "missing" if missing_at else state,
        "missing_at": optional_timestamp(missing_at),
        **described,
        "url": address.absolute(live.path) if live else None,
        "planned_url": address.absolute(page.path) if page.path and not page.removed else None,
        "published": live is not None,
        "live": is_deployed and not missing_at,
        "pinned": page.pinned,
        "revision": live.revision_id if live else None,
        "lastmod": timestamp(live.lastmod) if live else None,
        "partition": partition.key,
        "source": source_of(tx, record),
        "versions": versions(tx, page),
        "findings": [finding._asdict() for finding in reviews.findings_of(tx, [newest])[newest]],
        "search": figures.of_pages(tx, [page.id]).get(page.id, Figures()).as_json,
        "search_ending": str(ending) if (ending := Windows.load(tx).ending) else None,
        "kept_out": kept_out(tx, page.id) if live else None,
        "history": steps,
    }


def newest_revision(tx: Transaction, page: Page) -> int | None:
    live = publications.of(tx, [page.id]).get(page.id)
    return jobs.latest(tx, [page.id])[page.id].revision_id or (live.revision_id if live else None)


def _name_source_columns(tx: Transaction, page: Page, steps: list[HistoryEntry]) -> None:
    if not (columns := source_columns(tx.site.config, page.type)):
        return
    original = pages.by_key(tx, split_type(page.type)[0], page.key)
    its_events = events.of_page(tx, original.id) if original else []
    shared = cell_changes(event.detail.get("cause") or "" for event in its_events)
    for step in steps:
        if cause := step["detail"].get("cause"):
            step["detail"] = step["detail"] | {"cause": cause_in_source(cause, columns, shared)}


def source_of(tx: Transaction, record: Any) -> SourceRow | None:
    """Say where a job's input was read, as the source then stood."""
    plan, page_type = plans.by_id(tx, record.plan_id), tx.site.config.row_types.get(record.type)
    if not (plan and page_type):
        return None
    return {
        "path": tx.site.config.source_label(record.type),
        "row": record.row_number,
        "version": plan.summary.sources.get(split_type(record.type)[0]),
        "plan": plan.id,
    }


def history_entry(event: Event) -> HistoryEntry:
    return {
        "at": timestamp(event.at),
        "event": event.kind,
        "job": event.job_id,
        "stage": event.stage,
        "revision": event.revision_id,
        "by": event.actor,
        "run_id": event.run_id,
        "detail": event.detail,
    }


def _with_deploys(tx: Transaction, history: list[Event]) -> list[HistoryEntry]:
    """A deploy is one record for many pages, so it is joined in here."""
    carried = deploys.carrying(tx, [event.request_id for event in history if event.request_id])
    steps = list(history)
    for deploy in {deploy.id: deploy for deploy in carried.values()}.values():
        if deploy.status == deploys.SUCCEEDED:
            at, detail = deploy.finished_at or 0, {"deploy": deploy.id}
            steps.append(Event(at, EventKind.DEPLOYED, run_id=deploy.run_id, detail=detail))
    return list(map(history_entry, sorted(steps, key=lambda event: event.at)))
