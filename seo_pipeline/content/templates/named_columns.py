"""The columns that a page type's settings name, each with the keys that lead to it."""

from collections.abc import Iterator

from seo_pipeline.config.pages import PageType
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.ordering import column_of


def columns_in_settings(
    config: SiteConfig, type_name: str
) -> Iterator[tuple[str, str, tuple[str | int, ...]]]:
    """Yield each column that a type's settings name, after the type whose column it must be."""
    page_type = config.types[type_name]
    yield from ((type_name, column, keys) for column, keys in _named_columns(page_type))
    for name, listed in page_type.lists.items():
        for key, theirs, ours in (
            ("match", list(listed.match), list(listed.match.values())),
            ("nearest", listed.measured, listed.measured),
            ("order_by", list(map(column_of, listed.order_by)), []),
            ("keys", [], [listed.keys] if listed.keys else []),
        ):
            yield from ((listed.type, column, ("lists", name, key)) for column in theirs)
            yield from ((type_name, column, ("lists", name, key)) for column in ours)


def _named_columns(page_type: PageType) -> Iterator[tuple[str, tuple[str | int, ...]]]:
    lists = {(key,): getattr(page_type, key) for key in ("key", "group_by", "require", "localized")}
    lists["order_by",] = list(map(column_of, page_type.order_by))
    links = {("refs", name, "column"): ref.column for name, ref in page_type.refs.items()}
    parent = {("parent", "column"): page_type.parent.column} if page_type.parent else {}
    for keys, names in (*lists.items(), *parent.items(), *links.items()):
        for index, name in enumerate(names):
            yield name, (*keys, index)
    for name in page_type.columns:
        yield name, ("columns", name)
    if page_type.partition_by and page_type.partition_by != "page":
        yield page_type.partition_by, ("partition_by",)
    if page_type.publish_with:
        yield page_type.publish_with, ("publish_with",)
