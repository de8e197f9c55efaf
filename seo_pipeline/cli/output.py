"""Printing. Users' text is shown as text: never as markup, never as terminal controls."""

import re
import sys
from collections.abc import Callable, Collection, Mapping
from enum import IntEnum
from typing import Any

import orjson
import typer
from rich.console import Console
from rich.text import Text

out = Console(soft_wrap=True)
err = Console(soft_wrap=True, stderr=True)

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Exit(IntEnum):
    DONE = 0
    FAILURES = 1
    BAD_INPUT = 2
    HELD = 3


def plain(text: object) -> str:
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


def say(text: object = "", style: str = "") -> None:
    out.print(Text(plain(text), style))


def complain(error: object) -> None:
    err.print(Text.assemble(("error: ", "bold red"), plain(error)))


def warn(text: object) -> None:
    err.print(Text.assemble(("warning: ", "bold yellow"), plain(text)))


def report(document: Mapping[str, Any], as_json: bool, show: Callable[[Any], None]) -> None:
    if as_json:
        options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS
        sys.stdout.buffer.write(orjson.dumps(document, option=options))
        sys.stdout.flush()
    else:
        show(document)


def exit_if_refused(decisions: Collection[Mapping[str, Any]]) -> None:
    """For a decision on many pages, given as each site's `done` and `skipped`."""
    if any(decided["skipped"] for decided in decisions):
        some_done = any(decided["done"] for decided in decisions)
        raise typer.Exit(Exit.FAILURES if some_done else Exit.BAD_INPUT)


def counted(counts: Mapping[str, int]) -> str:
    """`3 added, 1 ready for review`, less the zeros."""
    return ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in counts.items() if n)


def plural(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
