"""The review screens, and the forms that carry a person's decisions to `operations.review`."""

import math
from collections.abc import Mapping
from functools import partial

from starlette.responses import Response

from seo_pipeline.console import edit_form
from seo_pipeline.console.diff import marked
from seo_pipeline.console.marks import doubted, marked_text
from seo_pipeline.console.visit import Visit, whole_number
from seo_pipeline.domain.errors import InputError, LedgerUnavailable
from seo_pipeline.domain.wording import plural
from seo_pipeline.operations import review
from seo_pipeline.operations.locales import locale_choice
from seo_pipeline.operations.pages.explain import explain
from seo_pipeline.operations.pages.page_search import SCREENFUL
from seo_pipeline.operations.workspace import Transaction

_DONE = {"approve": "Approved", "reject": "Rejected", "regenerate": "Queued for regeneration:"}


def _filters(visit: Visit, tx: Transaction) -> tuple[str | None, str | None]:
    """Return the check and the locale that the reviewer is working through."""
    given = visit.text("locale")
    locale = locale_choice.spelled(given, locale_choice.codes(tx)) if given else None
    return visit.text("check") or None, locale


def _kept(visit: Visit) -> dict[str, str]:
    """Return the filters that links and redirects carry on."""
    return {name: visit.text(name) for name in ("check", "locale")}


def listing(visit: Visit) -> Response:
    with visit.worker.read() as tx:
        check, locale = _filters(visit, tx)
        listed = review.listing(tx, check, visit.number("after"), SCREENFUL + 1, locale)
        shown, seen = review.queue(tx, listed[:SCREENFUL], locale), review.mark(tx)
        locales = review.by_locale(tx, check) if tx.site.config.locales else {}
    filters = {"check": check, "locale": locale, "locales": locales, "seen": seen}
    more = len(listed) > SCREENFUL
    return visit.show("review_list.html", **shown, **filters, more=more, notice=_notice(visit))


def one_page(visit: Visit, refusal: str | None = None, code: int = 200) -> Response:
    with visit.worker.read() as tx:
        page = visit.page(tx)
        shown, explained = review.show(tx, page, visit.worker), explain(tx, page)
    texts = edit_form.editable(shown)
    return visit.show(
        "review.html",
        code,
        page=shown,
        explained=explained,
        **_kept(visit),
        texts=texts,
        fingerprints=edit_form.fingerprints(texts),
        doubt=partial(marked_text, phrases=doubted(shown["findings"])),
        diff=marked(shown["diff"] or []),
        next_url=_next_url(visit, shown["job"], page.id),
        notice=_notice(visit),
        refusal=refusal,
        unsaved=_unsaved(visit, texts) if refusal else {},
    )


def _unsaved(visit: Visit, texts: Mapping[str, str]) -> dict[str, str]:
    words = {name: visit.text(name) for name in ("reason", "note") if visit.text(name)}
    return edit_form.typed(visit, texts) | words


def decide_one(visit: Visit) -> Response:
    try:
        return _decide_one(visit)
    except LedgerUnavailable as error:  # no screen can be made, but the text need not be lost
        return visit.show_alone("unsaved.html", 503, cause=error, unsaved=_unsaved(visit, {}))


def _decide_one(visit: Visit) -> Response:
    with visit.worker.read() as tx:
        shown = review.show(tx, visit.page(tx), visit.worker)
    page_id, action = shown["page_id"], visit.text("action")
    decided: review.Reviewed
    try:
        if action == "edit":
            decided = review.save(visit.worker, edit_form.change(visit, shown))
        else:
            revision = whole_number("the revision that was shown", visit.text("revision"))
            decided = _decide(visit, {page_id: revision})
    except InputError as error:
        return one_page(visit, str(error), 400)
    if not decided.done:
        return one_page(visit, "; ".join([*decided.skipped, *decided.notes]), 409)
    if action in ("edit", "regenerate"):
        return visit.redirect(f"review/{page_id}", **_kept(visit))
    following = _next_url(visit, shown["job"], page_id, did=action, n=1)
    return Response(status_code=303, headers={"location": following})


def decide_many(visit: Visit) -> Response:
    check, is_whole_list = visit.text("check") or None, visit.text("scope") == "all"
    targets: review.Targets
    if is_whole_list:
        with visit.worker.read() as tx:
            targets = review.flagged_by(tx, check, _seen(visit), _filters(visit, tx)[1])
    else:
        pairs = (field.partition(":") for field in visit.fields.getlist("page"))
        with visit.worker.read() as tx:
            targets = {
                visit.page(tx, page).id: whole_number("a revision", revision)
                for page, _, revision in pairs
            }
    if not targets:
        raise InputError("no page was chosen, or all of them have left review since")
    action = visit.text("action")
    if action == "approve" and is_whole_list and check and not visit.text("all_causes"):
        decided = review.approve_cause(visit.worker, targets, check)
    else:
        decided = _decide(visit, targets)
    if not (decided.skipped or decided.notes):
        return visit.redirect("review", **_kept(visit), did=action, n=decided.done)
    lines = [f"{plural(n, 'page')} refused: {reason}." for reason, n in decided.skipped.items()]
    lines += [f"{plural(n, 'page')} left alone: {reason}." for reason, n in decided.notes.items()]
    heading = f"{_DONE[action]} {decided.done:,} of {plural(len(targets), 'page')}"
    return visit.show("message.html", 409 if decided.skipped else 200, heading=heading, lines=lines)


def _decide(visit: Visit, targets: review.Targets) -> review.Reviewed:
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


def _next_url(visit: Visit, job_id: int, page_id: int, **query: object) -> str:
    """Link to the next page in review for these filters, starting over at the end, or the list."""
    with visit.worker.read() as tx:
        check, locale = _filters(visit, tx)
        first_after = partial(review.listing, tx, check, limit=1, locale=locale)
        waiting = first_after(job_id) or first_after(0)
    others = [f"review/{page['page_id']}" for page in waiting if page["page_id"] != page_id]
    return visit.url(others[0] if others else "review", check=check, locale=locale, **query)


def _notice(visit: Visit) -> str | None:
    done = _DONE.get(visit.text("did"))
    return done and f"{done} {plural(visit.number('n'), 'page')}."
