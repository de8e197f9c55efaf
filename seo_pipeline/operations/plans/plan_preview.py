"""What a plan would do, for a person to read first."""

from dataclasses import asdict, replace
from typing import Any, TypedDict, cast

from seo_pipeline.config.project import Site
from seo_pipeline.content import urls
from seo_pipeline.domain.faults import Cause
from seo_pipeline.ledger.catalog import plans
from seo_pipeline.operations import faults
from seo_pipeline.operations.locales.locale_choice import code_of
from seo_pipeline.operations.locales.locale_status import with_messages
from seo_pipeline.operations.plans.estimate import Estimate, estimate
from seo_pipeline.operations.progress import runnable_by_stage
from seo_pipeline.operations.signals.verdicts import Verdict, verdicts
from seo_pipeline.operations.workspace import Workspace
from seo_pipeline.stages.plan import planner
from seo_pipeline.stages.plan.diff import Diff
from seo_pipeline.stages.plan.tally import fates


class PlanReport(TypedDict):
    sources: dict[str, str]
    added: int
    changed: int
    moved: int
    renamed: int
    redirected: int
    removed: int
    failed: int
    at_risk: dict[str, int]
    redirects: int
    problems: list[str]
    warnings: list[str]
    notices: list[str]
    held_because: list[str]
    locales: dict[str, plans.LocaleSummary]
    search: dict[str, int]
    """This counts the pages that each search rule acts on."""


class PlanPreview(PlanReport):
    causes: list[Cause]
    already_queued: int
    models: dict[str, Estimate]
    pages: dict[str, list[dict[str, Any]]]
    verdicts: list[Verdict]
    suffixed: int
    """This counts the pages whose URL has a suffix, as another page has the one they ask for."""


def describe_plan(summary: plans.Summary) -> PlanReport:
    fields = asdict(summary)
    return cast(PlanReport, {name: fields[name] for name in PlanReport.__annotations__})


def changes(plan: PlanReport) -> dict[str, int]:
    """Count pages by what the plan does to them."""
    return {name: cast(int, plan.get(name)) for name in plans.FATES}


def preview(workspace: Workspace, site: Site, limit: int) -> PlanPreview:
    """Count what a plan would do, and list at most `limit` pages of each kind."""
    diff = planner.preview(workspace.ledger, workspace.project, site)
    listed: dict[str, list[dict[str, Any]]] = {name: [] for name in plans.FATES}
    before = diff.known.config
    has_moved = before and before.base_url != site.config.base_url
    for fate, page in fates(diff):
        if len(listed[fate]) < limit:
            entry: dict[str, Any] = {"page": page.name, "path": page.path}
            if page.known and fate == "moved":
                entry["from"] = page.known.path
                if before and has_moved:
                    entry["from"] = urls.Address(before.base_url).absolute(page.known.path or "")
                    entry["url"] = urls.Address(site.config.base_url).absolute(page.path or "")
            if page.former_name:
                entry["was"] = page.former_name
            if errors := page.errors or page.blocked:
                entry["errors"] = errors
            listed[fate].append(entry)
    for gone in diff.removed:
        row = diff.redirecting.get(gone.id)
        if len(of_its_kind := listed["redirected" if row else "removed"]) < limit:
            to = {"to": row.redirect_to} if row else {}
            of_its_kind.append({"page": gone.name, "path": gone.path, **to})
    suffixed = [page for page in diff.pages if page.wanted_path and not page.errors]
    suffixed.sort(key=lambda page: page.known is not None and page.known.path == page.path)
    owners = {urls.identity(page.path): page.name for page in diff.pages if suffixed and page.path}
    listed["suffixed"] = [
        {"page": page.name, "path": page.path, "wanted": page.wanted_path, "taken_by": owner}
        for page in suffixed[:limit]
        for owner in [owners.get(urls.identity(page.wanted_path or ""))]
    ]
    if site.config.locales:
        listed["untranslated"] = _untranslated(diff, limit)
    queued = replace(workspace, sites=[site]).read_each(runnable_by_stage)
    return {
        **describe_plan(diff.summary),
        "locales": {**with_messages(diff.snapshot, diff.summary.locales)},
        "causes": faults.of_diff(diff),
        "already_queued": sum(queued.get(site.config.name, {}).values()),
        "models": estimate(workspace.ledger, diff),
        "pages": listed,
        "verdicts": verdicts(workspace.ledger, diff, limit),
        "suffixed": len(suffixed),
    }


def _untranslated(diff: Diff, limit: int) -> list[dict[str, Any]]:
    """List the first of each locale, so that one with many gaps hides no other's."""
    by_locale: dict[str, list[dict[str, Any]]] = {code: [] for code in diff.summary.locales}
    for page in diff.untranslated:
        code = code_of(diff.snapshot.config, page.type)
        if not page.redirect_to and len(by_locale[code]) < limit:
            by_locale[code].append({"page": page.name, "locale": code, "cause": page.untranslated})
    return [entry for entries in by_locale.values() for entry in entries]
