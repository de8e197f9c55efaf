"""Renders pages into files. It touches no database, so a pool or a preview can call it too."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content.renderers import RENDERERS
from seo_pipeline.content.renderers.base import Renderer
from seo_pipeline.destinations import capabilities_of
from seo_pipeline.domain.content import Identity
from seo_pipeline.domain.digests import digest_of
from seo_pipeline.domain.errors import PageError
from seo_pipeline.domain.files import LIST, PAGE, File
from seo_pipeline.domain.pages import LinkedPage


@lru_cache(maxsize=8)
def renderer_of(snapshot: Snapshot, output_format: str | None = None) -> Renderer:
    """Return the site's renderer for a format, by default the one that its destination takes."""
    kind = RENDERERS[output_format or capabilities_of(snapshot.config).formats[0]]
    return kind(snapshot.config, snapshot.files, snapshot.static)


def layout_version(snapshot: Snapshot) -> str:
    """Return a digest that changes when every page or site file may have to be written again."""
    config = snapshot.config
    return digest_of([renderer_of(snapshot).fingerprint, config.robots, config.sitemap])


class Rendered(NamedTuple):
    files: dict[int, list[File]]
    """Each page's id maps to its files in writing order: further list pages, then the page."""
    errors: dict[int, PageError]


def render_pages(renderer: Renderer, pages: Iterable[LinkedPage]) -> Rendered:
    rendered = Rendered({}, {})
    for page in pages:
        page_id, path = page.publication.page_id, page.publication.path
        try:
            own = page.publication
            identity = Identity(own.type, own.key, page.row, own.lastmod)
            content = page.content
            if own.noindex and not content.noindex:  # by a search rule, which makes no revision
                content = replace(content, noindex=True)
            render = renderer.of_type(own.type).page
            main, *lists = render(path, content, page.links, page.moved, identity)
        except PageError as error:
            rendered.errors[page_id] = error
        else:
            files = [File.of(*further, page_id, LIST, page.after) for further in reversed(lists)]
            rendered.files[page_id] = [*files, File.of(*main, page_id, PAGE, page.after)]
    return rendered
