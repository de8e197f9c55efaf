"""A page's versions in the site's languages, as its layout and its head show them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from markupsafe import Markup

from seo_pipeline.config.home import HOME_TYPE
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.locales.languages import direction, language_name
from seo_pipeline.content.urls import Address
from seo_pipeline.domain.content import Link

X_DEFAULT = "x-default"


class Alternate(NamedTuple):
    locale: str
    url: str
    """This is absolute, as hreflang needs it."""
    href: str
    language_name: str
    direction: str
    is_default: bool

    @property
    def hreflang(self) -> str:
        return self.locale


def alternates_of(
    config: SiteConfig,
    links: Sequence[Link],
    address: Address,
    href: Callable[[str], str] | None = None,
) -> list[Alternate]:
    """List the versions in the order of the site's locales. One alone is no choice, so is none."""
    paths = {config.locale_of(link.type): link.path for link in links} if links[1:] else {}
    return [
        Alternate(
            code,
            address.absolute(paths[locale]),
            (href or address.href)(paths[locale]),
            language_name(code),
            direction(code),
            locale.is_default,
        )
        for code, locale in config.all_locales.items()
        if locale in paths
    ]


def hreflang_pairs(versions: Sequence[Alternate]) -> list[tuple[str, str]]:
    """Without the default language's version there is no `x-default`: no other page is this one."""
    named = [(version.locale, version.url) for version in versions]
    return named + [(X_DEFAULT, version.url) for version in versions if version.is_default]


def hreflang_tags(versions: Sequence[Alternate]) -> Markup:
    """Codes are checked and URLs are percent-encoded, so neither needs escaping."""
    pairs = hreflang_pairs(versions)
    tags = (f'<link rel="alternate" hreflang="{code}" href="{url}">' for code, url in pairs)
    return Markup("\n".join(tags))


def home_links(config: SiteConfig) -> list[Link]:
    """A home page with lists is made by a job, and what stands in for it names no other."""
    homes = () if config.home and config.home.lists else config.home_paths.items()
    return [Link(path, "", type=locale.type_of(HOME_TYPE)) for path, locale in homes]
