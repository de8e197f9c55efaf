"""Lists of other pages: those that a template shows, a page's children, and feeds."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from seo_pipeline.config.values import (
    Columns,
    Count,
    Expression,
    Name,
    SettingError,
    Settings,
    Text,
    added_later,
    switch_or,
)

MAX_LIST_ITEMS = 10_000
NEAREST_LIMIT = 10


class Position(Settings):
    latitude: Text
    """Its column, in degrees."""
    longitude: Text
    """Its column, in degrees."""


class PageList(Settings):
    type: Name
    """The page type that is listed."""
    match: dict[Text, Text] = {}
    """Columns that must be equal in both rows, or `{theirs: ours}`.

    A `list` cell matches by any of its items, and an empty cell matches nothing.
    """
    where: Expression | None = None
    """An expression over the listed page's `row`.

    A row is left out if an empty cell makes it fail.
    """
    order_by: Columns = []
    """Columns to order by. `-name` descends. Default: the key.

    Empty cells go last either way, and pages that tie go by key. Numbers go by size, also in a text
    column, and come before other text. Text sorts as the page's language does: Echo, Émile, Route
    2, Route 10.
    """
    nearest: Columns | Position = []
    """Number columns to be closest in, or a position.

    Each column is scaled by its standard deviation among the pages that `where` lets in. Each
    member gets a `distance`, which for a position is in kilometres over the globe. A row that lacks
    any of the cells is near nothing. It cannot go with `order_by` or `keys`.
    """
    keys: Text | None = None
    """A column whose cell holds the members' keys.

    They keep the cell's order unless `order_by` is given. The parts of a key of several columns are
    percent-encoded and joined with `/`. Unknown keys are skipped.
    """
    limit: Count | None = Field(None, ge=1, le=MAX_LIST_ITEMS)
    """The most members. Default: all, or 10 for `nearest`."""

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
    """Columns of the children's rows. Default: their labels.

    `-name` descends.
    """
    per_page: Count | None = Field(None, ge=1, le=MAX_LIST_ITEMS)
    """Children on each page of the list. Default: 100.

    The list continues at `/a/page/2/`. WordPress refuses this key, and an export has all the
    children on one page.
    """
    template: Text | None = None
    """A file that shows the children in place of the cards.

    It goes at the end of `content`, and sees `children`, `row`, `page`, `page_number`, `site` and
    `labels`. It is part of the layout, so a change in it or in a child makes no revision of the
    hub.
    """


ChildrenSetting = Annotated[Children | Literal[False], switch_or(Children, off=False)]


def _feed_path(url: str) -> str:
    path = f"/{url.strip().removeprefix('/')}"
    if not re.fullmatch(r"(/\w[\w.-]{0,99}){1,9}\.(xml|atom)", path, re.ASCII):
        raise ValueError("must be a path that ends in .xml or .atom, such as /feed.xml")
    if re.match(r"/(sitemap(-[^/]*)?\.xml\Z|seo-pipeline/)", path.lower()):
        raise ValueError("is reserved for a file that seo-pipeline writes itself")
    return path


class Feed(Settings):
    type: Name
    """The page type that it lists."""
    url: Annotated[Text, AfterValidator(_feed_path)]
    """Its path, ending in `.xml` or `.atom`."""
    title: Text | None = None
    """Its title. Default: the site's."""
    limit: Count = Field(50, ge=1, le=MAX_LIST_ITEMS)
    """The most entries."""
    locale: Text | None = added_later(None)
    """Its language. Default: the site's."""
