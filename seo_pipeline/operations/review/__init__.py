"""Review: what waits for a person, one page with its evidence, and people's decisions and edits."""

from seo_pipeline.operations.review.decisions import (
    SUPERSEDED,
    Reviewed,
    Targets,
    approve,
    approve_cause,
    regenerate,
    reject,
)
from seo_pipeline.operations.review.edits import Change, Edited, save, try_edit
from seo_pipeline.operations.review.forecast import Forecast
from seo_pipeline.operations.review.revision import RevisionReport, findings_on, queued_draft, show
from seo_pipeline.operations.review.waiting import (
    ReviewQueue,
    by_locale,
    flagged_by,
    listing,
    live_findings,
    mark,
    queue,
    total,
)

__all__ = [
    "SUPERSEDED",
    "Change",
    "Edited",
    "Forecast",
    "ReviewQueue",
    "Reviewed",
    "RevisionReport",
    "Targets",
    "approve",
    "approve_cause",
    "by_locale",
    "findings_on",
    "flagged_by",
    "listing",
    "live_findings",
    "mark",
    "queue",
    "queued_draft",
    "regenerate",
    "reject",
    "save",
    "show",
    "total",
    "try_edit",
]
