"""The base class of output formats, which is all that the publisher knows of them.

A renderer makes a page's outer layer, when the page is written. So a change to a layout, or to the
links around a page, rewrites files but makes no revision and moves no `lastmod`.
"""

import traceback
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, ClassVar, Self

from jinja2 import TemplateNotFound, TemplateSyntaxError

from seo_pipeline.config.lists import Children
from seo_pipeline.config.locales import Locale
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.images import image_url
from seo_pipeline.content.locales.dependence import locale_facts
from seo_pipeline.content.payload import naming
from seo_pipeline.content.renderers.alternates import Alternate
from seo_pipeline.content.renderers.children import in_order, listing
from seo_pipeline.content.renderers.labels import labels_of
from seo_pipeline.content.renderers.layout_reads import LayoutReads
from seo_pipeline.content.templates.sandbox import OpenRow, environment, site_variables
from seo_pipeline.content.templates.syntax import parse, reachable_templates
from seo_pipeline.content.templates.template_files import layout_templates
from seo_pipeline.content.urls import Address
from seo_pipeline.domain.content import Content, Identity, Link
from seo_pipeline.domain.errors import InputError, PageError

Surroundings = Mapping[str, Sequence[Link]]
"""This maps `breadcrumbs`, `children`, `related` and the like to the published pages they list."""
Moved = Mapping[str, str | None]
"""This maps a path that the content links to onto where it leads now, or None if it is gone."""
Files = list[tuple[str, bytes]]

ANY_PAGE = Identity()
LINKS_PER_PAGE = 100
"""A page shows so many of each kind of link, unless it sets `children.per_page`."""


def live_canonical(content: Content, moved: Moved) -> str | None:
    """Return the canonical that a page gives, where that is now. None if that page is not live."""
    return content.canonical and moved.get(content.canonical, content.canonical)


class Renderer(ABC):
    """Makes finished files from checked content. The same input always gives the same bytes."""

    omits: ClassVar[frozenset[str]] = frozenset()
    """This format does not show the relations with these names."""
    media_type: ClassVar[str | None] = None
    """This is the content type of its pages, whatever their paths end in."""
    has_stubs: ClassVar[bool] = True
    """Whether an old URL gets what `redirect` makes. If not, only the host's rules serve it."""

    def __init__(
        self,
        config: SiteConfig,
        files: Mapping[str, str],
        static: Collection[str] = (),
        locale: Locale | None = None,
    ) -> None:
        """`files` are the site's templates, and `static` names its static files."""
        self.locale = locale or config.default_locale
        self._in_locales: dict[str, Any] = {self.locale.language: self}
        self._environment = environment(files, html=True, locale=self.locale)
        self._site = site_variables(config, self.locale)
        self._labels = labels_of(config, self.locale, files)
        self._config = config
        self._files = files
        self._static = static
        self.address = Address(config.base_url)

    def __reduce__(self) -> tuple[object, ...]:
        """Compiled templates cannot be pickled."""
        return type(self), (self._config, self._files, self._static, self.locale)

    def in_locale(self, locale: Locale) -> Self:
        """Return the renderer of the same format for a locale's pages."""
        if locale.language not in self._in_locales:
            made = type(self)(self._config, self._files, self._static, locale)
            self._in_locales[locale.language] = made
        found: Self = self._in_locales[locale.language]
        return found

    def of_type(self, type_name: str) -> Self:
        return self.in_locale(self._config.locale_of(type_name))

    @cached_property
    def reads(self) -> LayoutReads:
        return LayoutReads(self._config, self._files)

    @cached_property
    @abstractmethod
    def fingerprint(self) -> str:
        """When this digest changes, every file is made again."""

    @abstractmethod
    def page(
        self,
        path: str,
        content: Content,
        around: Surroundings,
        moved: Moved,
        identity: Identity = ANY_PAGE,
    ) -> Files:
        """Make the page, then any further pages of its lists. Raises `PageError`."""

    def redirect(self, to: str) -> bytes:
        """Make what leads from an old URL to a path within the site, or to an outside URL."""
        raise NotImplementedError

    @cached_property
    def can_replace_alternates(self) -> bool:
        """Whether `with_alternates` gives what rendering a page again would."""
        return False

    def with_alternates(self, stored: bytes, versions: Sequence[Alternate]) -> bytes:
        raise NotImplementedError

    def place_of(self, path: str) -> str:
        """Return the path under which the destination keeps the page or stub at `path`."""
        return path

    def paths_at(self, place: str) -> list[str]:
        """Return the paths for which `place_of` gives this place."""
        return [place]

    def in_the_way_of(self, path: str) -> str | None:
        """Return the path that cannot be stored beside this one, as a file and a folder cannot."""
        return None

    def still_shows(self, stored: bytes, content: Content) -> bool:
        """Tell whether a page that was made with other links around it has this very content."""
        return False

    def key_in(self, stored: bytes) -> str | None:
        """Read the key of a page in a format that states it."""
        return None

    def lastmod_in(self, stored: bytes) -> float | None:
        """Read the date of a page in a format that has no sitemap to give it."""
        return None

    def home(self, children: Sequence[Link], alternates: Sequence[Link] = ()) -> Files:
        return []

    def not_found(self) -> Files:
        return []

    def assets(self) -> Files:
        """Make the files that every page needs, such as a stylesheet."""
        return []

    @contextmanager
    def _as_page_error(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # a template can raise anything
            raise PageError("layout", str(self._locate(error))) from error

    def _page_variable(self, path: str, content: Content, identity: Identity) -> dict[str, object]:
        """Return what a layout, or a template of children, sees as `page`."""
        return {
            **naming(self._config, self.locale, identity.type, identity.key),
            "url": path,
            "canonical": self.address.url_of(content.canonical or path),
            "label": content.label or content.title,
            "image": image_url(content.image),
            "row": OpenRow(identity.row or ()),
        }

    def _children(
        self, around: Surroundings, identity: Identity
    ) -> tuple[Sequence[Link], Children | None]:
        """Return the children that a page lists, in order, and its settings for them."""
        settings = self.reads.children_of(identity.type)
        links = around.get("children", ()) if settings else ()
        if settings and settings.order_by:
            links = in_order(links, settings.order_by, self.locale.language)
        return links, settings

    def _listing(
        self, template: str, links: Sequence[Link], page: Mapping[str, object], number: int = 1
    ) -> str:
        variables = {"page": page, "row": page["row"], "page_number": number}
        variables |= {"site": self._site, "labels": self._labels}
        return listing(self._environment, template, links, variables)

    @cached_property
    def _layout_texts(self) -> dict[str, str]:
        """The site's templates that are rendered as a page is written, and what they include."""
        return reachable_templates(self._files, layout_templates(self._config).values())

    def _of_locales(self, roots: Iterable[str]) -> list[object]:
        """Return what languages put into these templates' files, for a fingerprint."""
        trees = list(map(parse, reachable_templates(self._files, roots).values()))
        own = locale_facts(trees, self._files, self.locale)
        for locale in list(self._config.all_locales.values())[1:]:
            other = self.in_locale(locale)
            own += other._site, other._labels, locale_facts(trees, self._files, locale)
        return own

    def _locate(self, error: Exception) -> InputError:
        """Return the error with the innermost line of a user's template that led to it."""
        if isinstance(error, TemplateSyntaxError):
            return InputError(error.message or "bad syntax", error.name, error.lineno)
        cause = ", ".join([str(error) or type(error).__name__, *getattr(error, "__notes__", ())])
        if isinstance(error, TemplateNotFound):
            cause = f"there is no template {error.name!r}"
        for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
            if frame.f_code.co_filename in self._files:
                return InputError(cause, frame.f_code.co_filename, line)
        return InputError(cause, self._config.layout)
