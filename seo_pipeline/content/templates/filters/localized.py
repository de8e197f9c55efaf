"""The filters whose result depends on the page's locale."""

from collections.abc import Iterable, Mapping
from typing import Any

from jinja2 import Environment, pass_context
from jinja2.filters import make_multi_attrgetter
from jinja2.runtime import Context

from seo_pipeline.config.locales import Locale
from seo_pipeline.content.locales import formats
from seo_pipeline.content.ordering import collation
from seo_pipeline.content.slugs import local_slug, slug
from seo_pipeline.content.templates.filters.call_forms import called
from seo_pipeline.content.templates.filters.empty_cells import Attribute
from seo_pipeline.content.templates.limits.costs import Filter


def locale_filters(locale: Locale | None, plain: Mapping[str, Filter]) -> dict[str, Filter]:
    """`plain` has the filters that sort by code point, as the default language's pages do.

    Each takes the context, or Jinja would work out `{{ 1000 | number }}` as it compiles the code
    that all locales share.
    """
    language = locale.language if locale else "en"
    is_local = locale is not None and locale.urls.slugs == "local"

    def in_language(function: Filter) -> Filter:
        @pass_context
        def apply(_context: Context, *args: Any, **named: Any) -> Any:
            return called(function, (language, *args), named)

        return apply

    @pass_context
    def slug_of(_context: Context, value: object) -> str:
        text = "" if value is None else str(value)
        return local_slug(text, language) if is_local else slug(text)

    own: tuple[Filter, ...] = (formats.number, formats.date, formats.currency, formats.join_list)
    sorting = _Sorting(plain, None if locale is None or locale.is_default else language)
    return {
        **{function.__name__: in_language(function) for function in own},
        "slug": slug_of,
        "sort": sorting.sort,
        "dictsort": sorting.dictsort,
        "groupby": sorting.groupby,
    }


class _Sorting:
    def __init__(self, plain: Mapping[str, Filter], language: str | None) -> None:
        self._plain, self._language = plain, language

    @pass_context
    def sort(
        self,
        context: Context,
        value: Iterable[Any] | None,
        reverse: bool = False,
        case_sensitive: bool = False,
        attribute: Attribute = None,
    ) -> Any:
        jinja = context.environment
        items = self._plain["sort"](jinja, value, reverse, case_sensitive, attribute)
        return self._collated(jinja, items, reverse, attribute)

    @pass_context
    def dictsort(
        self,
        context: Context,
        value: Mapping[Any, Any] | None,
        case_sensitive: bool = False,
        by: str = "key",
        reverse: bool = False,
    ) -> Any:
        pairs = self._plain["dictsort"](value, case_sensitive, by, reverse)
        return self._collated(context.environment, pairs, reverse, int(by == "value"))

    @pass_context
    def groupby(self, context: Context, *args: Any, **named: Any) -> Any:
        groups = self._plain["groupby"](context.environment, *args, **named)
        return self._collated(context.environment, groups, False, 0)

    def _collated(
        self, jinja: Environment, items: list[Any], reverse: bool, attribute: Attribute
    ) -> list[Any]:
        if self._language is None or not items:
            return items
        cells, text_key = make_multi_attrgetter(jinja, attribute), collation(self._language)

        def key(cell: object) -> tuple[bool, Any]:
            is_last = (cell is None) != bool(reverse)
            return is_last, text_key(cell) if isinstance(cell, str) else cell

        return sorted(items, key=lambda item: list(map(key, cells(item))), reverse=reverse)
