"""Finds misspelt names in a page type's settings and templates before any page is made."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import nodes

from seo_pipeline.config.pages import PageType, Parent
from seo_pipeline.config.project import Site
from seo_pipeline.content.templates import syntax
from seo_pipeline.content.templates.reads.columns import columns_in_settings
from seo_pipeline.content.templates.reads.inputs import LINK_FACTS
from seo_pipeline.content.templates.reads.items import ItemFlow, NameRead
from seo_pipeline.content.templates.reads.paths import Read, assigned_names, bound_names, reads_of
from seo_pipeline.content.templates.reads.sections import SectionReads
from seo_pipeline.content.templates.sandbox import site_variables
from seo_pipeline.content.templates.template_files import layout_templates
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.search import Figures
from seo_pipeline.domain.wording import suggest_column

ColumnsByType = Mapping[str, Sequence[str]]
Shape = Mapping[str, Any]
"""Names, each with the shape inside it; anything but a dict there is not looked into."""

PAGE_FACTS = ("type", "key", "url", "canonical", "label", "image", "row", "locale", "language_name")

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
    config, owner = site.config, site.config.keys_of(type_name)
    page_type = config.types[type_name]
    for of_type, column, keys in columns_in_settings(config, type_name):
        if column not in columns[of_type]:
            setting = ".".join(map(str, keys)) if keys[0] == "lists" else keys[0]
            label, hint = config.source_label(of_type), suggest_column(column, columns[of_type])
            cause = f"{setting}: {label} has no column {column!r}"
            raise site.error(f"{cause}; {hint}", *owner, *keys)
    shape = _context_shape(site, type_name, columns)
    sections = {name: section.shape for name, section in page_type.sections.items()}
    drafting = {**shape, "sections": sections}
    every: list[_Code] = []

    def check(codes: list[_Code], visible: Shape) -> None:
        _check(codes, visible)
        every.extend(codes)

    for snippet in syntax.snippets(page_type):
        key, line = str(snippet.keys[0]), site.line_of(*owner, *snippet.keys)
        visible = _shape_of_setting(key, page_type, shape, drafting)
        check([_Code(snippet.tree(), site.file, line, f"{key}: ")], visible)
    for snippet in syntax.list_snippets(page_type):
        name, line = str(snippet.keys[1]), site.line_of(*owner, *snippet.keys)
        listed = {"row": dict.fromkeys(columns[page_type.lists[name].type]), "site": shape["site"]}
        _check([_Code(snippet.tree(), site.file, line, f"lists.{name}.where: ")], listed)
    figures = dict.fromkeys(Figures._fields)
    for snippet in syntax.search_snippets(page_type):
        name, line = str(snippet.keys[1]), site.line_of(*owner, *snippet.keys)
        seen = {"row": shape["row"], "site": shape["site"], "search": figures}
        _check([_Code(snippet.tree(), site.file, line, f"search.{name}: ")], seen)
    for snippet in syntax.field_snippets(config):
        line = site.line_of("destination", *snippet.keys)
        check([_Code(snippet.tree(), site.file, line, f"fields, for {type_name}: ")], drafting)
    check(_codes(site, files, page_type.template), drafting)
    for name, section in page_type.sections.items():
        others = {other: inner for other, inner in sections.items() if other != name}
        for root in section.files.values():
            codes = _codes(site, files, root)
            check(codes, {**shape, "sections": others, "search": figures})
            _refuse_unnamed_sections(codes)
    _check_items(every, page_type, columns)
    _check_order_of_sections(site, type_name, files)


def _refuse_unnamed_sections(codes: Sequence[_Code]) -> None:
    if any("sections" in bound_names(code.tree) for code in codes):
        return
    for code in codes:
        for read in reads_of(code.tree):
            if read.path == ("sections",) and read.kind == "used":
                cause = "a prompt must name each section that it prints, as in sections.intro"
                raise InputError(cause, code.file, read.line)


def _check_order_of_sections(site: Site, type_name: str, files: Mapping[str, str]) -> None:
    page_type, owner = site.config.types[type_name], site.config.keys_of(type_name)
    reads = SectionReads(page_type, list(syntax.snippets(page_type)), files)
    if reads.in_title and not page_type.label:
        cause = "title: it uses a section, so other pages cannot show it; give a `label`"
        raise site.error(cause, *owner, "title")
    try:
        reads.needs  # noqa: B018
    except CycleError as error:
        cycle = error.args[1][::-1]
        cause = f"sections: their prompts print each other in a cycle: {' -> '.join(cycle)}"
        raise site.error(cause, *owner, "sections", cycle[0]) from None


def check_layout_names(site: Site, files: Mapping[str, str], columns: ColumnsByType) -> None:
    """Raise InputError for a misspelt name in a template of children."""
    config = site.config
    for keys, template in layout_templates(config).items():
        if keys[-2:] != ("children", "template"):
            continue
        hub = keys[1] if keys[0] == "page_types" else None
        row = dict.fromkeys(columns[hub]) if hub else {}
        page = {**dict.fromkeys(PAGE_FACTS), "row": row}
        others = dict.fromkeys(("children", "page_number", "labels"))
        codes = _codes(site, files, template)
        _check(codes, {"row": row, "page": page, "site": site_variables(config), **others})
        known = [column for name in config.child_types(hub) for column in columns[name]]
        flow = ItemFlow(
            {str(n): code.tree for n, code in enumerate(codes)}, ["children"], "children"
        )
        for read in flow.needed:
            _check_item_name(codes, read, known if read.level == "row" else sorted(LINK_FACTS))


def _codes(site: Site, files: Mapping[str, str], root: str) -> list[_Code]:
    texts = syntax.reachable_templates(files, [root])
    return [_Code(syntax.parse(text), site.directory / name) for name, text in texts.items()]


def _shape_of_setting(key: str, page_type: PageType, shape: Shape, drafting: Shape) -> Shape:
    """Settings are evaluated in turn, and each sees only what comes before it."""
    if key in syntax.NOT_CONTENT_KEYS:
        visible = {name: shape[name] for name in ("row", "site")}
        if key == "aliases" and page_type.parent:
            visible["parent"] = {fact: shape["parent"][fact] for fact in ("url", "row")}
        return visible
    unknown = {"url": ["url", "canonical", "label", "image"], "image": ["image"]}.get(key)
    if key == "title":
        unknown = ["image"] if page_type.label else ["image", "label"]
    elif key in ("label", "priority", "publish_after"):
        unknown = ["label", "image"]
    if unknown is None:
        return drafting
    page = {fact: inner for fact, inner in shape["page"].items() if fact not in unknown}
    hidden = () if key in ("title", "image") else ("lists",)
    known = {**(drafting if key == "title" else shape), "page": page}
    return {name: inner for name, inner in known.items() if name not in hidden}


def _check_items(codes: Sequence[_Code], page_type: PageType, columns: ColumnsByType) -> None:
    flow = ItemFlow({str(n): code.tree for n, code in enumerate(codes)}, page_type.lists)
    for read in flow.needed:
        lists = [page_type.lists[name] for name in sorted(read.lists)]
        known = [*sorted(LINK_FACTS), *["distance"] * any(listed.nearest for listed in lists)]
        if read.level == "row":
            known = [column for listed in lists for column in columns[listed.type]]
        _check_item_name(codes, read, known)


def _check_item_name(codes: Sequence[_Code], read: NameRead, known: list[str]) -> None:
    if read.name not in known:
        code, lists = codes[int(read.template)], " or ".join(sorted(read.lists))
        lack = "rows have no column" if read.level == "row" else "items have no"
        cause = f"in the list {lists}, {lack} {read.name!r}; {suggest_column(read.name, known)}"
        raise InputError(code.prefix + cause, code.file, code.line or read.line)


def _context_shape(site: Site, type_name: str, columns: ColumnsByType) -> Shape:
    def link(target: Parent) -> Shape:
        return {**dict.fromkeys(sorted(LINK_FACTS)), "row": dict.fromkeys(columns[target.type])}

    page_type = site.config.types[type_name]
    return {
        "row": dict.fromkeys(columns[type_name]),
        **({"rows": None} if page_type.group_by else {}),
        "parent": link(page_type.parent) if page_type.parent else _ABSENT,
        "refs": {name: link(ref) for name, ref in page_type.refs.items()},
        "lists": dict.fromkeys(page_type.lists),
        "page": {**dict.fromkeys(PAGE_FACTS), "row": dict.fromkeys(columns[type_name])},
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
    hint = suggest_column(name, known) if known else f"{'.'.join(owner)} is empty"
    if owner[-1:] == ("row",):
        return f"{'.'.join(owner)} has no column {name!r}; {hint}"
    return f"{'.'.join((*owner, name))!r} does not exist here; {hint}"
