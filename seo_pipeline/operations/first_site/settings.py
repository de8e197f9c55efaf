"""The `site.yaml` of a first site, with comments for the person who takes it on."""

import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from seo_pipeline.content.slugs import slug
from seo_pipeline.operations.first_site import patterns, templates
from seo_pipeline.operations.first_site import vocabulary as words
from seo_pipeline.operations.first_site.columns import Column, Kind
from seo_pipeline.operations.first_site.outline import Outline
from seo_pipeline.operations.first_site.patterns import cell, literal
from seo_pipeline.sources.formats import unpacked_name

_LONGEST_LIST = 1_000
_PLAIN = re.compile(r"(?!(?i:true|false|null|yes|no|on|off|y|n)\Z)[A-Za-z_][\w./-]*\Z")
_REVIEW = "    review: none"


def settings(outline: Outline, file: str) -> str:
    return "\n".join([*_site(outline, file), "", "page_types:", *_page_types(outline)]) + "\n"


def _site(outline: Outline, file: str) -> Iterator[str]:
    title = " ".join(re.split(r"[\W_]+", Path(unpacked_name(file)).stem)).strip() or "My site"
    yield f"name: {_yaml(slug(title)[:60].strip('-'))}"
    yield f"title: {_yaml(title[0].upper() + title[1:])}"
    yield "base_url: https://www.example.com  # Change this to where the site will live."
    if outline.language != "en":
        yield f"language: {_yaml(outline.language)}"
    if outline.has_own_script or outline.language != "en":
        yield "urls: {slugs: local}"
    if outline.name.twins and outline.name.qualifiers:
        yield from ("vars:", "  # A title says more where several pages have its name.")
        yield f"  {patterns.SHARED_NAMES}: {_yaml(outline.name.twins)}"
    yield from ("", "tables:", "  data:")
    for key, value in {"path": file, **outline.reading.settings}.items():
        yield f"    {key}: {_yaml(value)}"
    yield "    # Other columns are text. A row whose cell lacks its column's type is reported."
    yield "    columns:" if outline.types else "    # columns: {price: number, opened: date}"
    yield from (f"      {_yaml(name)}: {kind}" for name, kind in outline.types.items())
    if outline.hub or outline.tags:
        yield from ("", "home:", f"  template: {templates.HOME}", "  children: false", "  lists:")
        if outline.hub:
            yield f"    hubs: {_yaml({'type': 'hub', 'order_by': _ascending([outline.hub])})}"
        if outline.tags:
            yield "    tags: {type: tag}"
        hubless = {"where": f"{cell(outline.hub)} is none"} if outline.hub else {}
        yield f"    others: {_items(outline, **hubless)}"


def _page_types(outline: Outline) -> Iterator[str]:
    yield from _item(outline)
    if hub := outline.hub:
        yield from _group("hub", outline, hub, patterns.printed(outline, hub), templates.HUB)
    if tags := outline.tags:
        yield from _group("tag", outline, tags, "{{ page.key }}", templates.TAG)
        yield from ("    lists:", f"      pages: {_items(outline, match=tags.name)}")


def _item(outline: Outline) -> Iterator[str]:
    identity = outline.identity
    yield from ("  item:", *_source(outline))
    yield "    # A page's identity. Settle it before you publish: another key is another page."
    key = [column.name for column in identity.columns]
    yield f"    {'group_by' if identity.is_grouped else 'key'}: {_yaml(key)}"
    if identity.is_grouped and (order := _row_order(outline)):
        yield f"    order_by: {_yaml(order)}"
    yield from _where(patterns.conditions(outline))
    if outline.hub:
        yield f"    parent: {_yaml({'type': 'hub', 'column': outline.hub.name})}"
    yield f"    url: {_yaml(patterns.url(outline))}"
    yield f"    title: {_yaml(patterns.title(outline))}"
    yield "    # Search results show this. Make it say what is special about each row."
    yield f"    description: {_yaml(patterns.description(outline))}"
    if outline.image:
        yield f"    image: {_yaml('{{ ' + patterns.picture(outline, outline.image) + ' }}')}"
    if outline.position or outline.tags:
        yield "    lists:"
    if outline.position:
        position = dict(zip(("latitude", "longitude"), _names(outline.position), strict=True))
        yield f"      nearest: {_yaml({'type': 'item', 'nearest': position, 'limit': 6})}"
    if outline.tags:
        yield f"      tags: {_yaml({'type': 'tag', 'keys': outline.tags.name})}"
    yield f"    template: {templates.ITEM}"
    yield "    # Every page is published, even if it is thin or much like another. Once the"
    yield "    # template says more, change this to `flagged`, so that such pages await a person."
    yield _REVIEW


def _group(name: str, outline: Outline, by: Column, value: str, template: str) -> Iterator[str]:
    label = literal(words.label_of(by.name))
    yield from ("", f"  {name}:", *_source(outline), f"    group_by: {_yaml(by.name)}")
    yield from _where([f"{cell(by)} is not none", *patterns.conditions(outline)])
    yield f"    url: {_yaml('/' + slug(by.name) + '/{{ page.key | slug }}/')}"
    yield f"    label: {_yaml(value)}"
    yield f"    title: {_yaml(f'{label}: {value}')}"
    yield f"    description: {_yaml(f'{{{{ site.title }}}} – {label}: {value}.')}"
    yield from (f"    template: {template}", _REVIEW)


def _source(outline: Outline) -> list[str]:
    """Only a product's first row says that it is a draft, and `where` sees one row at a time."""
    marks = [rule for rule in outline.reading.exclusions if rule.product]
    if not marks or not (product := marks[0].product):
        return ["    source: {table: data}"]
    handle = _identifier(product)
    tests = (f"lower({_identifier(rule.column)}) IN {tuple(rule.cells)!r}" for rule in marks)
    held = f"SELECT {handle} FROM data WHERE {' OR '.join(tests)}"
    query = f"SELECT * FROM data ANTI JOIN ({held}) USING ({handle})"
    return [f"    source: {_yaml({'query': query})}"]


def _identifier(column: Column) -> str:
    return '"{}"'.format(column.name.replace('"', '""'))


def _where(conditions: list[str]) -> Iterator[str]:
    if conditions:
        yield f"    where: {_yaml(' and '.join(conditions))}"


def _items(outline: Outline, **selection: str) -> str:
    order = _ascending(outline.name.parts)
    return _yaml({"type": "item", **selection, "order_by": order, "limit": _LONGEST_LIST})


def _row_order(outline: Outline) -> list[str]:
    """The row that has the name comes first, and then the others by place or by time."""
    named = [col for col in outline.name.parts if col not in outline.identity.columns]
    varying = [col for col in outline.columns if col.name not in outline.pages]
    timed = [col for col in varying if col.is_row_place or col.is_year or col.kind is Kind.DATE]
    return _ascending([*named, *timed[:1]])


def _ascending(columns: list[Column]) -> list[str]:
    return [name for name in _names(columns) if not name.startswith("-")]  # that would descend


def _names(columns: list[Column]) -> list[str]:
    return [column.name for column in columns]


def _yaml(value: object) -> str:
    """Write a value on one line, in quotes only where it needs them."""
    match value:
        case dict():
            return "{" + ", ".join(f"{_yaml(k)}: {_yaml(part)}" for k, part in value.items()) + "}"
        case list() | tuple():
            return f"[{', '.join(map(_yaml, value))}]"
        case str() if _PLAIN.match(value):
            return value
        case str():
            style = "'" if '"' in value and value.isprintable() else '"'
            return yaml.safe_dump(
                value, default_style=style, allow_unicode=True, width=2**30
            ).strip()
    return patterns.quoted(value)
