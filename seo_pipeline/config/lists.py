"""Lists of other pages: those that a template shows, a page's children, and feeds."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from seo_pipeline.config.values import (
    Columns,
    Count,
    Expression,
    Name,
    SettingError,
    Settings,
    Text,
    added_later,
    as_switch,
)

MAX_LIST_ITEMS = 10_000
NEAREST_LIMIT = 10


class Position(Settings):
    latitude: Text
    longitude: Text


class PageList(Settings):
    type: Name
    match: dict[Text, Text] = {}
    """This maps a column of the listed pages to the listing page's column that it must equal."""
    where: Expression | None = None
    order_by: Columns = []
    nearest: Columns | Position = []
    keys: Text | None = None
    limit: Count | None = Field(None, ge=1, le=MAX_LIST_ITEMS)

    @property
    def measured(self) -> list[str]:
        """The columns that distances are taken over, which both rows have."""
        by = self.nearest
        return [by.latitude, by.longitude] if isinstance(by, Position) else by

    @field_validator("match", mode="before")
    @classmethod
    def _same_names(cls, match: object) -> object:
        columns = [match] if isinstance(match, str | int) else match
        if not isinstance(columns, list):
            return match
        if not all(isinstance(column, str | int) for column in columns):
            raise ValueError("must be columns that are equal in both rows, or {theirs: ours}")
        return {column: column for column in columns}

    @field_validator("nearest", mode="before")
    @classmethod
    def _position(cls, nearest: object) -> object:
        return Position.model_validate(nearest) if isinstance(nearest, dict) else nearest

    @model_validator(mode="after")
    def _one_order(self) -> Self:
        for other in ("order_by", "keys"):
            if self.nearest and getattr(self, other):
                raise SettingError(f"give either nearest or {other}, not both", other)
        return self


class Children(Settings):
    order_by: Columns = []
    per_page: Count | None = Field(None, ge=1, le=MAX_LIST_ITEMS)
    template: Text | None = None


def _children_switch(children: object) -> object:
    if isinstance(children, dict):
        return Children.model_validate(children)
    if isinstance(children, Children):
        return children
    if (switch := as_switch(children)) is None:
        raise ValueError("must be true, false or a mapping with order_by, per_page or template")
    return Children() if switch else False


ChildrenSetting = Annotated[Children | Literal[False], BeforeValidator(_children_switch)]


def _feed_path(url: str) -> str:
    path = f"/{url.strip().removeprefix('/')}"
    if not re.fullmatch(r"(/\w[\w.-]{0,99}){1,9}\.(xml|atom)", path, re.ASCII):
        raise ValueError("must be a path that ends in .xml or .atom, such as /feed.xml")
    if re.match(r"/(sitemap(-[^/]*)?\.xml\Z|seo-pipeline/)", path.lower()):
        raise ValueError("is reserved for a file that seo-pipeline writes itself")
    return path


class Feed(Settings):
    type: Name
    url: Annotated[Text, AfterValidator(_feed_path)]
    title: Text | None = None
    limit: Count = Field(50, ge=1, le=MAX_LIST_ITEMS)
    locale: Text | None = added_later(None)
