"""Tries an editor's changes, and saves them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from seo_pipeline.content.checks.own import folders_of
from seo_pipeline.domain.edits import SECTION, TEXT_FIELDS, Edit
from seo_pipeline.domain.errors import InputError, PageError
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.jobs import Job
from seo_pipeline.domain.wording import listed, suggest
from seo_pipeline.ledger.catalog import reviews
from seo_pipeline.ledger.history.decisions import record_set_aside
from seo_pipeline.operations.pages.revision_diff import diff_lines
from seo_pipeline.operations.review.composition import as_seen, composed, overwritten
from seo_pipeline.operations.review.decisions import (
    Reviewed,
    cannot_correct,
    correct,
    decidable,
    refuse_pinned,
)
from seo_pipeline.operations.review.forecast import Forecast, Outcome, forecast
from seo_pipeline.operations.review.page_drafter import PageDrafter
from seo_pipeline.stages.draft.compute import Prepared
from seo_pipeline.stages.worker import Worker


@dataclass
class Edited(Reviewed):
    outcome: Outcome | None = None
    next_step: str | None = None
    findings: list[dict[str, str]] = field(default_factory=list)
    diff: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Change:
    page_id: int
    fields: Mapping[str, str]
    """This maps `title`, `description`, `body` (HTML) or a part (`sections.seo.title`) to text."""
    revision: int | None = None
    job: int | None = None
    """It is refused unless the page still has this revision and this job, where they are given."""
    keeps_set_aside: bool = False


def save(worker: Worker, change: Change) -> Edited:
    """The checks run first, outside the site's lock, so the page is looked at twice."""
    edited, tried = try_edit(worker, change)
    if tried is None:
        return edited
    with worker.write() as tx:
        refused = Edited()
        if not decidable(
            tx, {change.page_id: change.revision}, cannot_correct, refused, tried.job.id
        ):
            return refused
        for earlier in reviews.edits_of(tx, [change.page_id]).values():
            record_set_aside(
                tx, tried.job, tried.overwritten, earlier.by, "a later edit replaced it"
            )
        reviews.save_edits(tx, [tried.edit])
        detail = {"fields": sorted(tried.texts), "of_revision": tried.job.revision_id}
        correct(tx, [tried.job], EventKind.EDITED, **detail, texts=tried.texts)
    return edited


@dataclass
class Tried:
    job: Job
    texts: dict[str, str]
    overwritten: dict[str, str]
    edit: Edit
    forecast: Forecast


def try_edit(worker: Worker, change: Change) -> tuple[Edited, Tried | None]:
    """Say what saving would do, and save nothing."""
    edited, folders = Edited(), folders_of(worker.site, worker.project.directory)
    with worker.read() as tx:
        for job in decidable(
            tx, {change.page_id: change.revision}, cannot_correct, edited, change.job
        ):
            drafter = PageDrafter(tx, job)
            refuse_pinned([drafter.page])
            try:
                before = as_seen(drafter)
                texts = _texts(drafter, before, change)
                new = composed(drafter, before, texts, str(worker.by))
                result = forecast(drafter, new, folders)
                content = result.revision.content
                edited.diff = diff_lines(drafter.rendered(before).content, content)
                lost = overwritten(drafter, before, new, content)
            except PageError as error:
                raise InputError(f"{drafter.page.name} cannot be drafted: {error}") from None
            edited.outcome, edited.next_step = result.outcome, result.message
            edited.findings = [finding._asdict() for finding in result.findings]
            if lost and before.edit:
                edited.next_step += (
                    f". It writes over {before.edit.by}'s edit of {listed(list(lost))}"
                )
            return edited, Tried(job, texts, lost, drafter.prepared(new).edit or new, result)
    return edited, None


def _texts(drafter: PageDrafter, page: Prepared, change: Change) -> dict[str, str]:
    set_aside = page.edit.set_aside if page.edit and change.keeps_set_aside else {}
    if change.keeps_set_aside and not set_aside:
        raise InputError(f"no edit of {drafter.page.name} has been set aside")
    texts = {name: text.replace("\0", "") for name, text in {**set_aside, **change.fields}.items()}
    if not texts:
        raise InputError("the edit changes nothing")
    sections = drafter.snapshot.config.types[drafter.page.type].sections
    plain = [name for name, section in sections.items() if not section.fields]
    parts = dict.fromkeys([*plain, *(page.sections.parts if page.sections else ())])
    known = [*TEXT_FIELDS, *(SECTION + part for part in parts)]
    for name, text in texts.items():
        if name not in known:
            raise InputError(f"there is no field {name!r} to edit; {suggest(name, known)}")
        if name in TEXT_FIELDS and not text.strip():
            raise InputError(f"the {name} must not be empty")
    return texts
