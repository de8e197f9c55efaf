"""The templates of a first site."""

from collections.abc import Iterator

from seo_pipeline.operations.first_site import patterns, shops
from seo_pipeline.operations.first_site import vocabulary as words
from seo_pipeline.operations.first_site.columns import Column, Kind
from seo_pipeline.operations.first_site.outline import Outline
from seo_pipeline.operations.first_site.patterns import cell, literal

ITEM, HUB, TAG, HOME = (f"templates/{name}.html" for name in ("item", "hub", "tag", "home"))

_ADVICE = """\
{# One page's content. Remove the columns that should not be public, and turn the
   rest into sentences that help a reader. #}"""
_NESTED = """\
{% macro nested(value) -%}
  {% if value is mapping -%}
    <ul>{% for name, own in value | items %}<li>{{ name }}: {{ nested(own) }}</li>{% endfor %}</ul>
  {%- elif value is sequence and value is not string -%}
    {% for own in value -%}
      {{ nested(own) }}{{ ", " if own is not mapping and not loop.last }}
    {%- endfor %}
  {%- else %}{{ value }}{% endif %}
{%- endmacro %}"""
_NEAREST = """\
{% if lists.nearest %}
<h2>Nearest</h2>
<ul>
  {% for near in lists.nearest %}
  <li><a href="{{ near.url }}">{{ near.label }}</a>, {{ near.distance | number(1) }} km</li>
  {% endfor %}
</ul>
{% endif %}"""


def templates(outline: Outline) -> dict[str, str]:
    files = {ITEM: list(_item(outline))}
    if outline.hub:
        files[HUB] = ["{# The layout lists this hub's pages below. #}", _group_heading(outline.hub)]
    if outline.tags:
        files[TAG] = [_group_heading(outline.tags), _links("pages")]
    if outline.hub or outline.tags:
        files[HOME] = ["<h1>{{ site.title }}</h1>"]
        for name, column in (("hubs", outline.hub), ("tags", outline.tags)):
            files[HOME] += [_links(name, _label(column))] if column else []
        files[HOME].append(_links("others", "More" if outline.hub else "Pages"))
    return {name: "\n".join(lines) + "\n" for name, lines in files.items()}


def _group_heading(column: Column) -> str:
    return f"<h1>{_label(column)}: {{{{ page.label }}}}</h1>"


def _links(name: str, heading: str = "") -> str:
    return (
        f'{{% if lists.{name} %}}\n<section class="links">\n'
        + (f"  <h2>{heading}</h2>\n" if heading else "")
        + f"  <ul>{{% for each in lists.{name} %}}"
        '<li><a href="{{ each.url }}">{{ each.label }}</a></li>{% endfor %}</ul>\n'
        "</section>\n{% endif %}"
    )


def _item(outline: Outline) -> Iterator[str]:
    shown = _shown(outline)
    varying = [column for column in shown if _varies(outline, column)]
    steady = [column for column in shown if column not in varying]
    blocks = [column for column in steady if column.kind in (Kind.PROSE, Kind.HTML, Kind.JSON)]
    summary = next((column for column in steady if column == outline.summary), None)
    yield _ADVICE
    if any(outline.types.get(column.name) == "json" for column in shown):
        yield _NESTED
    yield "<h1>{{ page.label }}</h1>"
    yield from _pictures(outline)
    if summary:
        yield _if_filled(summary, _block(outline, summary))
    if facts := [column for column in steady if column not in blocks and column is not summary]:
        yield '<dl class="facts">'
        for column in facts:
            fact = f"<div><dt>{_label(column)}</dt><dd>{_value(outline, column)}</dd></div>"
            yield f"  {_if_filled(column, fact)}"
        yield "</dl>"
    for column in blocks:
        if column is not summary:
            yield _if_filled(column, f"<h2>{_label(column)}</h2>{_block(outline, column)}")
    if varying:
        yield from _table(outline, varying)
    if outline.tags:
        yield _links("tags", _label(outline.tags))
    if outline.position:
        yield _NEAREST


def _shown(outline: Outline) -> list[Column]:
    options = shops.option_names(outline.columns) if outline.identity.is_grouped else {}
    elsewhere = [outline.image, outline.tags, *outline.name.parts, *options.values()]
    return [
        column
        for column in outline.columns
        if column not in elsewhere and column not in outline.hidden
        if not (outline.is_shop and (column.kind is Kind.EMPTY or column.holds_images))
    ]


def _varies(outline: Outline, column: Column) -> bool:
    is_of_variant = outline.is_shop and (shops.is_of_variant(column) or column.says(("option",)))
    return outline.identity.is_grouped and bool(is_of_variant or column.name not in outline.pages)


def _pictures(outline: Outline) -> Iterator[str]:
    if not (image := outline.image):
        return
    tag = '<img src="{{ picture }}" alt="{{ page.label }}" style="max-height: 20rem">'
    if outline.identity.is_grouped:
        each = patterns.picture(outline, image, "each")
        yield f"{{% for each in rows %}}{{% set picture = {each} %}}"
        is_new = "picture and loop.changed(picture)"
        yield f"  {{% if {is_new} %}}{tag}{{% endif %}}\n{{% endfor %}}"
    else:
        yield f"{{% set picture = {patterns.picture(outline, image)} %}}"
        yield f"{{% if picture %}}{tag}{{% endif %}}"


def _table(outline: Outline, columns: list[Column]) -> Iterator[str]:
    options = shops.option_names(outline.columns)
    heads, cells = [], []
    for column in columns:
        head = f"{{{{ {cell(options[column])} }}}}" if column in options else _label(column)
        pair = (
            f"<th>{head}</th>",
            f"<td>{_if_filled(column, _value(outline, column, 'each'), 'each')}</td>",
        )
        if column in options:  # a product that has no options gets one called Title
            has_it = f'{cell(options[column])} not in (none, "Title")'
            pair = (
                f"{{% if {has_it} %}}{pair[0]}{{% endif %}}",
                f"{{% if {has_it} %}}{pair[1]}{{% endif %}}",
            )
        heads.append(f"    {pair[0]}")
        cells.append(f"    {pair[1]}")
    filled = f"[{', '.join(cell(column, 'each') for column in columns)}] | reject('none') | list"
    yield from ('<div style="overflow-x: auto"><table>', "  <thead><tr>", *heads, "  </tr></thead>")
    yield from (f"  <tbody>{{% for each in rows if {filled} %}}<tr>", *cells)
    yield from ("  </tr>{% endfor %}</tbody>", "</table></div>")


def _if_filled(column: Column, html: str, row: str = "row") -> str:
    return f"{{% if {cell(column, row)} is not none %}}{html}{{% endif %}}"


def _block(outline: Outline, column: Column) -> str:
    tag = "div" if column.kind in (Kind.HTML, Kind.JSON) else "p"
    has_lines = tag == "p" and column.share(lambda text: "\n" in text)
    style = ' style="white-space: pre-line"' if has_lines else ""
    return f"<{tag}{style}>{_value(outline, column)}</{tag}>"


def _value(outline: Outline, column: Column, row: str = "row") -> str:
    value, kind = cell(column, row), outline.types.get(column.name)
    if kind == "json":
        return f"{{{{ nested({value}) }}}}"
    if column.kind is Kind.HTML:
        return f"{{{{ {patterns.text_of(column, row)} | sanitize }}}}"
    if column.holds_urls and kind == "list":
        return f"{{% for url in {value} %}}{_link('url')} {{% endfor %}}"
    return _link(value) if column.holds_urls else patterns.printed(outline, column, row)


def _link(url: str) -> str:
    return f'<a href="{{{{ {url} }}}}">{{{{ {url}.split("://")[-1] | truncate(40, true) }}}}</a>'


def _label(column: Column) -> str:
    return literal(words.label_of(column.name.removeprefix("Variant ")))
