"""Reading and confirming a held plan, and pausing and resuming a site."""

from dataclasses import replace

from starlette.responses import Response

from seo_pipeline.console.visit import Visit
from seo_pipeline.domain.errors import InputError, Superseded
from seo_pipeline.operations import pauses
from seo_pipeline.operations.plans import held_plan
from seo_pipeline.operations.status import needs
from seo_pipeline.operations.status.controls import control_report, decisions
from seo_pipeline.operations.workspace import Workspace

_LONGEST_REASON = 1000


def _this_site(visit: Visit) -> Workspace:
    return replace(visit.workspace, sites=[visit.worker.site], folderless=[])


def _reason(visit: Visit) -> str:
    if len(reason := " ".join(visit.text("reason").split())) > _LONGEST_REASON:
        raise InputError(f"A reason may have {_LONGEST_REASON:,} characters at most.")
    return reason


def _require_settings(visit: Visit) -> None:
    """The commands `confirm` and `resume` ask the same."""
    for need in needs.of_settings(visit.worker.site):
        raise InputError(need["what"])


def plan(visit: Visit, code: int = 200, refusal: str = "") -> Response:
    with visit.worker.read() as tx:
        shown = {"held": held_plan.describe(tx), "decisions": decisions(tx)}
    return visit.show("plan.html", code, refusal=refusal, **shown)


def confirm(visit: Visit) -> Response:
    workspace = _this_site(visit)
    try:
        _require_settings(visit)
        sites = held_plan.confirm(
            workspace, visit.reviewer, reason=_reason(visit), shown=visit.text("mark")
        )
    except Superseded as error:
        return plan(visit, 409, f"Nothing was released: {error}.")
    except InputError as error:
        return plan(visit, 400, f"Nothing was released: {error}")
    if not sites[visit.site_name]["released"]:
        return plan(visit, 409, "Nothing was released: the site's files changed after the hold.")
    return visit.redirect()


def pause_form(visit: Visit, code: int = 200, refusal: str = "") -> Response:
    with visit.worker.read() as tx:
        shown = {"control": control_report(tx), "decisions": decisions(tx)}
        mark = pauses.control_mark(tx, visit.site_name)
    return visit.show("pause.html", code, refusal=refusal, mark=mark, **shown)


def pause_or_resume(visit: Visit) -> Response:
    action = {"pause": _pause, "resume": _resume}.get(visit.text("action"))
    try:
        if action is None:
            raise InputError("The action must be pause or resume.")
        trouble = action(visit)
    except Superseded as error:
        return pause_form(visit, 409, f"Nothing was done: {error}.")
    except InputError as error:
        return pause_form(visit, 400, str(error))
    return pause_form(visit, 409, trouble) if trouble else visit.redirect()


def _pause(visit: Visit) -> str | None:
    if not (reason := _reason(visit)):
        raise InputError("A pause needs a reason.")
    report = pauses.pause(
        _this_site(visit),
        visit.reviewer,
        reason,
        whole_project=False,
        only_deploy=visit.text("only") == "deploy",
        shown=visit.text("mark"),
    )
    work = "; ".join(report["sites"][visit.site_name]["in_flight"])
    return f"The site is paused, but this is still in flight: {work}." if work else None


def _resume(visit: Visit) -> str | None:
    if not visit.text("mark"):
        raise InputError("The site was not paused when this screen was shown.")
    _require_settings(visit)
    report = pauses.resume(
        _this_site(visit),
        visit.reviewer,
        _reason(visit),
        whole_project=False,
        shown=visit.text("mark"),
    )
    problems = "; ".join(report["sites"][visit.site_name]["problems"])
    return f"The site was not resumed: {problems}" if problems else None
