"""`placeholder`: template syntax, `[TODO]` or "lorem ipsum" that reached a page unfilled.

What a cell holds is text, and never one of them. Nor is what stands in `<code>` or `<pre>`.
"""

import json
import re
from collections.abc import Callable, Iterator
from html import unescape

from seo_pipeline.content.checks.words import strings_in
from seo_pipeline.domain.content import Content

_PLACEHOLDER = re.compile(
    r"\{\{[^{}<>]{0,200}\}\}|\{%[^{}<>]{0,200}%\}|\$\{[\w.]{1,80}\}"
    r"|\{ ?(?:row|parent|refs|site|sections)\.[\w.]{1,80} ?\}\}?"
    r"|\[(?:TODO|PLACEHOLDER|(?i:insert) )[^\[\]<>]{0,80}\]|[Ll]orem [Ii]psum"
)
_CODE_SAMPLE = re.compile(r"<(code|pre)\b.*?</\1\s*>", re.DOTALL | re.IGNORECASE)
_NOT_LETTERS = re.compile(r"[^\w{$\[]|_")


def leftover_placeholders(
    content: Content, shown_html: str, cells: Callable[[], str]
) -> Iterator[tuple[str, str]]:
    """The first leftover in each field, as (field, placeholder)."""
    fields = {
        "title": content.title,
        "description": content.description,
        "body": shown_html,
        "structured_data": "\n".join(strings_in(content.structured_data)),
    }
    source: _Source | None = None
    for field, text in fields.items():
        if "{" not in text and "[" not in text and "orem " not in text:
            continue
        for match in _PLACEHOLDER.finditer(_CODE_SAMPLE.sub("", text) if field == "body" else text):
            placeholder = unescape(match[0]) if field == "body" else match[0]
            source = source or _Source(_cell_texts(cells()))
            if not source.gave(placeholder):
                yield field, placeholder
                break


class _Source:
    """A page's cells, read once, since one may hold thousands of what look like placeholders."""

    def __init__(self, cells: list[str]) -> None:
        self._skeletons = list(map(_skeleton, cells))
        self._known = {_skeleton(found) for cell in cells for found in _PLACEHOLDER.findall(cell)}
        self._left_open = {
            brace for cell in cells for brace in ("{{", "{%") if cell.rfind(brace) > cell.rfind("}")
        }

    def gave(self, placeholder: str) -> bool:
        # Filters change case, spaces and signs, and a cell may open what later text closes.
        skeleton = _skeleton(placeholder)
        if skeleton in self._known or placeholder[:2] in self._left_open:
            return True
        if is_found := any(skeleton in cell for cell in self._skeletons):
            self._known.add(skeleton)
        return is_found


def _skeleton(text: str) -> str:
    return _NOT_LETTERS.sub("", text.casefold())


def _cell_texts(cells: str) -> list[str]:
    try:
        return list(strings_in(json.loads(cells)))
    except ValueError:
        return [cells]
