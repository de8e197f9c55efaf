"""The base class of output formats, which is all that the publisher knows of them."""

import traceback
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import ClassVar

from jinja2 import TemplateNotFound, TemplateSyntaxError

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.images import image_url
from seo_pipeline.content.payload import plain_key
from seo_pipeline.content.renderers.layout_reads import LayoutReads
from seo_pipeline.content.templates.loop_limit import LoopLimit
from seo_pipeline.content.templates.sandbox import OpenRow
from seo_pipeline.content.urls import Address
from seo_pipeline.domain.content import Content, Identity, Link
from seo_pipeline.domain.errors import InputError, PageError

Surroundings = Mapping[str, Sequence[Link]]
"""This maps `breadcrumbs`, `children`, `related` and the like to the published pages they list."""
Moved = Mapping[str, str | None]
"""This maps a path that the content links to onto where it leads now, or None if it is gone."""
Files = list[tuple[str, bytes]]

ANY_PAGE = Identity()


class Renderer(ABC):
    """Makes finished files from checked content. The same input always gives the same bytes."""

    omits: ClassVar[frozenset[str]] = frozenset()
    """This format does not show the relations with these names."""
    media_type: ClassVar[str | None] = None
    """This is the content type of its pages, whatever their paths end in."""
    has_stubs: ClassVar[bool] = True
    """Whether an old URL gets what `redirect` makes. If not, only the host's rules serve it."""

    def __init__(
        self, config: SiteConfig, files: Mapping[str, str], static: Collection[str] = ()
    ) -> None:
        """`files` are the site's templates, and `static` names its static files."""
        self._config = config
        self._files = files
        self._static = static
        self.address = Address(config.base_url)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (
            self._config,
            self._files,
            self._static,
        )  # compiled templates cannot be pickled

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

    def lastmod_in(self, stored: bytes) -> float | None:
        """Read the date of a page in a format that has no sitemap to give it."""
        return None

    def home(self, children: Sequence[Link]) -> Files:
        return []

    def not_found(self) -> Files:
        return []

    def assets(self) -> Files:
        """Make the files that every page needs, such as a stylesheet."""
        return []

    @contextmanager
    def _as_page_error(self) -> Iterator[None]:
        try:
            with LoopLimit():
                yield
        except Exception as error:  # a template can raise anything
            raise PageError("layout", str(self._locate(error))) from error

    def _page_variable(self, path: str, content: Content, identity: Identity) -> dict[str, object]:
        return {
            "type": identity.type,
            "key": plain_key(identity.key, self._config.types.get(identity.type or "")),
            "url": path,
            "canonical": self.address.url_of(content.canonical or path),
            "label": content.label or content.title,
            "image": image_url(content.image),
            "row": OpenRow(identity.row or ()),
        }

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
