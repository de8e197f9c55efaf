"""A page type: which rows make pages, and how. A one-off page is a type with no rows."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, field_validator, model_validator

from seo_pipeline.config.checks import Checks
from seo_pipeline.config.lists import Children, ChildrenSetting, PageList
from seo_pipeline.config.search import SearchRules
from seo_pipeline.config.sections import Section
from seo_pipeline.config.sources import Source
from seo_pipeline.config.values import (
    Columns,
    Duration,
    Expression,
    JsonObject,
    Name,
    Patterns,
    SettingError,
    Settings,
    Share,
    Text,
    added_later,
)
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.domain.rows import ColumnType

ONE_OFF_KEY = "page"


class Parent(Settings):
    type: Name
    column: Columns


class Ref(Parent):
    wait: bool = False


class Sample(Settings):
    sample: Share


class Image(Settings):
    url: Text
    alt: Text | None = None


def _review_policy(policy: object) -> object:
    if isinstance(policy, dict):
        return Sample.model_validate(policy)
    if not isinstance(policy, Sample) and policy not in ("flagged", "all", "none"):
        raise ValueError("must be flagged, all, none or {sample: SHARE}")
    return policy


ReviewPolicy = Annotated[
    Literal["flagged", "all", "none"] | Sample, BeforeValidator(_review_policy)
]
ImageSetting = Annotated[
    Image | None, BeforeValidator(lambda image: {"url": image} if isinstance(image, str) else image)
]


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
    label: Text | None = added_later(None)
    image: ImageSetting = added_later(None)
    lists: dict[Name, PageList] = added_later({})
    related: Name | None = added_later(None)
    children: ChildrenSetting = added_later(Children())
    aliases: Patterns = added_later([])
    redirect_to: Expression | None = added_later(None)
    canonical: Expression | None = added_later(None)
    on_remove: Literal["gone", "parent"] = added_later("gone")
    renamed_from: Name | None = added_later(None)
    localized: Columns = added_later([])
    locales: Columns = added_later([])
    """Left out, it is all of the site's."""
    search: SearchRules = added_later(SearchRules())

    def is_in(self, language: str) -> bool:
        return not self.locales or language.lower() in map(str.lower, self.locales)

    @property
    def identity(self) -> list[str]:
        """The columns whose values name a page."""
        return self.key or self.group_by

    @property
    def prompt_files(self) -> list[str]:
        return [file for section in self.sections.values() for file in section.files.values()]

    def models_at(self, stage: str) -> list[str]:
        """Name the models that write its sections in drafting, or judge them in validation."""
        claims = self.checks.claims
        if stage == Stage.VALIDATE and self.sections and claims and claims.model:
            return [claims.model]
        return [section.model for section in self.sections.values()] if stage == Stage.DRAFT else []

    @field_validator("source", mode="before")
    @classmethod
    def _path_alone(cls, source: object) -> object:
        return {"path": source} if isinstance(source, str) else source

    @model_validator(mode="after")
    def _one_identity(self) -> Self:
        if self.key and self.group_by:
            raise SettingError("give either key or group_by, not both", "group_by")
        if not self.identity:
            raise ValueError("needs key (a page for each row) or group_by (a page for each value)")
        if self.order_by and not self.group_by:
            raise SettingError("orders the rows of a group, so it needs group_by", "order_by")
        if self.on_remove == "parent" and not self.parent:
            raise SettingError("leads to the page's parent, so it needs `parent`", "on_remove")
        if self.search.refresh and not self.sections:
            cause = "has a model write the page's text again, so it needs `sections`"
            raise SettingError(cause, "search", "refresh")
        return self


class OneOff(Settings):
    """A page that no row makes, as `pages` gives it."""

    url: Text
    title: Text
    description: Text
    template: Text
    label: Text | None = None
    image: ImageSetting = None
    lists: dict[Name, PageList] = {}
    related: Name | None = None
    structured_data: JsonObject | None = None
    noindex: Expression | None = None
    review: ReviewPolicy = "flagged"
    checks: Checks = Checks()
    aliases: Patterns = added_later([])
    canonical: Expression | None = added_later(None)
    renamed_from: Name | None = added_later(None)
    locales: Columns = added_later([])


class OneOffType(PageType):
    """The type of a one-off page, by which it takes the same path as any other."""

    @classmethod
    def of(cls, page: OneOff, **others: Any) -> "OneOffType":
        off = page.checks.thin_content.model_copy(update={"severity": "off"})
        checks = page.checks.model_copy(update={"thin_content": off})
        settings = {**dict(page), "checks": checks, **others}
        return cls.model_construct(source=Source.model_construct(), **settings)
