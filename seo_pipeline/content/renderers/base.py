"""The base class of output formats, which is all that the publisher knows of them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import ClassVar

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.urls import Address
from seo_pipeline.domain.content import Content, Link

Surroundings = Mapping[str, Sequence[Link]]
"""This maps `breadcrumbs`, `children`, `related` and the like to the published pages they list."""
Moved = Mapping[str, str | None]
"""This maps a path that the content links to onto where it leads now, or None if it is gone."""
Files = list[tuple[str, bytes]]


class Renderer(ABC):
    """Makes finished files from checked content. The same input always gives the same bytes."""

    omits: ClassVar[frozenset[str]] = frozenset()
    """This format does not show the relations with these names."""

    def __init__(self, config: SiteConfig, files: Mapping[str, str]) -> None:
        self._config = config
        self._files = files
        self.address = Address(config.base_url)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._config, self._files)  # compiled templates cannot be pickled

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
