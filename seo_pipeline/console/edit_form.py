"""The form in which an editor changes a page, and the look at its result before it is saved."""

from collections.abc import Mapping

from starlette.responses import JSONResponse, Response

from seo_pipeline.console.previews import for_decision
from seo_pipeline.console.visit import Visit, whole_number
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.edits import SECTION, TEXT_FIELDS
from seo_pipeline.domain.errors import InputError, PageError
from seo_pipeline.operations import review
from seo_pipeline.operations.preview import Preview


def editable(shown: review.RevisionReport) -> dict[str, str]:
    if not (content := shown["content"]) or shown["has_placeholders"]:
        return {}
    sections = {SECTION + name: text for name, text in content["sections"].items()}
    title, description, body = ({name: content[name]} for name in TEXT_FIELDS)
    return {**title, **description, **sections, **body}


def fingerprints(texts: Mapping[str, str]) -> dict[str, str]:
    """The form sends these back, so its changes are known even if the page has moved on."""
    return {name: _fingerprint(text) for name, text in texts.items()}


def typed(visit: Visit, texts: Mapping[str, str]) -> dict[str, str]:
    """A form sends every field. One left as it was must go on following the template."""
    posted = [name for name in visit.fields if name in TEXT_FIELDS or name.startswith(SECTION)]
    was = {name: visit.text(f"was.{name}") or _fingerprint(texts.get(name, "")) for name in posted}
    return {
        name: visit.text(name) for name in posted if _fingerprint(visit.text(name)) != was[name]
    }


def change(visit: Visit, shown: review.RevisionReport) -> review.Change:
    """An edit that waits to be drafted has no revision yet, so its job stands for it."""
    fields = typed(visit, editable(shown))
    if visit.text("job") and not visit.text("revision"):
        return review.Change(shown["page_id"], fields, job=visit.number("job"))
    revision = whole_number("the revision that was shown", visit.text("revision"))
    return review.Change(shown["page_id"], fields, revision)


def result(visit: Visit) -> Response:
    """Answer the form's script with the page as it would be, and what saving would do."""
    with visit.worker.read() as tx:
        page = visit.page(tx)
        shown = review.show(tx, page, visit.worker)
    try:
        edited, tried = review.try_edit(visit.worker, change(visit, shown))
        if tried is None:
            raise InputError("; ".join(edited.skipped))
        html = Preview(visit.worker).draft(page, tried.forecast.revision)
    except (InputError, PageError) as error:
        return JSONResponse({"outcome": "refused", "message": f"It cannot be saved: {error}."})
    return JSONResponse(
        {
            "outcome": edited.outcome,
            "message": f"If you save, {edited.next_step}.",
            "findings": [finding for finding in edited.findings if finding["severity"] != "note"],
            "title": tried.forecast.revision.content.title,
            "description": tried.forecast.revision.content.description,
            "html": html and for_decision(visit, html, tried.forecast.findings),
        }
    )


def _fingerprint(text: str) -> str:
    as_a_form_returns_it = text.replace("\r\n", "\n").replace("\r", "\n").replace("\x00", "\ufffd")
    return digest(as_a_form_returns_it.strip().encode(errors="replace"))
