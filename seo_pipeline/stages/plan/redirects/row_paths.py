"""The paths that rows declare as redirects."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from seo_pipeline.config.project import Site
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content import urls
from seo_pipeline.content.site_urls import SiteUrls
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.domain.errors import PageError
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.facts import row_context


def asked_path(config: SiteConfig, templates: PageTemplates, row: DesiredPage) -> str | None:
    """Return the URL of a row that has only ever been a redirect, if its pattern gives one."""
    with suppress(PageError):
        return templates.path(row_context(config, row))
    return None


def alias_path(config: SiteConfig, site_urls: SiteUrls, row: DesiredPage, alias: str) -> str:
    """Raises `ValueError` if the alias is no path of the site."""
    locale, path = config.locale_of(row.type), site_urls.path_of(alias)
    return path if locale.holds(path) else locale.path(path)


def declared_by(
    site: Site,
    templates: Mapping[str, PageTemplates],
    redirecting: Iterable[DesiredPage],
    pages: Iterable[DesiredPage],
) -> Iterator[str]:
    """Yield the paths that rows hold as lines. `Redirector` reports those that fail."""
    config, site_urls = site.config, SiteUrls(site.base_urls)

    def aliases_of(row: DesiredPage) -> Iterator[str]:
        with suppress(PageError):
            for alias in templates[row.type].aliases(row_context(config, row)):
                with suppress(ValueError):
                    yield alias_path(config, site_urls, row, alias)

    for row in redirecting:
        if asked := asked_path(config, templates[row.type], row):
            yield asked
        yield from aliases_of(row)
    # A row that stops redirecting needs its own URL, but still holds its other aliases.
    for page in pages:
        is_new = not page.known or page.known.removed
        if is_new and page.rows and config.types[page.type].aliases:
            asked = asked_path(config, templates[page.type], page) or "/"
            own = {urls.page_identity(path) for path in (asked, urls.respelled(asked))}
            yield from (path for path in aliases_of(page) if urls.page_identity(path) not in own)
