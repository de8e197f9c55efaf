"""The rules that tie a site's lists, one-off pages and feeds to its page types and destination."""

from collections.abc import Callable, Mapping

from seo_pipeline.config.pages import OneOffType, PageType
from seo_pipeline.config.values import SettingError
from seo_pipeline.domain.errors import suggest


def check_type(name: str, page_types: Mapping[str, PageType], *keys: str) -> None:
    if name not in page_types:
        cause = f"there is no page type {name!r}; {suggest(name, page_types)}"
        raise SettingError(cause, *keys, "type")


def check_lists(own: PageType, page_types: Mapping[str, PageType], *keys: str) -> None:
    for name, listed in own.lists.items():
        check_type(listed.type, page_types, *keys, "lists", name)
        for key in ("match", "nearest", "keys") if isinstance(own, OneOffType) else ():
            if getattr(listed, key):
                cause = "needs the page's own row, and this page has none; use `where`"
                raise SettingError(cause, *keys, "lists", name, key)
    if own.related and own.related not in own.lists:
        hint = suggest(own.related, own.lists) if own.lists else "add it to `lists`"
        raise SettingError(f"there is no list {own.related!r}; {hint}", *keys, "related")


def check_renames(types: Mapping[str, PageType], keys_of: Callable[[str], tuple[str, ...]]) -> None:
    for name, own in types.items():
        if own.renamed_from == name:
            raise SettingError(
                "must be the name that it had before", *keys_of(name), "renamed_from"
            )
