"""What the publisher asks of any output format."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import ClassVar

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.urls import Address
from seo_pipeline.domain.content import Content, Link

Surroundings = Mapping[str, Sequence[Link]]
"""The published pages that a page links to: its `breadcrumbs`, `children`, `related` and so on."""
Moved = Mapping[str, str | None]
"""For paths that a page's content links to, where each leads now, or None if it is gone."""
Files = list[tuple[str, bytes]]


class Renderer(ABC):
    """Makes finished files from checked content. The same input always gives the same bytes."""

    omits: ClassVar[frozenset[str]] = frozenset()
    """The names of the relations that this format does not show."""

    def __init__(self, config: SiteConfig, files: Mapping[str, str]) -> None:
        self._config = config
        self._files = files
        self.address = Address(config.base_url)

    @cached_property
    @abstractmethod
    def fingerprint(self) -> str:
        """When this digest changes, every file is made again."""

    @abstractmethod
    def page(self, path: str, content: Content, around: Surroundings, moved: Moved) -> Files:
        """Make the page, then any further pages of its lists. Raises `PageError`."""

    @abstractmethod
    def redirect(self, to_path: str) -> bytes: ...

    def home(self, children: Sequence[Link]) -> Files:
        return []

    def assets(self) -> Files:
        """Make the files that every page needs, such as a stylesheet."""
        return []
