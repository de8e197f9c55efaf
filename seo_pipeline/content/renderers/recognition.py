"""Tells whether a stored page has some content, whatever layout and links are around it."""

import re
from html.parser import HTMLParser

from selectolax.lexbor import LexborHTMLParser, LexborNode

from seo_pipeline.content.renderers.head import json_ld_script
from seo_pipeline.content.urls import Address
from seo_pipeline.domain.content import Content


def main_text(page: LexborHTMLParser) -> str:
    return _squeezed(page.css_first("main") or page.body)


def shows(stored: bytes, content: Content, *, whole: bool) -> bool:
    """With `whole`, the page's main part may hold nothing but the content."""
    html = stored.decode(errors="replace")
    page = LexborHTMLParser(html)
    description = page.css_first("meta[name=description]")
    if description and description.attributes.get("content") != content.description:
        return False
    if "".join(content.title.split()) not in _squeezed(page.css_first("title")):
        return False
    if content.structured_data and json_ld_script(content.structured_data) not in html:
        return False
    text = _squeezed(LexborHTMLParser(content.body).body)
    return text == main_text(page) if whole else text in _squeezed(page.body)


def _squeezed(node: LexborNode | None) -> str:
    return "".join(node.text().split()) if node else ""


def outline(html: str, address: Address) -> list[object]:
    """Return what is equal for two pieces of HTML that differ only in spacing and inner links."""
    parser = _Outline(address)
    parser.feed(html)
    parser.close()
    return parser.parts


class _Outline(HTMLParser):
    """Collects the tags and words of HTML, apart from its links within the site."""

    def __init__(self, address: Address) -> None:
        super().__init__()
        self._address = address
        self.parts: list[object] = []
        self._text = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        href = dict(attrs).get("href") or ""
        is_inner = re.match("/(?!/)", href) or self._address.path_of(href)
        if tag != "a" or not is_inner:
            self._add((tag, dict(attrs)))

    def handle_endtag(self, tag: str) -> None:
        if tag != "a":
            self._add((tag, None))

    def handle_data(self, data: str) -> None:
        self._text += data

    def close(self) -> None:
        super().close()
        self._add(None)

    def _add(self, part: object) -> None:
        self.parts += [self._text.split(), part]
        self._text = ""
