"""The review screens, and the forms that carry a person's decisions to `operations.review`."""

import math
from collections.abc import Mapping

from starlette.responses import Response

from seo_pipeline.console.diff import marked
from seo_pipeline.console.visit import Visit, whole_number
from seo_pipeline.domain.edits import SECTION, TEXT_FIELDS
from seo_pipeline.domain.errors import InputError
from seo_pipeline.operations import review
from seo_pipeline.operations.explain import explain
from seo_pipeline.operations.page_search import SCREENFUL
from seo_pipeline.operations.reports import Decided

_DONE = {"approve": "Approved", "reject": "Rejected", "regenerate": "Queued for regeneration:"}


def queue(visit: Visit) -> Response:
    check = visit.text("check") or None
    with visit.worker.read() as tx:
        listed = review.listing(tx, check, visit.number("after"), SCREENFUL + 1)
        causes, seen = review.causes_and_mark(tx)
    screenful = {"pages": listed[:SCREENFUL], "more": len(listed) > SCREENFUL}
    filters = {"check": check, "causes": causes, "seen": seen}
    return visit.show("queue.html", **screenful, **filters, notice=_notice(visit))


def one_page(visit: Visit, refusal: str | None = None, code: int = 200) -> Response:
    check = visit.text("check") or None
    with visit.worker.read() as tx:
        page = visit.page(tx)
        shown, explained = review.show(tx, page), explain(tx, page)
    texts = _editable(shown)
    return visit.show(
        "review.html",
        code,
        page=shown,
        explained=explained,
        check=check,
        texts=texts,
        diff=marked(shown["diff"] or []),
        next_url=_next_url(visit, shown["job"], page.id),
        notice=_notice(visit),
        refusal=refusal,
        unsaved=_changes(visit, texts) if refusal else {},
    )


def decide_one(visit: Visit) -> Response:
    with visit.worker.read() as tx:
        shown = review.show(tx, visit.page(tx))
    page_id, action = shown["page_id"], visit.text("action")
    try:
        revision = whole_number("the revision that was shown", visit.text("revision"))
        if action == "edit":
            changes = _changes(visit, _editable(shown))
            decided = review.edit(visit.worker, page_id, revision, changes)
        else:
            decided = _decide(visit, {page_id: revision})
    except InputError as error:
        return one_page(visit, str(error), 400)
    if decided.skipped:
        return one_page(visit, "; ".join(decided.skipped), 409)
    if action in ("edit", "regenerate"):
        return visit.go(f"review/{page_id}", check=visit.text("check"))
    following = _next_url(visit, shown["job"], page_id, did=action, n=1)
    return Response(status_code=303, headers={"location": following})


def decide_many(visit: Visit) -> Response:
    check = visit.text("check") or None
    targets: review.Targets
    if visit.text("scope") == "all":
        with visit.worker.read() as tx:
            targets = review.flagged_by(tx, check, _seen(visit))
    else:
        pairs = (field.partition(":") for field in visit.fields.getlist("page"))
        with visit.worker.read() as tx:
            targets = {
                visit.page(tx, page).id: whole_number("a revision", revision)
                for page, _, revision in pairs
            }
    if not targets:
        raise InputError("no page was chosen, or all of them have left review since")
    decided, action = _decide(visit, targets), visit.text("action")
    if not decided.skipped:
        return visit.go("review", check=check, did=action, n=decided.done)
    lines = [f"{_pages(n)} refused: {reason}." for reason, n in decided.skipped.items()]
    heading = f"{_DONE[action]} {decided.done:,} of {_pages(len(targets))}"
    return visit.show("message.html", 409, heading=heading, lines=lines)


def _decide(visit: Visit, targets: review.Targets) -> Decided:
    acts = {"approve": review.approve, "reject": review.reject, "regenerate": review.regenerate}
    action = visit.text("action")
    if action not in acts:
        raise InputError(f"there is no decision {action!r}")
    words = visit.text("note" if action == "regenerate" else "reason")
    return acts[action](visit.worker, targets, words)


def _seen(visit: Visit) -> float:
    try:
        if math.isfinite(seen := float(visit.text("seen"))):
            return seen
    except ValueError:
        pass
    raise InputError("a decision on a whole list needs that list's `seen` mark")


def _editable(shown: review.RevisionReport) -> dict[str, str]:
    if not (content := shown["content"]):
        return {}
    sections = {SECTION + name: text for name, text in content["sections"].items()}
    title, description, body = ({name: content[name]} for name in TEXT_FIELDS)
    return {**title, **description, **sections, **body}


def _changes(visit: Visit, texts: Mapping[str, str]) -> dict[str, str]:
    """A form sends every field. One left as it was must go on following the template."""
    posted = [name for name in visit.fields if name in TEXT_FIELDS or name.startswith(SECTION)]
    shown = {name: _as_a_form_returns_it(texts.get(name, "")) for name in posted}
    return {name: visit.text(name) for name in posted if visit.text(name) != shown[name]}


def _as_a_form_returns_it(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\x00", "\ufffd").strip()


def _next_url(visit: Visit, job_id: int, page_id: int, **query: object) -> str:
    """Link to the next page in review for this cause, starting over at the end, or to the list."""
    check = visit.text("check") or None
    with visit.worker.read() as tx:
        waiting = review.listing(tx, check, job_id, 1) or review.listing(tx, check, 0, 1)
    others = [f"review/{page['page_id']}" for page in waiting if page["page_id"] != page_id]
    return visit.url(others[0] if others else "review", check=check, **query)


def _notice(visit: Visit) -> str | None:
    done = _DONE.get(visit.text("did"))
    return done and f"{done} {_pages(visit.number('n'))}."


def _pages(n: int) -> str:
    return f"{n:,} page{'' if n == 1 else 's'}"
