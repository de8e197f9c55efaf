"""Markdown from a cell or a model, as HTML that is safe to publish."""

from collections.abc import Callable
from functools import cache

import nh3
from markupsafe import Markup


def markdown_html(text: str) -> Markup:
    """HTML in the text stays text, and only harmless URLs become links."""
    return Markup(nh3.clean(_renderer()(text), link_rel=None))


@cache
def _renderer() -> Callable[[str], str]:
    # Imported on first use, so that sites without Markdown start sooner.
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).render
