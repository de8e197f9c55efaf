"""Output formats. A renderer turns checked content and its links into bytes."""

from seo_pipeline.content.renderers.base import Renderer
from seo_pipeline.content.renderers.exports import JsonRenderer, MarkdownRenderer
from seo_pipeline.content.renderers.html import HtmlRenderer
from seo_pipeline.content.renderers.posts import PostRenderer

RENDERERS: dict[str, type[Renderer]] = {
    "html": HtmlRenderer,
    "post": PostRenderer,
    "markdown": MarkdownRenderer,
    "json": JsonRenderer,
}
"""A destination's capabilities name the formats that it takes by these keys."""
