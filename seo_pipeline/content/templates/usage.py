"""Finds misspelt names in a page type's settings and templates before any page is made."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import nodes

from seo_pipeline.config.pages import PageType, Parent
from seo_pipeline.config.project import Site
from seo_pipeline.content.templates import syntax
from seo_pipeline.content.templates.reads import Read, assigned_names, bound_names, reads_of
from seo_pipeline.content.templates.sandbox import site_variables
from seo_pipeline.domain.errors import InputError, suggest

ColumnsByType = Mapping[str, Sequence[str]]
Shape = Mapping[str, Any]
"""Names, each with the shape inside it; anything but a dict there is not looked into."""

_NEEDED_TO_PLAN = ("url", "title", "priority", "publish_after")
"""These are evaluated before any section is written."""

_ABSENT = object()
"""The shape of `parent` in a type that has none."""


class _Code(NamedTuple):
    tree: nodes.Node
    file: Path
    line: int | None = None
    """This is set for a setting's text, whose own lines are not the file's."""
    prefix: str = ""


def check_names(
    site: Site, type_name: str, files: Mapping[str, str], columns: ColumnsByType
) -> None:
    """Raise InputError for the first name that no row could make exist."""
    page_type = site.config.page_types[type_name]
    for column, keys in named_columns(page_type):
        if column not in columns[type_name]:
            hint = suggest(column, columns[type_name])
            cause = f"{keys[0]}: {page_type.source.label} has no column {column!r}; {hint}"
            raise site.error(cause, "page_types", type_name, *keys)
    shape = _context_shape(site, type_name, columns)
    drafting = {**shape, "sections": dict.fromkeys(page_type.sections)}
    for snippet in syntax.snippets(page_type):
        line = site.line_of("page_types", type_name, *snippet.keys)
        code = _Code(snippet.tree(), site.file, line, f"{snippet.keys[0]}: ")
        if snippet.keys == ("where",):
            _check([code], {name: shape[name] for name in ("row", "site")})
        else:
            _check([code], shape if snippet.keys[0] in _NEEDED_TO_PLAN else drafting)
    for snippet in syntax.field_snippets(site.config):
        line = site.line_of("destination", *snippet.keys)
        _check([_Code(snippet.tree(), site.file, line, f"fields, for {type_name}: ")], drafting)
    prompts = [(section.prompt, shape) for section in page_type.sections.values()]
    for root, visible in [(page_type.template, drafting), *prompts]:
        texts = syntax.reachable_templates(files, [root])
        codes = [_Code(syntax.parse(text), site.directory / name) for name, text in texts.items()]
        _check(codes, visible)


def named_columns(page_type: PageType) -> Iterator[tuple[str, tuple[str | int, ...]]]:
    lists = {(key,): getattr(page_type, key) for key in ("key", "group_by", "order_by", "require")}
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


def _context_shape(site: Site, type_name: str, columns: ColumnsByType) -> Shape:
    def link(target: Parent) -> Shape:
        return {"url": None, "title": None, "row": dict.fromkeys(columns[target.type])}

    page_type = site.config.page_types[type_name]
    return {
        "row": dict.fromkeys(columns[type_name]),
        **({"rows": None} if page_type.group_by else {}),
        "parent": link(page_type.parent) if page_type.parent else _ABSENT,
        "refs": {name: link(ref) for name, ref in page_type.refs.items()},
        "site": site_variables(site.config),
    }


def _check(codes: Sequence[_Code], shape: Shape) -> None:
    """Check templates that run together, and so may bind names and make tests for each other."""
    assigned = set(syntax.bare_environment().globals)
    assigned.update(*(assigned_names(code.tree) for code in codes))
    reads: list[tuple[_Code, Read]] = []
    for code in codes:
        bound = assigned.union(*(bound_names(other.tree) for other in codes if other is not code))
        reads += [(code, r) for r in reads_of(code.tree) if not r.local and r.path[0] not in bound]
    optional = {read.path for _, read in reads if read.kind == "probed"}
    # A template shared between types may ask whether there is a parent.
    if any(read.path == ("parent",) for _, read in reads) and shape.get("parent") is _ABSENT:
        optional.add(("parent",))
    for code, read in reads:
        if read.kind != "defaulted" and (cause := _unknown(read.path, shape, optional)):
            raise InputError(code.prefix + cause, code.file, code.line or read.line)


def _unknown(path: tuple[str, ...], shape: object, optional: set[tuple[str, ...]]) -> str | None:
    for depth, name in enumerate(path):
        owner = path[:depth]
        if shape is _ABSENT and owner not in optional:
            return f"{'.'.join(path)} does not exist, because this page type has no parent"
        if not isinstance(shape, dict):
            return None
        if name not in shape:
            if any(asked[: depth + 1] == path[: depth + 1] for asked in optional):
                return None
            return _describe(owner, name, [str(known) for known in shape])
        shape = shape[name]
    return None


def _describe(owner: tuple[str, ...], name: str, known: list[str]) -> str:
    if not owner and name == "rows" and "parent" in known:
        return "`rows` exists only in a page type with group_by"
    hint = suggest(name, known) if known else f"{'.'.join(owner)} is empty"
    if owner[-1:] == ("row",):
        return f"{'.'.join(owner)} has no column {name!r}; {hint}"
    return f"{'.'.join((*owner, name))!r} does not exist here; {hint}"
