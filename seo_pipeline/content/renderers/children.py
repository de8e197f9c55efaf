"""A page's children, in the order that its type asks for and through its template."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from posixpath import normpath

from jinja2 import Environment

from seo_pipeline.config.lists import Children
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.ordering import key_order, ordered
from seo_pipeline.content.renderers.layout import Anchor
from seo_pipeline.content.templates.limits.meter import OverLimit
from seo_pipeline.content.templates.safe_links import without_script_urls
from seo_pipeline.content.urls import AT_ROOT
from seo_pipeline.domain.content import Link
from seo_pipeline.domain.plain_text import without_controls
from seo_pipeline.domain.wording import listed


def navigation_settings(config: SiteConfig) -> dict[str, object]:
    """Return what page types set of their children and related links, for a fingerprint."""
    return {
        name: [own.children and own.children.model_dump(), bool(own.related)]
        for name, own in config.declared_types.items()
        if own.related or own.children != Children()
    }


def in_order(links: Sequence[Link], order_by: Sequence[str], language: str) -> Sequence[Link]:
    by_key = key_order(language)
    ties_settled = sorted(links, key=lambda link: (by_key(link.key), link.type))
    return ordered(ties_settled, order_by, lambda link: link.row or {}, language)


def listing(
    jinja: Environment, template: str, links: Sequence[Link], variables: Mapping[str, object]
) -> str:
    """Render one page of children. As in content, its links are paths within the site."""
    children = [Anchor.of(AT_ROOT.href(link.path), link) for link in links]
    render = partial(jinja.get_template(normpath(template)).render, variables)
    try:
        html = render(children=children)
    except Exception as error:  # a template can raise anything
        if isinstance(error, OverLimit) and error.was_slow:
            raise  # finding the child would take as long again for each
        at_fault = [child.url for child in children if _fails_alike(render, [child], error)]
        if at_fault and not _fails_alike(render, [], error):
            error.add_note(f"for {listed(at_fault)}")
        raise
    return without_controls(f"\n{without_script_urls(html).strip()}".encode()).decode()


def _fails_alike(render: Callable[..., str], children: list[Anchor], error: Exception) -> bool:
    try:
        render(children=children)
    except Exception as other:
        return repr(other) == repr(error)
    return False
