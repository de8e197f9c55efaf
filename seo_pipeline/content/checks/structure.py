"""What no page may go out without: a title, a description, one h1, and nothing left unfilled."""

import re
from collections.abc import Callable, Iterator

from seo_pipeline.content.checks.json_ld import json_ld_problems
from seo_pipeline.content.checks.placeholders import leftover_placeholders
from seo_pipeline.content.checks.words import shown_html
from seo_pipeline.domain.content import Content, Finding

_H1 = re.compile(r"<[hH]1(?=[\s>/])[^>]*>")
_EMPTY_H1_REST = re.compile(r"(?>(?:\s|&nbsp;|<(?!/h1|img|svg)[^>]*>)*)(?:</h1|\Z)", re.IGNORECASE)


def structure_findings(
    content: Content, cells: Callable[[], str] = lambda: "", shown: str | None = None
) -> list[Finding]:
    """`cells` gives the JSON text of the page's source data; it is called only when in doubt."""
    problems = _problems(content, cells, shown or shown_html(content.body))
    return [Finding(check, field, "fail", message) for check, field, message in problems]


def _problems(
    content: Content, cells: Callable[[], str], shown: str
) -> Iterator[tuple[str, str, str]]:
    for field, text in (("title", content.title), ("description", content.description)):
        if not text.strip():
            yield field, field, f"the {field} is empty"
    headings = list(_H1.finditer(shown))
    if len(headings) != 1:
        yield "h1", "body", f"the page has {len(headings)} <h1> headings and needs exactly one"
    elif _EMPTY_H1_REST.match(shown, headings[0].end()):
        yield "h1", "body", "the <h1> is empty"
    for field, placeholder in leftover_placeholders(content, shown, cells):
        yield "placeholder", field, f"{placeholder!r} was never filled in"
    for field, message in json_ld_problems(content):
        yield "structured_data", field, message
