"""`/metrics`: each site's numbers in Prometheus's text format."""

from collections.abc import Iterable, Mapping
from typing import Any

from prometheus_client import Metric, generate_latest
from prometheus_client.registry import Collector
from starlette.responses import Response

from seo_pipeline.console.visit import Visit
from seo_pipeline.operations.locales.locale_status import locale_status
from seo_pipeline.operations.status.metrics import mode_flags, numbers

_TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8"

# Name, type, help, and where it is in `numbers`. A step in braces is a label over every key.
METRICS = [
    ("published_pages", "gauge", "Pages confirmed at the destination", "published"),
    ("jobs", "gauge", "Each page's latest job", "depth.{status}"),
    ("mode", "gauge", "1 for the mode that the site is in", "mode.{mode}"),
    (
        "oldest_eligible_seconds",
        "gauge",
        "Age of the oldest eligible job",
        "oldest_eligible_seconds.{stage}",
    ),
    (
        "reservation_latency_seconds",
        "summary",
        "From eligible to reserved",
        "reservation_latency.{stage}",
    ),
    ("expired_leases", "counter", "Leases that lapsed with jobs in hand", "expired_leases"),
    ("retries", "counter", "Jobs put back to be tried again", "retries_by_class.{class}"),
    ("failures", "counter", "Attempts that did not finish", "failures_by_class.{class}"),
    ("state_seconds", "summary", "Time in a state", "time_in_state.{stage}.{status}"),
    ("backlog_pages", "gauge", "Pages queued or in hand", "page_types.{type}.backlog"),
    ("review_pages", "gauge", "Pages in review", "page_types.{type}.in_review"),
    ("succeeded_pages", "gauge", "Pages whose latest job succeeded", "page_types.{type}.succeeded"),
    ("failed_pages", "gauge", "Pages that failed or were given up", "page_types.{type}.failed"),
    (
        "success_ratio",
        "gauge",
        "Share of ended jobs that succeeded",
        "page_types.{type}.success_rate",
    ),
    ("locale_pages", "gauge", "Pages that the plan asks for", "locales.{locale}.pages"),
    ("locale_published_pages", "gauge", "Pages published", "locales.{locale}.published"),
    ("untranslated_pages", "gauge", "Rows that make no page", "locales.{locale}.untranslated"),
    ("findings", "counter", "Findings that checks have made", "findings_by_check.{check}"),
    ("flagged_pages", "gauge", "Pages in review, by cause", "in_review_by_check.{check}"),
    ("model_requests", "counter", "Requests to a model", "throttling.{model}.requests"),
    ("model_throttled", "counter", "Requests that were throttled", "throttling.{model}.throttled"),
    ("database_write_seconds", "summary", "Time in write transactions", "database_write"),
    ("database_lock_wait_seconds", "summary", "Time waiting to write", "database_lock_wait"),
    ("awaiting_deploy_pages", "gauge", "Published changes that are not live", "awaiting_deploy"),
    (
        "oldest_undeployed_seconds",
        "gauge",
        "Age of the oldest change that is not live",
        "oldest_undeployed_seconds",
    ),
    ("deploy_lag_seconds", "summary", "From published to live", "deploy_lag"),
    ("draft_to_live_seconds", "summary", "From drafted to live", "draft_to_live"),
]


def metrics(visit: Visit) -> Response:
    by_site = visit.workspace.read_each(
        lambda tx: {**numbers(tx), "mode": mode_flags(tx), "locales": locale_status(tx)}
    )
    return Response(generate_latest(_Sites(by_site)), media_type=_TEXT_FORMAT)


class _Sites(Collector):
    def __init__(self, by_site: Mapping[str, Any]) -> None:
        self._by_site = by_site

    def collect(self) -> Iterable[Metric]:
        for name, kind, meaning, place in METRICS:
            metric = Metric(f"seo_pipeline_{name}", meaning, kind)
            for labels, value in _values(self._by_site, ["{site}", *place.split(".")], {}):
                if kind == "summary":
                    metric.add_sample(f"{metric.name}_count", labels, value["count"])
                    metric.add_sample(f"{metric.name}_sum", labels, value["seconds"])
                elif value is not None:
                    suffix = "_total" if kind == "counter" else ""
                    metric.add_sample(metric.name + suffix, labels, value)
            yield metric


def _values(
    value: Any, steps: list[str], labels: dict[str, str]
) -> Iterable[tuple[dict[str, str], Any]]:
    if not steps:
        yield labels, value
    elif steps[0].startswith("{"):
        for key, inner in value.items():
            yield from _values(inner, steps[1:], {**labels, steps[0].strip("{}"): key})
    else:
        yield from _values(value[steps[0]], steps[1:], labels)
