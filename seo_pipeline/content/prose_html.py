"""Well-formed HTML as Markdown. It is imported only for a reply that is HTML."""

import re
from typing import Any

from markdownify import ATX, MarkdownConverter
from selectolax.lexbor import LexborHTMLParser

_MARKUP = re.compile(r"`[^`\n]+`|<(?=[a-zA-Z/!?|])|&(?=#?\w{1,32};)")
_ESCAPED = {"<": "&lt;", "&": "&amp;"}
_YEAR_FIRST = re.compile(r"^(\s?\d{3,9})(?=[.)]\s)")
_RAISED = str.maketrans("0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻")
_COUNTS = {"start": "[0-9]{1,6}", "colspan": "[0-9]{1,2}"}
_PUNCTUATION = ".,:;!?"


def markdown_of(html: str) -> str:
    # Lexbor ends an open <li> or <p> as a browser does, and sets the head apart.
    document = LexborHTMLParser(html)
    for name, sound in _COUNTS.items():  # markdownify gives these to int() unchecked
        for node in document.css(f"[{name}]"):
            if not re.fullmatch(sound, node.attrs[name] or ""):
                del node.attrs[name]
    body = document.body
    converter = _Converter(heading_style=ATX, bullets="-", table_infer_header=True, strip=["img"])
    return converter.convert((body and body.html) or "")


class _Converter(MarkdownConverter):
    def escape(self, text: str, parent_tags: set[str]) -> str:
        """Keep text from turning into a tag or a list. Models mix in `**`, so that stays."""
        text = _MARKUP.sub(lambda mark: _ESCAPED.get(mark[0], mark[0]), text)
        if "table" in parent_tags:
            return text.replace("|", r"\|")
        return _YEAR_FIRST.sub(r"\1\\", text)

    def convert_b(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return text if "_noformat" in parent_tags else _emphasised(el, text, "**")

    def convert_i(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return text if "_noformat" in parent_tags else _emphasised(el, text, "*")

    convert_strong, convert_em = convert_b, convert_i

    def convert_sup(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return text.translate(_RAISED)  # or ten cubed would read as 103


def _emphasised(el: Any, text: str, mark: str) -> str:
    """Markdown ends no emphasis after a space, nor between punctuation and a letter."""
    inner = text.strip()
    if el.next_sibling and el.next_sibling.text[:1].isalnum() and not text[-1:].isspace():
        inner = inner.rstrip(_PUNCTUATION).rstrip()
    return text.replace(inner, f"{mark}{inner}{mark}", 1) if inner else text
