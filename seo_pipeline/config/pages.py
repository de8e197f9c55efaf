"""A page type: which rows make pages, and how."""

from typing import Any, Literal

from seo_pipeline.config.values import Columns, Settings
from seo_pipeline.domain.rows import ColumnType


class Source(Settings):
    path: str
    encoding: str | None = None
    delimiter: str | None = None


class Parent(Settings):
    type: str
    column: Columns


class Ref(Parent):
    wait: bool = False


class PageType(Settings):
    source: Source
    key: Columns = []
    group_by: Columns = []
    order_by: Columns = []
    columns: dict[str, ColumnType] = {}
    where: str | None = None
    require: Columns = []
    parent: Parent | None = None
    refs: dict[str, Ref] = {}
    url: str
    title: str
    description: str
    template: str
    structured_data: dict[str, Any] | None = None
    noindex: str | None = None
    priority: str | None = None
    partition_by: str | None = None
    publish_after: str | None = None
    publish_with: str | None = None
    review: Literal["none"] = "none"

    @property
    def identity(self) -> list[str]:
        """The columns whose values name a page."""
        return self.key or self.group_by
