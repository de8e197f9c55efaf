"""Each thing about a site that needs a person, with its next step. The gravest come first."""

from collections.abc import Iterator
from typing import TypedDict

from seo_pipeline.config.project import SITE_FILE, Site, load_site
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.jobs import LEASED, Status, Wait
from seo_pipeline.ledger.catalog import plans
from seo_pipeline.ledger.control import controls
from seo_pipeline.ledger.control.controls import Cause, Mode
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history import runs
from seo_pipeline.ledger.outputs import audits, deploys, dirty
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.signals.state import Windows
from seo_pipeline.operations.formats import span
from seo_pipeline.operations.signals.freshness import last_sync
from seo_pipeline.operations.status.latest import Latest, Outcome, last_audit
from seo_pipeline.operations.status.metrics import Numbers
from seo_pipeline.operations.status.models import ModelStatus
from seo_pipeline.stages.deploy import deployer

IDLE_SECONDS = 120
"""Under `up`, sensors start due work well within this time."""

_FOR_OTHER_PAGES = (Wait.PARENT, Wait.REF, Wait.GROUP, Wait.CHILDREN)
_START = "Start `seo-pipeline up`, or do it once with `seo-pipeline run`"


class Need(TypedDict):
    kind: str
    what: str
    next_step: str
    """Commands in it stand between backticks."""
    screen: str | None
    """This is where the console deals with it, relative to the site's overview."""


class Facts(TypedDict):
    """The fields of a site's status that needs are read from."""

    mode: Mode
    latest: Latest
    numbers: Numbers
    waiting_for: dict[str, int]
    models: dict[str, ModelStatus]
    source_problems: list[str]
    jobs_of_a_newer_version: int
    files_not_written: list[str]
    undelivered_alerts: list[str]


def _need(kind: str, what: str, next_step: str, screen: str | None = None) -> Need:
    return {"kind": kind, "what": what, "next_step": next_step, "screen": screen}


def _pages(n: int, one: str, many: str) -> str:
    return f"1 page {one}" if n == 1 else f"{n:,} pages {many}"


def needs(tx: Transaction, facts: Facts) -> list[Need]:
    found = [
        *_of_plan(tx),
        *_of_control(tx, facts["mode"]),
        *_of_audit(tx, facts["latest"]["audit"]),
        *_of_destination(facts),
        *_of_models(facts),
        *_of_idleness(tx, facts),
        *_of_pages(tx, facts),
        *_of_search(tx),
    ]
    return [*_of_run(tx, facts["latest"]["run"], found), *found]


def doubts(tx: Transaction) -> list[Need]:
    """List the needs under which a page that the ledger calls live and up to date may not be."""
    return [*_of_plan(tx), *_of_audit(tx, last_audit(tx))]


def of_settings(site: Site) -> list[Need]:
    """No run starts on a file that does not load, so the ledger never hears of it."""
    try:
        load_site(site.directory)
    except InputError as error:
        step = "Mend the file. Until then the site goes by its last plan"
        return [_need("settings", f"{SITE_FILE} does not load: {error}", step)]
    return []


def of_unread_input(error: str, *, is_stranger: bool) -> Need:
    if is_stranger:
        step = "Do as it says, or go on with `seo-pipeline confirm`"
        return _need("decision", f"The last plan stopped: {error}", step, "plan")
    what = f"The last plan could not read the site's input, so no change reaches the site: {error}"
    return _need("input", what, "Mend it, then `seo-pipeline run`")


def _of_run(tx: Transaction, run: Outcome | None, others: list[Need]) -> Iterator[Need]:
    if run is None or run["result"] not in ("failed", "cut_short"):
        return
    # A rollback is no run, but may have finished the deploy that the run failed on.
    finished = (deploy.id for deploy in deploys.recent(tx, 2) if deploy.status == deploys.SUCCEEDED)
    if any(deploy_id in run["summary"] for deploy_id in finished):
        return
    # These say the same, with a better next step.
    if not any(need["kind"] in ("input", "decision", "deploy", "file") for need in others):
        verb = "failed" if run["result"] == "failed" else "was cut short"
        yield _need(
            "run", f"The last run {verb}: {run['summary']}", "`seo-pipeline run` carries on"
        )


def _of_plan(tx: Transaction) -> Iterator[Need]:
    site = tx.site
    if site.plan_error:
        yield of_unread_input(site.plan_error, is_stranger=bool(site.stranger))
    if held := plans.held(tx):
        what = f"A plan is held by the change guard: {'; '.join(held.summary.held_because)}"
        step = "`seo-pipeline plan` lists the pages, and `seo-pipeline confirm` releases them"
        yield _need("held_plan", what, step, "plan")
    if site.half_planned and not plans.is_being_made(tx):
        what = "A plan is half written, and no work starts until it is finished"
        yield _need("half_plan", what, "`seo-pipeline run` finishes it")
    if site.restored:
        what = "The ledger was restored, and has yet to read what the destination holds"
        yield _need("restored", what, "`seo-pipeline run` reads it")


def _of_control(tx: Transaction, mode: Mode) -> Iterator[Need]:
    control = controls.current(tx)
    if control is None or mode not in (Mode.PAUSED, Mode.DEPLOYS_PAUSED):
        return
    if control.cause != Cause.PERSON:
        what = f"The failure breaker paused the site: {control.reason}"
        yield _need("breaker", what, "Mend the cause, then `seo-pipeline resume`", "pause")
    elif control.hold_deploys:
        what = f"{control.by} resumed the site with its deploys held"
        yield _need("paused", what, "`seo-pipeline deploy` releases them")
    else:
        what = f"{control.by} paused {'the site' if mode == Mode.PAUSED else 'deploys'}"
        step = "`seo-pipeline resume` when it is safe"
        yield _need("paused", f"{what}: {control.reason}", step, "pause")


def _of_audit(tx: Transaction, audit: Outcome | None) -> Iterator[Need]:
    if audit and audit["result"] == "failed":
        what = f"The last audit could not read the destination: {audit['summary']}"
        yield _need("audit", what, "Mend it, then `seo-pipeline audit`")
    elif audit and audit["result"] == "findings" and (last := audits.last(tx)):
        what = f"The last audit found faults. {audit['summary']}"
        if last.detail["unresolved"]:
            step = "`seo-pipeline audit --repair` lists them and queues the fixes it can make"
            yield _need("audit", what, step)
        elif dirty.marked(tx, Dirty.SUSPECT, 1):
            yield _need("audit", what, "`seo-pipeline deploy` carries out the repairs")


def _of_destination(facts: Facts) -> Iterator[Need]:
    deploy, again = facts["latest"]["deploy"], "Mend it, then `seo-pipeline deploy`"
    if deploy and deploy["result"] == "failed":
        yield _need("deploy", f"The last deploy failed. {deploy['summary']}", again)
    elif deploy and deploy["result"] == "cut_short":
        what = f"The last deploy, of {deploy['summary']}, was cut short"
        yield _need("deploy", what, "`seo-pipeline deploy` carries on")
    for cause in facts["files_not_written"]:
        yield _need("file", f"The destination could not write {cause}", again)
    for cause in facts["undelivered_alerts"]:
        yield _need("alert", cause, "Mend the hook. `seo-pipeline run` tries it again")


def _of_models(facts: Facts) -> Iterator[Need]:
    for name, model in facts["models"].items():
        if model["stopped"]:
            step = "Mend it, then `seo-pipeline run`"
            if model["stopped_for_spend"]:
                step = f"Wait for the next day, or raise `max_spend_per_day` in {SITE_FILE}"
            waiting = facts["waiting_for"].get(Wait.MODEL)
            screen = "pages?status=pending" if waiting else None
            yield _need("model", f"The model {name} is stopped: {model['stopped']}", step, screen)


def _of_search(tx: Transaction) -> Iterator[Need]:
    sync, config = last_sync(tx), tx.site.config
    for source, error in sync["errors"].items() if sync else ():
        what = f"The last sync could not read search.{source}: {error}"
        yield _need("search", what, "Mend it, then `seo-pipeline search sync`", "search")
    # Someone who imported a file once, and has no rule, is owed no reminder.
    if not (config.search.has_sources or config.has_search_rules):
        return
    command = "sync" if config.search.console or config.search.source else "import FILE"
    if (windows := Windows.load(tx)).is_stale(tx.now):
        what = f"The search figures are stale: they ended on {windows.ending}"
        yield _need("search", what, f"`seo-pipeline search {command}` brings newer ones", "search")
    elif sync and sync["is_overdue"]:
        what = f"Search figures were last synced on {sync['at'][:10]}"
        yield _need("search", what, "`seo-pipeline search sync` brings newer ones", "search")


def _of_idleness(tx: Transaction, facts: Facts) -> Iterator[Need]:
    if facts["mode"] == Mode.PAUSED or tx.site.half_planned:
        return
    if runs.any_under_way(tx) or runs.is_up(tx):
        return
    depth, age = (
        facts["numbers"]["depth"],
        max(facts["numbers"]["oldest_eligible_seconds"].values()),
    )
    abandoned = sum(depth[status] for status in LEASED)
    if (
        queued := depth[Status.ELIGIBLE] - facts["jobs_of_a_newer_version"]
    ) > 0 and age > IDLE_SECONDS:
        what = f"{_pages(queued + abandoned, 'is', 'are')} queued, the oldest for {span(age)}"
        yield _need("idle", f"{what}, and nothing is running", _START)
    elif abandoned:
        what = f"{_pages(abandoned, 'was', 'were')} left in hand, and nothing is running"
        yield _need("idle", what, _START)
    elif (pages := deploys.waiting(tx).pages) and not deploys.unfinished(tx):
        due = deployer.due_at(tx)
        if due is not None and tx.now - due > IDLE_SECONDS and not deployer.waits_for(tx):
            what = f"{_pages(pages, 'is', 'are')} overdue for a deploy, and nothing is running"
            yield _need("idle", what, _START)


def _of_pages(tx: Transaction, facts: Facts) -> Iterator[Need]:
    depth, waits = facts["numbers"]["depth"], facts["waiting_for"]
    if problems := facts["source_problems"]:
        more = f" (and {len(problems) - 1:,} more)" * (len(problems) > 1)
        yield _need("rows", f"A row cannot be used: {problems[0]}{more}", "Mend the source")
    if n := facts["jobs_of_a_newer_version"]:
        what = f"{n:,} jobs are of a newer version and were left alone"
        yield _need("upgrade", what, "Upgrade seo-pipeline")
    verbs = {Status.FAILED: ("has failed", "have failed")}
    verbs[Status.DEAD_LETTERED] = "was given up", "were given up"
    for status, said in verbs.items():
        if depth[status]:
            step = f"`seo-pipeline jobs list --status {status}` says why"
            yield _need(status.value, _pages(depth[status], *said), step, f"pages?status={status}")
    pending = "`seo-pipeline jobs list --status pending` says which", "pages?status=pending"
    if n := waits.get(Wait.INPUT, 0):
        yield _need("cells", f"{_pages(n, 'lacks', 'lack')} a required cell or row", *pending)
    stuck = sum(waits.get(wait, 0) for wait in _FOR_OTHER_PAGES)
    unfinished = sum(depth.values()) - depth[Status.SUCCEEDED] - depth[Status.CANCELED]
    if stuck and stuck == unfinished and not runs.any_under_way(tx):
        what = f"{_pages(stuck, 'waits', 'wait')} for other pages that are not on their way"
        yield _need("stuck", what, *pending)
    if n := depth[Status.READY_FOR_REVIEW]:
        causes = facts["numbers"]["in_review_by_check"]
        why = ", ".join(f"{check.replace('_', ' ')}: {count:,}" for check, count in causes.items())
        what = f"{_pages(n, 'waits', 'wait')} for review" + f" ({why})" * bool(why)
        yield _need("review", what, "`seo-pipeline review list` shows them", "review")
