"""A page type: which rows make pages, and how."""

from typing import Literal, Self

from pydantic import field_validator, model_validator

from seo_pipeline.config.checks import Checks
from seo_pipeline.config.models import Section
from seo_pipeline.config.sources import Source
from seo_pipeline.config.values import (
    Columns,
    Duration,
    Expression,
    JsonObject,
    Name,
    SettingError,
    Settings,
    Share,
    Text,
)
from seo_pipeline.domain.rows import ColumnType


class Parent(Settings):
    type: Name
    column: Columns


class Ref(Parent):
    wait: bool = False


class Sample(Settings):
    sample: Share


ReviewPolicy = Literal["flagged", "all", "none"] | Sample


class PageType(Settings):
    source: Source
    key: Columns = []
    group_by: Columns = []
    order_by: Columns = []
    columns: dict[str, ColumnType] = {}
    where: Expression | None = None
    require: Columns = []
    parent: Parent | None = None
    refs: dict[Name, Ref] = {}
    url: Text
    title: Text
    description: Text
    template: Text
    structured_data: JsonObject | None = None
    noindex: Expression | None = None
    priority: Expression | None = None
    partition_by: Text | None = None
    publish_after: Expression | None = None
    publish_with: Text | None = None
    sections: dict[Name, Section] = {}
    refresh_after: Duration | None = None
    review: ReviewPolicy = "flagged"
    checks: Checks = Checks()

    @property
    def identity(self) -> list[str]:
        """The columns whose values name a page."""
        return self.key or self.group_by

    @field_validator("source", mode="before")
    @classmethod
    def _path_alone(cls, source: object) -> object:
        return {"path": source} if isinstance(source, str) else source

    @field_validator("review", mode="before")
    @classmethod
    def _review_policy(cls, policy: object) -> object:
        if isinstance(policy, dict):
            return Sample.model_validate(policy)
        if not isinstance(policy, Sample) and policy not in ("flagged", "all", "none"):
            raise ValueError("must be flagged, all, none or {sample: SHARE}")
        return policy

    @model_validator(mode="after")
    def _one_identity(self) -> Self:
        if self.key and self.group_by:
            raise SettingError("give either key or group_by, not both", "group_by")
        if not self.identity:
            raise ValueError("needs key (a page for each row) or group_by (a page for each value)")
        if self.order_by and not self.group_by:
            raise SettingError("orders the rows of a group, so it needs group_by", "order_by")
        return self
