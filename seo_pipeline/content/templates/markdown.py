"""Markdown from a cell or a model, as HTML that is safe to publish."""

import re
from collections.abc import Callable
from functools import cache

import nh3
from markupsafe import Markup

from seo_pipeline.content.templates.limits import meter

_ALWAYS_QUICK = 2000
_H1 = re.compile(r"<(/?)h1(?: [^>]*)?>")
_OUTSIDE_LINK = re.compile(r'<a (href="(?:https?:)?//)', re.IGNORECASE)
_WHOLLY_FENCED = re.compile(r"```(?:markdown|md)\n(.*)\n```", re.DOTALL)
_ALIGNED = {"class": {f"has-text-align-{side}" for side in ("left", "center", "right")}}
_CJK = rb"[\xe3-\xed\xef][\x80-\xbf]{2}"
_CORRECTED = re.compile(rb"[*~]%b|%b[*~]|\| ?:-|-: ?\||:--|--:" % (_CJK, _CJK))


def is_corrected(cells: bytes) -> bool:
    """Tell whether release 0.1.0 may have made other HTML of this text, so that a plan shows it."""
    return _CORRECTED.search(cells) is not None


def markdown_html(text: str) -> Markup:
    """HTML in the text stays text, and only harmless URLs become links."""
    return Markup(_clean(_counted(text), nh3.ALLOWED_TAGS))


def sanitized_html(html: str) -> Markup:
    """A cell's own HTML, less scripts, styles and forms. It brings no second `<h1>`."""
    return Markup(_H1.sub(r"<\1h2>", _clean(html, nh3.ALLOWED_TAGS)))


def section_html(text: str) -> Markup:
    """A model's Markdown. It brings no second `<h1>`, no image, and vouches for no other site."""
    fenced = _WHOLLY_FENCED.fullmatch(text.strip())
    html = _H1.sub(r"<\1h2>", _renderer()(fenced[1] if fenced else text))
    clean = _clean(html, nh3.ALLOWED_TAGS - {"img"})
    return Markup(_OUTSIDE_LINK.sub(r'<a rel="nofollow" \1', clean))


def authored_html(text: str) -> str:
    """The site owner's own Markdown. HTML in it is kept, and nothing is sanitised."""
    return _counted(text, html=True)


def _counted(text: str, *, html: bool = False) -> str:
    if len(text) < _ALWAYS_QUICK:
        return _renderer(html=html)(text)
    render = _renderer(html=html, counts=True)
    return render(text) if meter.is_counting() else meter.within_limits("markdown", render, text)


def _clean(html: str, tags: set[str]) -> str:
    classes = {"th": _ALIGNED, "td": _ALIGNED}
    return nh3.clean(html, tags=tags, link_rel=None, tag_attribute_values=classes)


@cache
def _renderer(*, html: bool = False, counts: bool = False) -> Callable[[str], str]:
    # Imported on first use, so that sites without Markdown start sooner.
    from seo_pipeline.content.templates.markdown_parser import parser

    return parser(html=html, counts=counts).render
