"""The command `status`, and the parts of it that `run` and `plan` also show."""

from collections.abc import Mapping
from itertools import islice

from seo_pipeline.cli import options
from seo_pipeline.cli.last_plan import open_despite_errors
from seo_pipeline.cli.output import report_sites, say, show_causes, show_notices
from seo_pipeline.domain.wording import plural
from seo_pipeline.operations.formats import counted, money, span
from seo_pipeline.operations.status.metrics import Numbers
from seo_pipeline.operations.status.needs import Need
from seo_pipeline.operations.status.report import (
    ExplainedStatus,
    SiteStatus,
    UnplannedStatus,
    explained_project,
)

_DAYS_SHOWN = 5
_UNTRANSLATED_SHOWN = 3
_MILD = ("review", "paused", "search")


def status(shared: options.Shared) -> None:
    """Show each site's mode, counts and bottleneck, and what needs a person.

    It exits 0 whatever it finds, and works while `site.yaml` is broken. With `--json`, each site
    has at least:

    - `mode`.
    - `published`: the pages made from rows that are confirmed at the destination.
    - `jobs`: each page's latest job, counted by status.
    - `waiting_for`: pending jobs, counted by what they wait for.
    - `bottleneck`: where most pages wait: `draft`, `validate`, `publish`, `review`, `deploy`,
      `model`, `daily_limit`, `retry` or `null`.
    - `latest`: the last `plan`, `run`, `audit` and `deploy`. Each is `null`, or has `at`,
      `summary`, `run_id` and a `result`: `succeeded`, `failed`, `held`, `stopped`, `running`,
      `cut_short` or `findings`. Pages that fail do not fail a run.
    - `needs`: for each thing that needs a person, `kind`, `what`, `next_step`, and the console's
      `screen` if it has one.
    - `needs_decision`: why the last run stopped at the destination, if it did.
    - `published_by_day`: `day`, `published` and `change`, for up to 30 days.
    - `decisions`: the last pauses, resumes and confirmed plans, with `at`, `action`, `by` and
      `reason`.
    - `warnings`: the host's limits that the site is near.
    - `notices` and `causes`, as in `plan`. Causes cover the first 5,000 jobs of each status.
    - `locales`, as in `plan` but without `fates`. Each adds `published`, `waiting`, `in_review`,
      `failed`, and `dropped` once it has left `site.yaml`. `missing_messages` is `null` if the file
      cannot be read.
    - `numbers`: the metrics. They are `published`, `depth`, `oldest_eligible_seconds`,
      `reservation_latency`, `expired_leases`, `retries_by_class`, `failures_by_class`,
      `time_in_state`, `page_types`, `findings_by_check`, `in_review_by_check`, `throttling`,
      `database_write`, `database_lock_wait`, `awaiting_deploy`, `oldest_undeployed_seconds`,
      `deploy_lag` and `draft_to_live`. A timing has `count`, `seconds` and `mean_seconds`.

    The `kind` of a need is one of:

    - `settings`, `input`: `site.yaml` does not load, or the last plan could not read a source or
      template.
    - `run`: the last run failed, or its process died.
    - `decision`, `held_plan`: planning stopped at the destination, or the change guard holds a
      plan.
    - `half_plan`, `restored`: a plan was cut short, or the ledger was restored.
    - `paused`, `breaker`: a person or the breaker paused the site or its deploys.
    - `audit`: the last audit failed or has findings.
    - `deploy`, `file`, `alert`: a deploy or its announcement, a write or an alert failed.
    - `model`: a model is stopped, by a fault or by its cap.
    - `idle`: work has been due for two minutes, or was left in hand, and nothing is running.
    - `rows`, `cells`: a row cannot be used, or a page lacks a required cell or row.
    - `failed`, `dead_lettered`, `review`: pages are in that status.
    - `stuck`: all that is left waits for other pages, such as a rejected parent.
    - `search`: the last sync could not read a source, or the figures or the last sync are over 14
      days old.
    - `upgrade`: jobs were queued by a newer version.
    """
    with open_despite_errors(shared) as workspace:
        report_sites(
            explained_project(workspace), shared.json, _show_status, errors=workspace.load_errors()
        )


def _show_status(name: str, site: ExplainedStatus | UnplannedStatus) -> None:
    if site["planned"] is False:
        say(f"{name}: not run yet", "bold")
    else:
        _show_counts(name, site)
        _show_locales(site, with_untranslated=True)
        _show_numbers(site["numbers"])
        _show_latest(site)
        show_notices(site["notices"])
        _show_warnings_and_causes(site)
    _show_needs(site["needs"])
    if site["planned"] and not site["needs"]:
        say("  nothing needs a person", "green")


def show_site(name: str, site: ExplainedStatus) -> None:
    """Show where a run has left a site."""
    _show_counts(name, site)
    _show_locales(site, with_untranslated=False)
    if deploy := site["last_deploy"]:
        say(f"  last deploy: {deploy['id']} {deploy['status']}, begun {deploy['started_at']}")
    _show_warnings_and_causes(site)
    _show_needs(site["needs"])


def _show_counts(name: str, site: SiteStatus) -> None:
    mode = site["mode"].replace("_", " ")
    say(f"{name}: {mode}, {plural(site['published'], 'page')} published", "bold")
    _show_pause_and_backpressure(site)
    say(f"  jobs: {counted(site['jobs']) or 'none'}")
    if site["waiting_for"]:
        say(f"  pending, by what they wait for: {counted(site['waiting_for'])}")
    if site["bottleneck"]:
        say(f"  bottleneck: {site['bottleneck'].replace('_', ' ')}")
    if site["awaiting_deploy"]:
        say(f"  awaiting a deploy: {plural(site['awaiting_deploy'], 'page')}")
    for model, spent in site["models"].items():
        tokens, cap = spent["input_tokens"] + spent["output_tokens"], spent["max_spend_per_day"]
        allowed = "" if cap is None else f", of {money(cap)} a day"
        say(
            f"  model {model}: {plural(spent['calls'], 'call')}, "
            f"{spent['throttled']:,} throttled, {tokens:,} tokens, cost {spent['cost']:.4f} "
            f"({spent['spent_today']:.4f} today{allowed})"
        )


def _show_locales(site: SiteStatus, *, with_untranslated: bool) -> None:
    for code, own in site["locales"].items():
        jobs = {"waiting": own["waiting"], "in review": own["in_review"], "failed": own["failed"]}
        rest = counted({**jobs, "untranslated": own["untranslated"]})
        published = f"{own['published']:,} of {plural(own['pages'], 'page')} published"
        if own["dropped"]:
            published = f"no longer in site.yaml; {own['published']:,} still published"
        say(f"  locale {code}: {published}{rest and ', '}{rest}")
        if with_untranslated:
            first = dict(islice(own["causes"].items(), _UNTRANSLATED_SHOWN))
            show_untranslated(first, own["untranslated"], own["fallbacks"])
            show_missing_messages(code, own["missing_messages"])


def show_untranslated(
    causes: Mapping[str, str], untranslated: int, fallbacks: Mapping[str, int]
) -> None:
    """Show what a locale lacks: some of its untranslated pages, and the cells that fall back."""
    for page, cause in causes.items():
        say(f"    untranslated {page}  {cause}", "yellow")
    if causes and untranslated > len(causes):
        more = (
            f"and {untranslated - len(causes):,} more; `seo-pipeline plan --limit {untranslated}`"
        )
        say(f"    untranslated {more} lists them", "dim")
    if fallbacks:
        cells = ", ".join(f"{count:,} of {column}" for column, count in fallbacks.items())
        say(f"    empty cells that show in the default language: {cells}")


def show_missing_messages(code: str, count: int | None) -> None:
    if count is None:
        say(f"    locales/{code}.po cannot be read; `seo-pipeline plan` says why", "yellow")
    elif count:
        lacks = f"locales/{code}.po lacks {plural(count, 'message')} of the templates"
        say(f"    {lacks}; run `seo-pipeline locales extract`, then translate there", "yellow")


def _show_latest(site: SiteStatus) -> None:
    latest = site["latest"]
    for name in ("plan", "run", "audit", "deploy"):
        if last := latest[name]:
            said = ": ".join(filter(None, [last["result"].replace("_", " "), last["summary"]]))
            style = "" if last["result"] in ("succeeded", "running") else "yellow"
            say(f"  last {name}, {last['at'][:19]}: {said}", style)
        else:
            say(f"  last {name}: none on record")
    changed = [day for day in site["published_by_day"] if day["change"]][-_DAYS_SHOWN:]
    if changed:
        say("  published: " + ", ".join(f"{day['change']:+,} on {day['day']}" for day in changed))
    for decision in site["decisions"][:1]:
        why = f": {decision['reason']}" if decision["reason"] else ""
        say(f"  last decision, {decision['at'][:19]}: {decision['by']} {decision['action']}{why}")


def _show_needs(needs: list[Need]) -> None:
    if needs:
        say("  needs a person:", "bold")
    for need in needs:
        what = "Some rows cannot be used, as above" if need["kind"] == "rows" else need["what"]
        say(f"  - {what}", "yellow" if need["kind"] in _MILD else "red")
        say(f"    {need['next_step']}.")


def _show_warnings_and_causes(site: ExplainedStatus) -> None:
    for warning in site["warnings"]:
        say(f"  warning: {warning}", "yellow")
    show_causes(site["causes"])


def _show_numbers(numbers: Numbers) -> None:
    times = {
        "oldest eligible job": max(numbers["oldest_eligible_seconds"].values()),
        "mean draft to live": numbers["draft_to_live"]["mean_seconds"],
        "mean deploy lag": numbers["deploy_lag"]["mean_seconds"],
    }
    lines = {
        "times": ", ".join(f"{name} {span(seconds)}" for name, seconds in times.items() if seconds),
        "in review": counted(numbers["in_review_by_check"]),
        "retries": counted(numbers["retries_by_class"]),
        "expired leases": numbers["expired_leases"],
    }
    for name, text in lines.items():
        if text:
            say(f"  {name}: {text}")


def _show_pause_and_backpressure(site: SiteStatus) -> None:
    backpressure = site["backpressure"]
    if control := site["control"]:
        reason = control["reason"] or "resumed"
        say(f"  by {control['by']} at {control['at'][:19]}: {reason}", "yellow")
        if control["canary"]:
            say(f"  {control['canary_note']}", "yellow")
        elif control["deploys_held"]:
            say("  deploys are held until `seo-pipeline deploy`", "yellow")
    if backpressure["speed"] < 1:
        why = backpressure["strain"] or "ramping up"
        say(f"  at {backpressure['speed']:.0%} of full speed: {why}", "yellow")
    for stage, reason in backpressure["backed_up"].items():
        say(f"  {stage} is slowed: {reason}", "yellow")
