"""A first site for a user's own table: which columns identify and name a row, and its files."""

import html
import json
import re
from dataclasses import dataclass
from itertools import chain, combinations
from pathlib import Path

import yaml

from seo_pipeline.content.slugs import slug
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.pages import MAX_KEY_LENGTH, page_key
from seo_pipeline.sources import Table

TEMPLATE = "templates/item.html"

Cells = dict[str, list[str | None]]

_KEY_WORDS = ("id", "key", "sku", "uuid", "ident", "identifier", "slug", "code", "isbn", "ref")
_NAME_WORDS = ("name", "title", "label", "headline", "nom", "nombre", "nome", "titel", "naam")
_MEASURE = re.compile(r"[-+]?[0-9]*[.,][0-9]+")
_AMOUNT = re.compile(r"[-+$€£ ]*[0-9][0-9.,' ]*[%$€£]?")
_SHORT_CODE = re.compile(r"[A-Z]{2,3}")
_TEXTUAL = re.compile(r"(?!https?://|[\[{]).*[^\W\d_]{2}")
_LONGEST_NAME = 150
_PAIRED_COLUMNS = 8


@dataclass
class Outline:
    columns: list[str]
    key: list[str]
    name: str
    unique: bool
    """If not, rows that have the same key share a page."""
    left_out: list[int]

    def notes(self) -> list[str]:
        key = " and ".join(map(repr, self.key))
        notes = [f"Pages are identified by {key} and named by {self.name!r}."]
        if not self.unique:
            notes.append("No columns tell every row apart, so rows that are alike share a page.")
        if self.left_out:
            rows = f"{len(self.left_out):,}, starting at row {self.left_out[0]}"
            notes.append(f"Rows that are malformed or have no key get no page: {rows}.")
        return notes


def outline(table: Table) -> Outline:
    cells: Cells = {column: [] for column in table.columns}
    numbers, left_out = [], []
    for row in table.rows({}):
        if row.problems:
            left_out.append(row.number)
            continue
        numbers.append(row.number)
        for column, value in row.values.items():
            cells[column].append(value)
    name = max(cells, key=lambda column: _name_rank(column, cells[column]))
    key, unique = _find_key(cells, name, table.name)
    left_out += [number for number, cell in zip(numbers, cells[key[0]], strict=True) if not cell]
    return Outline(table.columns, key, name, unique, sorted(left_out))


def _name_match(column: str, words: tuple[str, ...]) -> tuple[int, int]:
    """Rank a column that is called just one of the words above one whose name contains it."""
    parts = slug(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column)).split("-")
    ranks = [len(words) - words.index(part) for part in parts if part in words]
    return (0, 0) if not ranks else (2, ranks[0]) if len(parts) == 1 else (1, 0)


def _name_rank(column: str, cells: list[str | None]) -> tuple[object, ...]:
    short = (cell for cell in cells if cell and len(cell) <= _LONGEST_NAME)
    textual = set(filter(_TEXTUAL.match, short))
    variety = round(len(textual) / max(1, len(cells)), 1)
    match = _name_match(column, _NAME_WORDS)
    # `country_name` holds a name, but not this row's, and so it repeats.
    named = match if (match[0] == 2 and (any(cells) or not cells)) or variety >= 0.5 else (0, 0)
    coded = _name_match(column, _KEY_WORDS)[0] or all(map(_SHORT_CODE.fullmatch, textual))
    return named, bool(textual), not coded, variety


def _find_key(cells: Cells, name: str, place: str) -> tuple[list[str], bool]:
    def rank(column: str) -> tuple[object, ...]:
        return _name_match(column, _KEY_WORDS), column == name

    def keys(columns: tuple[str, ...]) -> list[str]:
        rows = zip(*(cells[column] for column in columns), strict=True)
        return [page_key(parts) for parts in rows if None not in parts]

    def fits(columns: tuple[str, ...]) -> bool:
        return max(map(len, keys(columns)), default=0) <= MAX_KEY_LENGTH

    usable = [column for column in sorted(cells, key=rank, reverse=True) if fits((column,))]
    if not usable:
        raise InputError("no column is short enough to identify a row; add an id column", place)
    full = [column for column in usable if None not in cells[column]]
    # A price or a latitude may be unique today, but it changes, and its page would go with it.
    stable = [c for c in full if not any(_MEASURE.fullmatch(cell or "") for cell in cells[c])]
    # So does a population. A year may still help to tell rows apart, but it comes last.
    amounts = [column for column in stable if _holds_amounts(column, cells)]
    singles = [(column,) for column in stable if column not in amounts]
    few = sorted(stable, key=lambda column: column in amounts)[:_PAIRED_COLUMNS]
    last = [*((column,) for column in full if (column,) not in singles), tuple(full)]
    for columns in chain(singles, combinations(few, 2), combinations(few, 3), last):
        if columns and len(set(keys(columns))) == len(cells[name]) and fits(columns):
            return list(columns), True
    widest = max(usable, key=lambda column: (column in full, len(set(cells[column]) - {None})))
    present = keys((widest,))
    return [widest], len(set(present)) == len(present)


def _holds_amounts(column: str, cells: Cells) -> bool:
    """Numbers are taken for identifiers only in the first column, or under a name that says so."""
    if column == next(iter(cells)) or _name_match(column, (*_KEY_WORDS, "no", "nr", "number"))[0]:
        return False
    return all(_AMOUNT.fullmatch(cell or "") for cell in cells[column])


def settings(outline: Outline, file: str, sheet: str | None) -> str:
    title = " ".join(re.split(r"[\W_]+", Path(file).stem)).strip() or "My site"
    source = f"{{path: {_yaml(file)}, sheet: {_yaml(sheet)}}}" if sheet else _yaml(file)
    key = ", ".join(map(_yaml, outline.key))
    name = _name(outline)
    return f"""\
name: {_yaml(slug(title)[:60].strip("-"))}
title: {_yaml(title[0].upper() + title[1:])}
base_url: https://www.example.com  # Change this to where the site will live.

page_types:
  item:
    source: {source}
    # A page's identity. Settle it before you publish: a row with another key is another page.
    {"key" if outline.unique else "group_by"}: [{key}]
    # Cells are text. To sort or calculate with one, give it a type:
    # columns: {{price: number, opened: date}}
    url: {_yaml("/{{ " + name + " | slug }}/")}
    title: {_yaml("{{ " + name + " }}")}
    # Search results show this. Make it say what is special about each row.
    description: {_yaml("Facts and details about {{ " + name + " }}.")}
    template: {TEMPLATE}
    # Every page is published, even if it is thin or much like another. Once the template says
    # more, change this to `flagged`, so that such pages wait for a person.
    review: none
"""


def template(outline: Outline) -> str:
    facts = "".join(
        f"  {{% if {_cell(column)} is not none %}}"
        f"<dt>{_label(column)}</dt><dd>{{{{ {_cell(column)} }}}}</dd>{{% endif %}}\n"
        for column in outline.columns
        if column != outline.name
    )
    body = f"<dl>\n{facts}</dl>\n"
    if not outline.unique:
        body = f"{{% for row in rows %}}\n{body}{{% endfor %}}\n"
    return (
        "{# One page's content. Remove the columns that should not be public, and turn the\n"
        "   rest into sentences that help a reader. #}\n"
        f"<h1>{{{{ {_name(outline)} }}}}</h1>\n{body}"
    )


def _name(outline: Outline) -> str:
    if outline.name in outline.key:
        return _cell(outline.name)
    return f"({_cell(outline.name)} or {_cell(outline.key[0])})"


def _cell(column: str) -> str:
    if column.isascii() and column.isidentifier() and not hasattr(dict, column):
        return f"row.{column}"
    return f"row[{json.dumps(column, ensure_ascii=False)}]"


def _label(column: str) -> str:
    words = column.replace("_", " ").strip() or column
    return html.escape(words[0].upper() + words[1:]).replace("{", "&#123;")


def _yaml(text: str) -> str:
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=2**30).strip()
