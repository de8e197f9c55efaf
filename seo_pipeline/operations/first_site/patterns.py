"""The Jinja that prints a cell, and the patterns of a page's title, URL and description."""

import json
import re
from keyword import iskeyword

from seo_pipeline.operations.first_site import shops
from seo_pipeline.operations.first_site import vocabulary as words
from seo_pipeline.operations.first_site.columns import Column, Kind, number_in
from seo_pipeline.operations.first_site.outline import Outline
from seo_pipeline.operations.first_site.types import Unit, unit_of

SHARED_NAMES = "shared_names"

_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_ENTITY = re.compile(r"&(?:#\d+|amp|quot|lt|nbsp|[a-z]+quo);")
_FACTS_IN_DESCRIPTION = 4
_SHORT_FACT = 35


def cell(column: Column, row: str = "row") -> str:
    name = column.name
    is_plain = _PLAIN_NAME.fullmatch(name) and not (hasattr(dict, name) or iskeyword(name))
    return f"{row}.{name}" if is_plain else f"{row}[{quoted(name)}]"


def quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def literal(text: str) -> str:
    """Return a user's text as Jinja that prints just that."""
    return f"{{{{ {quoted(text)} }}}}" if set(text) & set("{}<>&") else text


def printed(outline: Outline, column: Column, row: str = "row") -> str:
    """Return Jinja that prints a cell as a reader would write it."""
    value, kind = cell(column, row), outline.types.get(column.name)
    if kind == "date":
        return f'{{{{ {value} | date("long") }}}}'
    if kind == "boolean":
        return f'{{{{ "Yes" if {value} else "No" }}}}'
    if kind == "list":
        return f'{{{{ {value} | join(", ") }}}}'
    if kind in ("integer", "number") and not _is_printed_bare(outline, column):
        unit = unit_of(column) or Unit()
        value = f"({value} * 100) | round(9)" if "%" in "".join(unit) else value
        places = "(2)" if _has_cents(column, unit) else ""
        before, after = (literal(part) for part in unit)
        return f"{before}{{{{ {value} | number{places} }}}}{after}"
    return f"{{{{ {text_of(column, row)} }}}}"


def text_of(column: Column, row: str = "row") -> str:
    """Undo what an export did to its text: entities, and WooCommerce's line ends."""
    value = cell(column, row)
    if column.kind in (Kind.PROSE, Kind.HTML) and column.share(lambda text: "\\n\\n" in text):
        value += r' | replace("\\n", "\n")'
    is_escaped = column.share(_ENTITY.search) and not column.share(lambda text: "<" in text)
    return f"{value} | striptags" if is_escaped and not column.holds_urls else value


def _has_cents(column: Column, unit: Unit) -> bool:
    is_money = (any(unit) or column.says(words.PRICE)) and "%" not in "".join(unit)
    amounts = [number_in(text) or 0 for text in column.counts] if is_money else []
    return any(n % 1 for n in amounts) and all(round(n, 2) == n for n in amounts)


def _is_printed_bare(outline: Outline, column: Column) -> bool:
    """Years, degrees, and what may be postcodes or timestamps take no separators."""
    is_uniform = set(map(len, column.counts)) in ({4}, {5}, {10}, {13})
    is_uniform &= column.share(str.isdigit) == 1
    is_degrees = column in outline.position
    return column.is_year or is_degrees or (is_uniform and not column.says(words.AMOUNT))


def heading(outline: Outline) -> str:
    name = outline.name
    text = literal(name.joiner).join(_labelled(outline, part) for part in name.parts)
    if name.parts[1:] or name.parts[0] in outline.identity.columns:
        return text
    if text == f"{{{{ {text_of(name.parts[0])} }}}}":
        return f"{{{{ {text_of(name.parts[0])} or page.key }}}}"
    return (
        f"{{% if {cell(name.parts[0])} is none %}}{{{{ page.key }}}}{{% else %}}{text}{{% endif %}}"
    )


def title(outline: Outline) -> str:
    added = ", ".join(_labelled(outline, column) for column in outline.name.qualifiers)
    if added and outline.name.twins:
        is_twin = f"{cell(outline.name.parts[0])} in site.vars.{SHARED_NAMES}"
        return f"{heading(outline)}{{% if {is_twin} %}} ({added}){{% endif %}}"
    return f"{heading(outline)} ({added})" if added else heading(outline)


def _labelled(outline: Outline, column: Column) -> str:
    """A bare number or letter means nothing without its header."""
    is_bare = column.kind is Kind.NUMBER and not column.is_year
    is_bare |= column.length < 2 and column.share(str.isascii) == 1
    label = f"{literal(words.label_of(column.name))} " if is_bare else ""
    return label + printed(outline, column)


def url(outline: Outline) -> str:
    name, key = outline.name, outline.identity.columns
    parts = [*name.parts, *(() if name.twins else name.qualifiers)]
    parts = [outline.slug] if outline.slug else parts
    if parts[1:]:
        text = f'[{", ".join(map(cell, parts))}] | join(" ")'
        text = text if set(parts) & set(key) else f"({text} or page.key)"
    else:
        text = text_of(parts[0]) if parts[0] in key else f"({text_of(parts[0])} or page.key)"
    return f"/{{{{ {text} | slug }}}}/"


def description(outline: Outline) -> str:
    facts = "".join(
        f"{{% if {cell(col)} is not none %}} {literal(words.label_of(col.name))}: "
        f"{printed(outline, col)}.{{% endif %}}"
        for col in _main_facts(outline)
    )
    text = f"{{{{ page.label }}}}.{facts}" if facts else "Facts and details about {{ page.label }}."
    if not (summary := outline.summary):
        return text
    plain = text_of(summary) + " | striptags" * (summary.kind is Kind.HTML)
    return f"{{% if {plain} %}}{{{{ {plain} | truncate(155) }}}}{{% else %}}{text}{{% endif %}}"


def _main_facts(outline: Outline) -> list[Column]:
    said = {*outline.name.parts, *outline.name.qualifiers, *outline.position}
    facts = [
        column
        for column in outline.pages.values()
        if column not in said and column.length <= _SHORT_FACT and column.filled > 0.5
        if column.kind in (Kind.TEXT, Kind.NUMBER, Kind.DATE, Kind.LIST) and not column.holds_urls
        if column not in outline.hidden and not column.says(words.CONTACT)
        if not (outline.is_shop and shops.is_of_variant(column))
    ]
    facts.sort(
        key=lambda column: (
            len(column.counts) < 2,
            not column.says(words.CATEGORY + words.PLACE + words.PRICE),
            column.is_code,
        )
    )
    return sorted(facts[:_FACTS_IN_DESCRIPTION], key=lambda column: column.place)


def picture(outline: Outline, column: Column, row: str = "row") -> str:
    is_list = outline.types.get(column.name) == "list"
    return f"({cell(column, row)} or [none])[0]" if is_list else cell(column, row)


def conditions(outline: Outline) -> list[str]:
    """Return what a row must meet to be on the site."""
    found = [f"{cell(col)} is not none" for col in outline.identity.columns if col.filled < 1]
    for rule in outline.reading.exclusions:
        found += (
            [] if rule.product else [f"{cell(rule.column)} | lower not in {quoted(rule.cells)}"]
        )
    return found
