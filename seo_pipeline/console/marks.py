"""Marks the words that checks doubt, in a page or a piece of text."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate

from markupsafe import Markup, escape
from selectolax.lexbor import LexborHTMLParser, LexborNode

from seo_pipeline.content.checks.quotes import words_at_fault
from seo_pipeline.content.templates.markdown import section_html
from seo_pipeline.domain.edits import SECTION

# These stand for a mark's tags until the page is written out. They are for private use.
_OPEN, _CLOSE = "\ue000", "\ue001"
_MARK = "<mark>"
_NOT_TEXT = ("script", "style", "textarea", "title", "option")


def doubted(findings: Iterable[Mapping[str, str]]) -> list[str]:
    """Return the words at fault as a reader sees them, and as a `text` field has them."""
    own = (finding["message"] for finding in findings if finding["field"].startswith(SECTION))
    quotes = [words for message in own for words in words_at_fault(message)]
    return [form for words in quotes for form in (section_html(words).striptags(), words) if form]


def marked_text(text: str, phrases: Sequence[str]) -> Markup:
    return marked_html(escape(text), phrases)


def marked_html(html: str, phrases: Sequence[str]) -> Markup:
    """`html` is a fragment that is safe to show."""
    page = LexborHTMLParser(f"<body>{_cleared(html)}")
    assert page.body
    _mark(page.body, phrases)
    return Markup(_with_tags(page.body.inner_html or ""))


def marked_page(html: str, phrases: Sequence[str]) -> str:
    """Also send its links to a new tab, so that the frame goes on showing this page."""
    page = LexborHTMLParser(_cleared(html))
    for link in page.css("a[href], area[href]"):
        link.attrs["target"] = "_blank"
    if content := page.css_first("main") or page.body:
        _mark(content, phrases)
    return _with_tags(page.html or "")


def _mark(root: LexborNode, phrases: Sequence[str]) -> None:
    """A phrase may run through several elements, so each text gets its own share of the mark."""
    nodes = [node for node in root.traverse(include_text=True) if _is_shown_text(node)]
    texts = [node.text_content or "" for node in nodes]
    spans = list(_spans("".join(texts), phrases, set(accumulate(map(len, texts)))))
    for node, text, start in zip(
        nodes, texts, accumulate(map(len, texts), initial=0), strict=False
    ):
        own = [
            (max(a - start, 0), b - start) for a, b in spans if a < start + len(text) and b > start
        ]
        if own and text.strip():
            for a, b in reversed(own):
                text = f"{text[:a]}{_OPEN}{text[a:b]}{_CLOSE}{text[b:]}"
            node.replace_with(text)


def _is_shown_text(node: LexborNode) -> bool:
    return node.tag == "-text" and node.parent is not None and node.parent.tag not in _NOT_TEXT


def _spans(text: str, phrases: Sequence[str], seams: set[int]) -> Iterator[tuple[int, int]]:
    """Find whole words alone. A word also ends at one of the `seams` between elements."""

    def is_edge(at: int) -> bool:
        return at in seams or not re.fullmatch(
            r"(?a)\d\d|[A-Za-z]{2}", text[max(at - 1, 0) : at + 1]
        )

    longest_first = sorted(filter(str.split, set(phrases)), key=len, reverse=True)
    patterns = (r"\s+".join(map(re.escape, phrase.split())) for phrase in longest_first)
    if pattern := "|".join(patterns).replace("'", "['’]"):
        yield from (m.span() for m in re.finditer(pattern, text) if all(map(is_edge, m.span())))


def _cleared(html: str) -> str:
    return str(html).replace(_OPEN, "").replace(_CLOSE, "")


def _with_tags(html: str) -> str:
    return html.replace(_OPEN, _MARK).replace(_CLOSE, "</mark>")
