"""The Jinja that a page type is made of, as syntax trees: patterns, expressions and templates."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from jinja2 import Environment, TemplateSyntaxError, nodes

from seo_pipeline.config.pages import PageType
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.locales.catalog_files import is_catalog
from seo_pipeline.content.templates.sandbox import (
    environment,
    parsed_expression,
    resolve_name,
    template_text,
)
from seo_pipeline.domain.wording import suggest

PATTERN_KEYS = ("url", "title", "description", "label")
EXPRESSION_KEYS = ("where", "noindex", "priority", "publish_after", "canonical", "redirect_to")
NOT_CONTENT_KEYS = ("where", "redirect_to", "aliases")
"""What these read is no input of a page."""


class Snippet(NamedTuple):
    """A piece of Jinja written in `site.yaml`."""

    keys: tuple[str | int, ...]
    """These keys lead to the setting, from its page type."""
    text: str
    is_expression: bool = False

    def tree(self) -> nodes.Node:
        return parse_expression(self.text) if self.is_expression else parse(self.text)


class Inclusion(NamedTuple):
    """An `include`, `extends` or `import`."""

    names: list[str] | None
    """The first that exists is used. None when the name is only known at run time."""
    line: int
    optional: bool
    unconditional: bool


def snippets(page_type: PageType) -> Iterator[Snippet]:
    for key in PATTERN_KEYS + EXPRESSION_KEYS:
        if (text := getattr(page_type, key)) is not None:
            yield Snippet((key,), text, key in EXPRESSION_KEYS)
    yield from _nested_snippets(page_type.structured_data, ("structured_data",))
    yield from _nested_snippets(page_type.image and page_type.image.model_dump(), ("image",))
    yield from _nested_snippets(page_type.aliases, ("aliases",))


def list_snippets(page_type: PageType) -> Iterator[Snippet]:
    """Each list's `where`, whose `row` is a listed page's."""
    for name, listed in page_type.lists.items():
        if listed.where:
            yield Snippet(("lists", name, "where"), listed.where, is_expression=True)


def search_snippets(page_type: PageType) -> Iterator[Snippet]:
    """The rules, which see `row` and `search`. What they read is no input of a page."""
    for name, text in page_type.search.given.items():
        yield Snippet(("search", name), text, is_expression=True)


def field_snippets(config: SiteConfig) -> Iterator[Snippet]:
    """Their keys are under `destination`, and every page type renders them."""
    return _nested_snippets(config.post_fields, ("fields",))


def _nested_snippets(value: object, keys: tuple[str | int, ...]) -> Iterator[Snippet]:
    if isinstance(value, str):
        yield Snippet(keys, value)
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _nested_snippets(item, (*keys, key))


@cache
def bare_environment() -> Environment:
    return environment({}, html=False)


@lru_cache(maxsize=512)
def parse(text: str) -> nodes.Template:
    """The tree is shared: never change or compile it."""
    return bare_environment().parse(text)


@lru_cache(maxsize=512)
def parse_expression(text: str) -> nodes.Expr:
    if text.lstrip().startswith("{{"):
        raise TemplateSyntaxError("this is an expression: write it without {{ and }}", 1)
    return parsed_expression(bare_environment(), text)


@lru_cache(maxsize=512)
def check_filters(tree: nodes.Node) -> None:
    """Raise for an unknown filter or test. Jinja itself lets those inside an `if` pass."""
    jinja = bare_environment()
    for node in (tree, *tree.find_all((nodes.Filter, nodes.Test))):
        if isinstance(node, nodes.Filter | nodes.Test):
            kind = type(node).__name__.lower()
            known = jinja.filters if kind == "filter" else jinja.tests
            if node.name not in known:
                hint = suggest(node.name, filter(str.isidentifier, known))
                raise TemplateSyntaxError(f"there is no {kind} {node.name!r}; {hint}", node.lineno)


def inclusions(tree: nodes.Node) -> Iterator[Inclusion]:
    for node in tree.find_all((nodes.Include, nodes.Extends, nodes.Import, nodes.FromImport)):
        (target,) = node.iter_child_nodes(only=("template",))
        optional = isinstance(node, nodes.Include) and node.ignore_missing
        at_top = any(node is child for child in tree.iter_child_nodes())
        yield Inclusion(_literal_names(target), node.lineno, optional, at_top)


def _literal_names(target: nodes.Node) -> list[str] | None:
    items = target.items if isinstance(target, nodes.List | nodes.Tuple) else [target]
    names = [item.value for item in items if isinstance(item, nodes.Const)]
    is_literal = len(names) == len(items) and all(isinstance(name, str) for name in names)
    return names if is_literal else None


def template_trees(files: Mapping[str, str]) -> dict[str, nodes.Template]:
    """Parse all of a snapshot's files but its catalogs."""
    return {name: parse(text) for name, text in files.items() if not is_catalog(name)}


def reachable_templates(files: Mapping[str, str], names: Iterable[str]) -> dict[str, str]:
    """The text of these templates and of all that they bring in."""
    texts: dict[str, str] = {}
    pending = [resolve_name(files, name, None) for name in names]
    while pending:
        name = pending.pop()
        if name is None or name in texts or (text := template_text(files, name)) is None:
            continue
        texts[name] = text
        pending += [resolve_name(files, other, name) for other in included_names(parse(text))]
    return texts


def with_included(files: Mapping[str, str], tree: nodes.Node) -> list[nodes.Node]:
    return [tree, *map(parse, reachable_templates(files, included_names(tree)).values())]


@lru_cache(maxsize=512)
def included_names(tree: nodes.Node) -> tuple[str, ...]:
    return tuple(name for inclusion in inclusions(tree) for name in inclusion.names or ())
