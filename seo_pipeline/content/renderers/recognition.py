"""Tells whether a stored page has some content, whatever layout and links are around it."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from seo_pipeline.content.renderers.head import json_ld_script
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
