"""Counts what a diff would do, and finds the host's limits that it comes near."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress

from seo_pipeline.config.project import Site
from seo_pipeline.content import payload
from seo_pipeline.content.hosts import host_of
from seo_pipeline.content.site_paths import site_paths
from seo_pipeline.content.static_files import own_rules
from seo_pipeline.domain.errors import PageError
from seo_pipeline.domain.pages import split_type
from seo_pipeline.ledger.catalog.plans import LocaleSummary
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.outputs import publications
from seo_pipeline.ledger.signals.firings import NOINDEX, REFRESH
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.diff import Diff
from seo_pipeline.stages.plan.search_rules import PRIORITY

_MOST_UNTRANSLATED = 50
"""This many are named for each locale in the plan's record, which every report reads."""


def fates(diff: Diff) -> Iterator[tuple[str, DesiredPage]]:
    """Yield each page that the plan does something to, after the count that it belongs to."""
    known, changed = diff.known, set(diff.changed)
    all_move = diff.has_new_base_url
    for page in diff.pages if all_move or diff.former_names else diff.changed:
        if all_move and page.id in known.published and not page.errors:
            yield "moved", page
        elif page in changed or page.former_name:
            yield _fate(page), page


def _fate(page: DesiredPage) -> str:
    if page.errors:
        return "failed"
    if page.known is None or page.known.removed:
        return "added"
    if page.known.path not in (None, page.path):
        return "moved"
    return "renamed" if page.former_name else "changed"


def tally(ledger: Ledger, site: Site, diff: Diff) -> None:
    """Fill in the diff's summary."""
    summary, published = diff.summary, diff.known.published
    at_risk = dict.fromkeys(("changed", "moved", "removed", "noindex"), 0)
    for page in diff.removed:
        leads_on = page.id in diff.redirecting
        summary.redirected += leads_on
        summary.removed += not leads_on
        at_risk["noindex" if leads_on else "removed"] += page.id in published
    for name, desired in fates(diff):
        setattr(summary, name, getattr(summary, name) + 1)
        if name in at_risk and desired.id in published:
            at_risk[name] += 1
    at_risk["noindex"] += _leaving_search(ledger, diff)
    hidden, refreshed = diff.verdicts.pages(NOINDEX), diff.verdicts.pages(REFRESH)
    diff.leaving_search += hidden
    at_risk["noindex"] += len(hidden)
    at_risk["changed"] += len(refreshed)
    counts = {
        NOINDEX: len(hidden),
        REFRESH: len(refreshed),
        PRIORITY: len(diff.verdicts.priorities),
    }
    summary.search = {rule: count for rule, count in counts.items() if count}
    summary.at_risk = at_risk
    summary.redirects = len(diff.redirects.changed) + len(diff.redirects.dropped)
    if site.config.locales:
        summary.locales = _by_locale(diff)
    if site.config.host:
        summary.warnings += list(_host_warnings(site, diff))


def _by_locale(diff: Diff) -> dict[str, LocaleSummary]:
    config = diff.snapshot.config
    found: dict[str, LocaleSummary] = defaultdict(
        lambda: LocaleSummary(pages=0, fates={}, untranslated=0, causes={}, fallbacks={})
    )

    def of(type_name: str) -> LocaleSummary:
        return found[split_type(type_name)[1] or config.language]

    sizes = Counter(page.type for page in diff.pages)
    for name in config.types:
        of(name)["pages"] += sizes[name]
        fallbacks = of(name)["fallbacks"]
        for column, count in diff.fallbacks.get(name, {}).items():  # types may share a table
            fallbacks[column] = max(count, fallbacks.get(column, 0))
    done = Counter((page.type, fate) for fate, page in fates(diff))
    done.update(
        (p.type, "redirected" if p.id in diff.redirecting else "removed") for p in diff.removed
    )
    for (name, fate), count in done.items():
        of(name)["fates"][fate] = of(name)["fates"].get(fate, 0) + count
    for page in (page for page in diff.untranslated if not page.redirect_to):
        own = of(page.type)
        own["untranslated"] += 1
        if len(own["causes"]) < _MOST_UNTRANSLATED:
            own["causes"][page.name] = page.untranslated or ""
    return dict(found)


def _leaving_search(ledger: Ledger, diff: Diff) -> int:
    config, known = diff.snapshot.config, diff.known
    was_hidden = known.config.noindex if known.config else False
    if known.target_id is None or was_hidden:
        return 0
    adopted = [page for page in diff.changed if page.adopted and page.adopted.in_search]
    if config.noindex:
        return len(known.published - {page.id for page in diff.removed}) + len(adopted)
    ruled = {name for name, own in config.types.items() if own.noindex or own.canonical}
    usable = [p for p in diff.changed if p.type in ruled and not (p.errors or p.blocked)]
    if not usable:
        return 0
    with ledger.read() as tx:
        in_search = publications.in_search(tx, known.target_id, [p.id for p in usable if p.id])
    at_stake = {*adopted, *(page for page in usable if page.id in in_search)}
    diff.leaving_search = []
    for page in at_stake.intersection(usable):
        context = payload.decode(diff.facts.payload_of(page), config, page.type)
        with suppress(PageError):  # it will fail when it is drafted, and stay as it is
            if diff.templates[page.type].leaves_search(context, page.path or ""):
                diff.leaving_search.append(page)
    return len(diff.leaving_search)


def _host_warnings(site: Site, diff: Diff) -> Iterator[str]:
    moving = (page.known for page in diff.changed if page.known and page.known.path != page.path)
    whole, compared = diff.known.whole, diff.known.by_id
    old_paths = {path for path, n in whole.written if not whole.by_id[n].removed}
    old_paths.update(page.path for page in moving if page.path and page.id in diff.known.published)
    paths = {page.path for page in diff.pages if page.path} | site_paths(diff.snapshot) | old_paths
    others = (page for n, page in whole.by_id.items() if n not in compared and not page.removed)
    paths.update(page.path for page in others if page.path)
    read = own_rules(site.config, site.directory, diff.snapshot.static)
    own = {name: text or "" for name, text in read.items()}
    return host_of(site.config).warnings(diff.redirects.total + len(old_paths), paths, own)
