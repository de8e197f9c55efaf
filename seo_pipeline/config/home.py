"""The two pages that a site has without asking: its home page and its 404 page."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import model_validator

from seo_pipeline.config.lists import Children, ChildrenSetting, PageList
from seo_pipeline.config.pages import OneOff, OneOffType
from seo_pipeline.config.values import Name, SettingError, Settings, Text, added_later
from seo_pipeline.domain.pages import split_type

HOME_TYPE = "_home"
NOT_FOUND_PATH = "/404.html"

_SUMMARY = (
    "{{ ([site.title, lists['%s'][:5] | map(attribute='label') | join(', ')] | select"
    " | join(': ')) | truncate(160, end='…', leeway=0) }}"
)


def is_home(type_name: str) -> bool:
    return split_type(type_name)[0] == HOME_TYPE


class Home(Settings):
    template: Text | None = None
    lists: dict[Name, PageList] = added_later({})
    children: ChildrenSetting = added_later(Children())

    @model_validator(mode="after")
    def _lists_are_shown(self) -> Self:
        if self.lists and not self.template:
            raise SettingError("need a `template` to show them", "lists")
        return self

    def as_type(self, site_vars: Mapping[str, Any]) -> OneOffType:
        """A home page with lists shows cells, so it is drafted and checked as a one-off page."""
        labels = site_vars.get("labels")
        is_described = isinstance(labels, dict) and labels.get("home_description")
        summary = _SUMMARY % next(iter(self.lists))
        page = OneOff(
            url="/",
            title="{{ site.title }}",
            description="{{ site.vars.labels.home_description }}" if is_described else summary,
            template=self.template or "",
            lists=self.lists,
            review="none",
            structured_data={
                "@type": "WebSite",
                "name": "{{ site.title }}",
                "url": "{{ site.base_url }}/",
            },
        )
        return OneOffType.of(page, children=self.children)


class NotFound(Settings):
    template: Text | None = None
