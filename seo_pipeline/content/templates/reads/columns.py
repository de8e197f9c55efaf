"""The names by which a site's settings and templates call the columns of each page type."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

from jinja2 import nodes

from seo_pipeline.config.pages import PageType
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.locales.message_calls import text_arguments
from seo_pipeline.content.ordering import column_of
from seo_pipeline.content.templates import syntax
from seo_pipeline.content.templates.reads.paths import reads_of

_NOT_ROWS = frozenset({"site", "parent", "refs", "sections", "loop", "lists", "search"})


def column_names(
    config: SiteConfig, files: Mapping[str, str]
) -> tuple[dict[str, frozenset[str]], frozenset[str]]:
    """Return the names that are surely each page type's columns, and those that may be any's."""
    types = config.declared_types
    certain: dict[str, set[str]] = {name: set() for name in types}
    possible = {name for tree in syntax.template_trees(files).values() for name in _keys_read(tree)}
    for type_name, page_type in types.items():
        for of_type, name, _ in columns_in_settings(config, type_name):
            certain[of_type].add(name)
        for snippet in (*syntax.list_snippets(page_type), *syntax.search_snippets(page_type)):
            possible.update(_keys_read(snippet.tree()))
        possible.update(map(column_of, page_type.children.order_by if page_type.children else ()))
        roots = [page_type.template, *page_type.prompt_files]
        snippets = *syntax.snippets(page_type), *syntax.field_snippets(config)
        trees = [snippet.tree() for snippet in snippets]
        possible.update(name for tree in trees for name in _keys_read(tree))
        trees += map(syntax.parse, syntax.reachable_templates(files, roots).values())
        for read in (read for tree in trees for read in reads_of(tree)):
            match read.path:
                case ("row", name, *_) if not read.local:
                    certain[type_name].add(name)
                case ("parent", "row", name, *_) if page_type.parent:
                    certain[page_type.parent.type].add(name)
                case ("refs", ref, "row", name, *_) if ref in page_type.refs:
                    certain[page_type.refs[ref].type].add(name)
    return {name: frozenset(certain[name]) for name in config.page_types}, frozenset(possible)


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


@lru_cache(maxsize=512)
def _keys_read(tree: nodes.Node) -> frozenset[str]:
    return frozenset(_keys_in(tree))


def _keys_in(tree: nodes.Node) -> Iterator[str]:
    """Names read from anything that could be a row, and those given to filters such as `sort`."""
    for attribute in tree.find_all(nodes.Getattr):
        if not (isinstance(attribute.node, nodes.Name) and attribute.node.name in _NOT_ROWS):
            yield attribute.attr
    keys: list[nodes.Node] = [item.arg for item in tree.find_all(nodes.Getitem)]
    for call in tree.find_all((nodes.Filter, nodes.Call)):
        if not text_arguments(call):  # `_("Name")` names no column
            keys += call.iter_child_nodes(only=("args",))
    keys += [word.value for word in tree.find_all(nodes.Keyword) if word.key == "attribute"]
    for key in keys:
        if isinstance(key, nodes.Const) and isinstance(key.value, str):
            yield from (path.removeprefix("row.") for path in {key.value, *key.value.split(",")})
