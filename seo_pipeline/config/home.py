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
    """The file that makes its content.

    It sees `site` and `page`, and gets the site's title as its `<h1>` if it writes none. A file
    that ends in `.md` writes Markdown.
    """
    lists: dict[Name, PageList] = added_later({})
    """Other pages that the template shows, by name.

    They take only `type`, `where`, `order_by` and `limit`. With lists, the home page is checked and
    has revisions as the page `_home/page`, but never waits for review. A plain home page stands in
    while that is not live.
    """
    children: ChildrenSetting = added_later(Children())
    """How it lists the pages that have no parent."""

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
    """The file that makes its content.

    It sees `site` and `page`. A file that ends in `.md` writes Markdown.
    """
