"""Printing. Users' text is shown as text: never as markup, never as terminal controls."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import IntEnum
from typing import TypeVar

import orjson
import typer
from rich.console import Console
from rich.text import Text

from seo_pipeline.domain import faults
from seo_pipeline.domain.plain_text import escaped_json, plain, plain_lines
from seo_pipeline.domain.wording import plural
from seo_pipeline.operations.reports import Decided

T = TypeVar("T")

out = Console(soft_wrap=True)
err = Console(soft_wrap=True, stderr=True)

_CAUSES_SHOWN = 20


class Exit(IntEnum):
    DONE = 0
    FAILURES = 1
    BAD_INPUT = 2
    HELD = 3
    INTERRUPTED = 130


EXIT_MEANINGS = {
    Exit.DONE: "Done. Pages that wait are normal, and are reported.",
    Exit.FAILURES: (
        "A page, row, hook, model or write failed, or one site of several had bad input. "
        "The rest was done."
    ),
    Exit.BAD_INPUT: (
        "Bad usage, `site.yaml`, template or source, or not the project's ledger. "
        "Nothing was published."
    ),
    Exit.HELD: "The change guard holds a plan, or this ledger is not the destination's owner.",
    Exit.INTERRUPTED: "Ctrl-C. A `run` that had begun its work exits 1 instead.",
}


def say(text: object = "", style: str = "") -> None:
    """Print one line, whatever the text holds."""
    out.print(Text(plain(text), style))


def say_lines(text: str) -> None:
    """Print a text whose line ends are its own, such as a page's body."""
    out.print(Text(plain_lines(text)))


def complain(error: object) -> None:
    said = plain_lines(error) if isinstance(error, Exception) else plain(error)
    err.print(Text.assemble(("error: ", "bold red"), said))


def warn(text: object) -> None:
    err.print(Text.assemble(("warning: ", "bold yellow"), plain(text)))


def print_json(document: object) -> None:
    options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS
    sys.stdout.buffer.write(escaped_json(orjson.dumps(document, option=options)))
    sys.stdout.flush()


def stream_json(key: str, sites: Iterable[tuple[str, Iterable[object]]]) -> None:
    """Print `{"sites": {NAME: {KEY: [...]}}}` with an item on each line, holding none of them."""
    write = sys.stdout.buffer.write
    write(b'{"sites": {')
    for place, (name, items) in enumerate(sites):
        write(b'%s\n%s: {"%s": [' % (b"," * bool(place), orjson.dumps(name), key.encode()))
        for index, item in enumerate(items):
            write((b",\n" if index else b"\n") + escaped_json(orjson.dumps(item)))
        write(b"\n]}")
    write(b"\n}}\n")
    sys.stdout.flush()


def report(document: T, as_json: bool, show: Callable[[T], None]) -> None:
    (print_json if as_json else show)(document)


def report_sites(
    sites: Mapping[str, T], as_json: bool, show: Callable[[str, T], None], **more: object
) -> None:
    """Show each site's report. `more` are further keys of the JSON document."""
    if as_json:
        return print_json({"sites": sites, **more})
    for name, site in sites.items():
        show(name, site)


def report_decisions(sites: dict[str, Decided], as_json: bool, done: Callable[[int], str]) -> None:
    """Report a decision on many pages, and exit with an error if any was refused."""

    def show(name: str, decided: Decided) -> None:
        say(f"{name}: {done(decided.done)}")
        for reason, n in decided.skipped.items():
            complain(f"{n:,} refused: {reason}")

    report_sites(sites, as_json, show)
    if any(decided.skipped for decided in sites.values()):
        some_done = any(decided.done for decided in sites.values())
        raise typer.Exit(Exit.FAILURES if some_done else Exit.BAD_INPUT)


def show_notices(notices: Iterable[str]) -> None:
    for notice in notices:
        say(f"  notice: {notice}", "yellow")


def show_causes(causes: Sequence[faults.Cause]) -> None:
    for cause in causes[:_CAUSES_SHOWN]:
        first, *rest = faults.lines(cause)
        is_mild = cause["counts"].keys() <= {faults.WAITING, faults.IN_REVIEW}
        say(f"  {first}", "yellow" if is_mild else "red")
        for line in rest:
            say(f"      {line}")
    if (more := len(causes) - _CAUSES_SHOWN) > 0:
        say(f"  and {plural(more, 'other cause')}, which --json lists", "dim")


def show_findings(findings: list[dict[str, str]]) -> None:
    for finding in findings:
        style = "dim" if finding["severity"] == "note" else "yellow"
        say("    {check} ({severity}), {field}: {message}".format_map(finding), style)


def exit_on_errors(errors: Sequence[str], as_json: bool, failed: bool) -> None:
    """End a command that has not yet shown why some sites did not load."""
    for error in () if as_json else errors:
        complain(error)
    if errors or failed:
        raise typer.Exit(Exit.FAILURES)
