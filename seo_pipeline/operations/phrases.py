"""Why a job is where it is, in the words that commands, the console and Dagster all show."""

from typing import Any

import orjson

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.domain.jobs import LEASED, PAYLOAD_VERSION, Kind, Stage, Status, Wait
from seo_pipeline.domain.pages import page_name, split_type
from seo_pipeline.ledger.control.controls import Mode
from seo_pipeline.ledger.queue import deadlocks
from seo_pipeline.operations.formats import optional_timestamp
from seo_pipeline.operations.locales.locale_choice import code_of
from seo_pipeline.operations.reports import JobSummary, OfType, SourceRow

UNDEPLOYED = "its last change awaits a deploy"
MISSING = "the last audit did not find it; `seo-pipeline audit --repair` writes it again"
STAGE_DONE: dict[str, str] = {
    Stage.DRAFT: "drafted",
    Stage.VALIDATE: "checked",
    Stage.PUBLISH: "published",
}


def canary_note(size: int, has_pages: bool) -> str:
    if has_pages:
        return f"deploys are held until a canary of {size} pages passes"
    return f"the canary has no page to try, and holds no deploy; it takes the next {size} queued"


def errors_of(record: Any) -> dict[str, str]:
    errors: dict[str, str] = orjson.loads(record.errors or b"{}")
    return errors


def joined_errors(record: Any) -> str:
    return "; ".join(f"{field}: {cause}" for field, cause in errors_of(record).items())


def reason(record: Any, mode: Mode) -> str:
    """Say why a job, given as its full record, is where it is."""
    errors = joined_errors(record)
    status, stage = Status(record.status), record.stage
    if status == Status.SUCCEEDED:
        return "taken down" if record.kind == Kind.UNPUBLISH else "up to date"
    if status == Status.PENDING and record.waits_for:
        deadlock = errors_of(record).get(deadlocks.FIELD)
        return f"cannot go on: {deadlock}" if deadlock else _waiting(record, errors)
    if status in LEASED:
        return f"in {stage}, with a worker"
    if status == Status.CANCELED:
        rejection = errors_of(record).get("review", "")
        stopped = f"stopped before it was {STAGE_DONE.get(stage, 'finished')}"
        return (
            rejection if rejection.startswith("rejected") else stopped + (errors and f": {errors}")
        )
    if status in (Status.PENDING, Status.ELIGIBLE):
        if record.payload_version > PAYLOAD_VERSION:
            return "waits for a newer seo-pipeline, which can read its input"
        return f"paused before {stage}" if mode == Mode.PAUSED else f"queued for {stage}"
    return {
        Status.READY_FOR_REVIEW: f"waits for review: {errors}",
        Status.FAILED: f"failed in {stage}: {errors}",
        Status.DEAD_LETTERED: f"given up in {stage}: {errors}",
    }[status]


def _waiting(record: Any, errors: str) -> str:
    when = optional_timestamp(record.recheck_at or None)
    return {
        Wait.INPUT: f"waits for its source: {errors}",
        Wait.RETRY: f"will try {record.stage} again at {when}, after {errors}",
        Wait.PARENT: f"waits for its parent {record.awaited} to be published",
        Wait.REF: f"waits for {record.awaited}, which it refers to, to be published",
        Wait.MODEL: f"waits for the model {errors}",
        Wait.DATE: f"waits until {when}",
        Wait.GROUP: f"waits to be published with {record.awaited}",
        Wait.CHILDREN: f"comes down once its children have; {record.awaited} is still published",
        Wait.DAILY_LIMIT: "waits for a day with room for it, and for whatever must go out with it",
    }[Wait(record.waits_for)]


def type_and_locale(config: SiteConfig, page_type: str) -> OfType:
    return {"type": split_type(page_type)[0], "locale": code_of(config, page_type)}


def no_longer_declared(config: SiteConfig, page_type: str) -> str:
    what = "locale" if split_type(page_type)[0] in config.declared_types else "page type"
    return f"its {what} is no longer in site.yaml"


def summarize(record: Any, mode: Mode, config: SiteConfig) -> JobSummary:
    return {
        "page": page_name(record.type, record.key),
        **type_and_locale(config, record.type),
        "job": record.id,
        "kind": record.kind,
        "stage": record.stage,
        "status": record.status,
        "lane": record.lane,
        "priority": record.priority,
        "error_class": record.error_class,
        "reason": reason(record, mode),
    }


def place_of(source: SourceRow) -> str:
    return f"{source['path']}, row {source['row']}" if source["row"] else source["path"]
