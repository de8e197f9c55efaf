"""`try`, which compares prompts on a few pages."""

import os
import textwrap
from pathlib import Path

import typer
from typer import Argument, Option

from seo_pipeline.cli import options
from seo_pipeline.cli.output import Exit, err, report, say, say_lines, show_findings
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.wording import plural
from seo_pipeline.operations import trial
from seo_pipeline.operations.formats import counted, money

_MOST_ROWS = 200


def try_prompts(
    shared: options.Shared,
    page_type: str = Argument(metavar="TYPE", help="A page type that has sections."),
    rows: int = Option(5, min=1, max=_MOST_ROWS, metavar="N", help="Pages to try."),
    locale: options.Locale = None,
    prompt: list[str] | None = Option(
        None,
        metavar="SECTION=FILE",
        help="A prompt to compare.",
    ),
    html: Path | None = Option(None, metavar="FILE", help="Write a side-by-side report."),
) -> None:
    """Write a few pages' sections, and show their findings and cost.

    It takes the emptiest row, the fullest, and others by a fixed lot, in the type's first locale
    unless `--locale` names another. Each `--prompt` adds a column beside the current prompts, with
    that one file changed. The checks are a run's, a judge included, except for twins and broken
    links.

    It publishes nothing, and works before the first run and during a pause. Its calls count against
    the budget. Its replies are stored, so a run does not buy them again. It exits 1 if a section
    could not be written.
    """
    candidates = [_candidate(assignment) for assignment in prompt or ()]
    if html and (html.is_dir() or not html.parent.is_dir()):
        raise InputError(f"--html: {html} must be a file in a folder that exists")
    with shared.open(create=True) as workspace:
        tried = trial.try_prompts(workspace, page_type, candidates, rows, _announce, locale)
    report(tried, shared.json, _show)
    if html:
        from seo_pipeline.console.trial_report import as_html

        try:
            html.write_text(as_html(tried), encoding="utf-8")
        except OSError as error:
            raise InputError(f"--html: cannot write {html}: {error.strerror}") from None
        if not shared.json:
            say(f"The report is in {html}")
    if any(page["errors"] for own in tried["prompts"] for page in own["pages"]):
        raise typer.Exit(Exit.FAILURES)


def _candidate(assignment: str) -> trial.Candidate:
    section, _, file = assignment.partition("=")
    if not (section and file):
        raise InputError("write --prompt as SECTION=FILE")
    return trial.Candidate(section.strip(), Path(os.path.expanduser(file.strip())))


def _announce(calls: int) -> None:
    err.print(f"Asking for {plural(calls, 'text')}", style="dim")


def _show(tried: trial.TrialReport) -> None:
    prompts = tried["prompts"]
    for pages in zip(*(own["pages"] for own in prompts), strict=True):
        say(pages[0]["page"], "bold")
        for own, page in zip(prompts, pages, strict=True):
            say(f"  {own['name']}: {page['outcome']}", "bold")
            _show_page(page, None if page is pages[0] else pages[0])
        say()
    for own in prompts:
        count, projected = len(own["pages"]), own["projected_cost"]
        read, written = own["input_tokens"] / count, own["output_tokens"] / count
        line = f"{own['name']}: {counted(own['outcomes'] | {'retried': own['retries']})}; "
        line += f"{read:,.0f} tokens in and {written:,.0f} out for a page"
        if tried["has_prices"] and projected is not None:
            line += (
                f"; {plural(tried['pages_of_type'], 'page')} would cost about {money(projected)}"
            )
        say(line)
    cost = f", which cost {money(tried['spent'])}" if tried["has_prices"] else ""
    say(f"{tried['site']}: made {plural(tried['calls'], 'call')}{cost}; nothing was published")


def _show_page(page: trial.TriedPage, current: trial.TriedPage | None) -> None:
    for name, section in page["sections"].items():
        if not (current and current["sections"][name]["key"] == section["key"]):
            for part in section["parts"]:
                say_lines(f"    {part['name']}: {textwrap.indent(part['text'], ' ' * 6).lstrip()}")
    show_findings(page["findings"])
    for field, cause in page["errors"].items():
        say(f"    {field}: {cause}", "red")
