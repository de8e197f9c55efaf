"""The command `search report`."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any

from rich.cells import cell_len
from typer import Option

from seo_pipeline.cli import options
from seo_pipeline.cli.output import exit_on_errors, report_sites, say
from seo_pipeline.domain.plain_text import plain
from seo_pipeline.domain.wording import plural
from seo_pipeline.operations.pages.readable_urls import readable_url
from seo_pipeline.operations.signals import words
from seo_pipeline.operations.signals.lists import PageList, UrlList
from seo_pipeline.operations.signals.report import Period, SearchReport, of_sites
from seo_pipeline.operations.signals.words import figure

_COLUMNS = ("live", "crawled", "indexed", "seen", "clicked", "incomplete", "clicks", "impressions")


def report(
    shared: options.Shared,
    page_type: options.PageType = "",
    locale: options.Locale = None,
    limit: int = Option(10, min=0, callback=options.capped, metavar="N", help="Rows of each list."),
) -> None:
    """Show what was crawled, indexed, seen and clicked, and pages to look at.

    It counts live pages by type, locale and partition. `indexed` is of those `inspected`. `seen`
    and `clicked` cover the latest 28 days. A page is `incomplete` if a capped, imported or unread
    day leaves it out, and the first three lists pass over it:

    - `falling`: under 70% of their clicks of the 28 days before, and at least 3 fewer.
    - `close_to_page_one`: at a position over 10, up to 20.
    - `never_seen`: indexable, with no impression in either period.
    - `kept_out`: kept `noindex` by a rule.
    - `unmatched`: URLs that lead to no page, and had traffic or gave a crawler 404. Each may need a
      redirect.
    - `other_hosts`: the same outside `base_url`. They count in no total.

    `--type` and `--locale` narrow everything but the two lists of URLs. With `--json`, each site
    has these keys, `crawled`, `by_type`, `by_locale`, `by_partition`, `period`, `period_before` and
    `last_sync`. What is not known is `null`, even a list's `total`.
    """
    with shared.open() as workspace:
        sites = of_sites(workspace, page_type, locale, limit)
        errors = shared.load_errors(workspace.project)
        not_run = [name for name in workspace.site_names if name not in sites]
    report_sites(sites, shared.json, partial(_show, limit=limit), errors=errors)
    for name in () if shared.json else not_run:
        say(f"{name}: not run yet, so it has no search figures", "bold")
        say(f"  First `seo-pipeline run`. {words.HOW_TO_GET_FIGURES}.")
    exit_on_errors(errors, shared.json, failed=False)


def _show(name: str, site: SearchReport, limit: int) -> None:
    say(f"{name}: {'search' if site['has_figures'] else 'no search figures yet'}", "bold")
    if sync := site["last_sync"]:
        say(f"  last sync: {sync['at'][:19]}", "yellow" if sync["is_overdue"] else "")
        for source, error in sync["errors"].items():
            say(f"  search.{source} failed: {error}", "red")
        if sync["resumes_at"]:
            say(f"  a quota is spent until {sync['resumes_at'][:19]}", "yellow")
    if not site["has_figures"]:
        return say(f"  {words.HOW_TO_GET_FIGURES}.")
    if site["is_stale"]:
        say("  these figures are stale, so no rule is judged on them", "yellow")
    _show_period("latest", site["period"])
    _show_period("before", site["period_before"])
    _show_funnels(site, limit)
    if site["period"]:
        _show_list("falling", site["falling"], "clicks_before", "clicks")
        _show_list("close_to_page_one", site["close_to_page_one"], "position", "impressions")
        _show_list("never_seen", site["never_seen"], "days_live", "indexed")
    if site["kept_out"]["total"]:
        note = "A rule keeps each noindex until its content changes, or `seo-pipeline release PAGE`"
        _show_list("kept_out", site["kept_out"], "impressions", note=note)
    _show_urls("URLs that match no page, and may need a redirect", site["unmatched"])
    if site["other_hosts"]["total"]:
        _show_urls("URLs outside this site, which count in no total", site["other_hosts"])


def _show_period(label: str, period: Period | None) -> None:
    if period is None:
        return say(f"  {label}: traffic is {words.UNKNOWN}")
    sources = " and ".join(words.SOURCES[name] for name in period["sources"])
    days = plural(period["days"], "day")
    say(f"  {label}: {period['first']} to {period['last']}, {days} from {sources}")
    say(f"    {words.traffic(period['clicks'], period['impressions'], period['position'])}")
    if n := period["partial_days"]:
        say(f"    {n} of its days may leave pages out, so the true totals may be higher", "dim")


def _show_funnels(site: SearchReport, limit: int) -> None:
    groups = {
        "by type": site["by_type"],
        "by locale": site["by_locale"] if len(site["by_locale"]) > 1 else {},
        "by partition": dict(islice(site["by_partition"].items(), limit)),
    }
    columns = [name for name in _COLUMNS if name != "incomplete" or site["incomplete"]]
    rows = [["", *columns], ["all pages", *_cells(site, columns)]]
    for heading, group in groups.items():
        rows += [[heading, *[""] * len(columns)]] * bool(group)
        rows += ([f"  {name}", *_cells(own, columns)] for name, own in group.items())
    say()
    _show_table(rows)
    _show_rest(len(site["by_partition"]) - limit, "smaller partitions")
    if site["inspected"]:
        say("  `indexed` is of the pages that were inspected.", "dim")
    if site["crawled"] is not None and not site["has_logs"]:
        say("  With no logs, a crawl is known only of the pages that were inspected.", "dim")
    if site["incomplete"] and site["seen"] is not None:
        say("  A day that is capped, imported or unread leaves out the `incomplete` pages.", "dim")
        say("  Their other days count above, but the lists below pass over them.", "dim")


def _cells(funnel: Mapping[str, Any], columns: Iterable[str]) -> Iterable[str]:
    of_inspected = f" of {funnel['inspected']:,}" * bool(funnel["inspected"])
    return (figure(funnel[name]) + of_inspected * (name == "indexed") for name in columns)


def _show_table(rows: Sequence[Sequence[str]], *, text_at: int = 0) -> None:
    """Align figures to the right. Rich would cut the cells to the terminal's width."""
    rows = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = [gap + cell for gap, cell in zip(gaps, row, strict=True)]
        cells[text_at] = row[text_at] + gaps[text_at]
        say("  ".join(["", *cells]).rstrip(), "dim" if row is rows[0] else "")


def _show_list(name: str, listed: PageList, *columns: str, note: str = "") -> None:
    say()
    say(f"  {_spaced(name)}: {figure(listed['total'])}", "bold")
    notes = words.WHY_UNKNOWN if listed["total"] is None else words.LISTS
    say(f"  {note or notes[name]}.", "dim")
    rows = []
    for page in listed["pages"]:
        own = page["search"]
        at = words.position(own["position"], own["impressions"])
        cells = (at if column == "position" else figure(own[column]) for column in columns)
        rows.append([*cells, f"{page['page']}  {readable_url(page['url'])}"])
    _show_rows([*columns, "page"], rows, listed["total"] or 0)


def _show_urls(heading: str, listed: UrlList) -> None:
    say()
    say(f"  {heading}: {listed['total']:,}", "bold")
    rows = []
    for own in listed["urls"]:
        url = readable_url(own["url"]) + f"  a crawler got {own['status']}" * bool(own["status"])
        amounts = own["clicks"], own["impressions"], own["impressions_before"]
        rows.append([*map(figure, amounts), url])
    _show_rows(["clicks", "impressions", "before", "URL"], rows, listed["total"])


def _show_rows(columns: Sequence[str], rows: Sequence[Sequence[str]], total: int) -> None:
    """The text comes last, so that a long URL pushes no figure out of line."""
    if rows:
        _show_table([list(map(_spaced, columns)), *rows], text_at=-1)
    _show_rest(total - len(rows), "more")


def _spaced(name: str) -> str:
    return name.replace("_", " ")


def _show_rest(n: int, what: str) -> None:
    if n > 0:
        say(f"    and {n:,} {what}; --limit shows them", "dim")
