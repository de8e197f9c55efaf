"""Encodes and decodes a job's input: all that a page's templates may see, as the plan found it."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

import orjson

from seo_pipeline.config.locales import Locale
from seo_pipeline.config.pages import PageType
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.locales.languages import language_name
from seo_pipeline.content.urls import Address
from seo_pipeline.domain.pages import split_type
from seo_pipeline.domain.rows import Values

Context = dict[str, Any]

_address = lru_cache(maxsize=16)(Address)


class Counted(NamedTuple):
    """This stands for a large group whose templates read only its first row and its size."""

    first: bytes
    size: int


Rows = bytes | list[bytes] | Counted
"""This is a page's own row, or its group's rows, encoded as JSON."""


def encode_rows(rows: Rows) -> bytes:
    """Return the rows as members of a JSON object. A group's first row is not stored twice."""
    if isinstance(rows, bytes):
        return b'"row":' + rows
    if isinstance(rows, Counted):
        return b'"row":%b,"size":%d' % rows
    return b'"rows":[%b]' % b",".join(rows)


def encode(
    rows: Rows, parent: bytes | None, refs: Mapping[str, bytes | None], others: Iterable[bytes] = ()
) -> bytes:
    """Join parts that are JSON already. `others` are members that only some pages have."""
    named = [orjson.dumps(name) + b":" + (ref or b"null") for name, ref in refs.items()]
    parts = encode_rows(rows), parent or b"null", b",".join(named), b",".join((b"", *others))
    return b'{%b,"parent":%b,"refs":{%b}%b}' % parts


def decode(payload: bytes, config: SiteConfig, type_name: str) -> Context:
    context: Context = orjson.loads(payload)
    page_type = config.types[type_name]
    dates = [*_date_columns(page_type), *context.pop("dates", ())]
    _restore_rows(context, dates)
    if former := context.get("former"):
        _complete_former(former, context, dates)
        _restore_links(former, config, page_type)
    _restore_links(context, config, page_type)
    context.pop("related", None)
    context.pop("unchanged", None)
    if page := context.get("page"):
        canonical = page["url"] and _address(config.base_url).absolute(page["url"])
        named = naming(config, config.locale_of(type_name), type_name, page["key"])
        page.update(named, canonical=canonical, row=context["row"])
    return context


def naming(config: SiteConfig, locale: Locale, type_name: str | None, key: str) -> Context:
    """Return the facts of `page` that say which page it is."""
    return {
        "type": type_name and split_type(type_name)[0],
        "key": plain_key(key, config.types.get(type_name or "")),
        "locale": locale.language,
        "language_name": language_name(locale.language),
    }


def plain_key(key: str, page_type: PageType | None) -> str:
    """Return a key as templates see it. One of several columns is stored percent-encoded."""
    return unquote(key) if page_type and page_type.identity[1:] else key


def row_of(row: bytes, page_type: PageType, dates: Iterable[str]) -> Values:
    values: Values = orjson.loads(row)
    _restore_dates([values], [*_date_columns(page_type), *dates])
    return values


def own_row(payload: bytes, page_type: PageType | None) -> Values:
    """Return a page's `row`. Its type is None if the site no longer has it."""
    stored = orjson.loads(payload)
    row: Values = (stored.get("rows") or [stored["row"]])[0]
    _restore_dates(
        [row], [*(_date_columns(page_type) if page_type else ()), *stored.get("dates", ())]
    )
    return row


def related_of(payload: bytes) -> tuple[str, list[str]]:
    """Return the type and the keys of a page's `related` list."""
    listed_type, keys = orjson.loads(payload).get("related", ("", []))
    return listed_type, keys


def has_unchanged(payload: bytes) -> bool:
    """Tell, without decoding it, whether `cells_of` may name any column."""
    return b',"unchanged":[' in payload


def cells_of(payload: bytes) -> tuple[list[Values], list[str], list[object]]:
    """Return a translation's rows, their columns that are unchanged, and other pages' facts."""
    stored = orjson.loads(payload)
    linked = [stored[name] for name in ("parent", "refs", "lists") if stored.get(name)]
    return stored.get("rows") or [stored["row"]], stored.get("unchanged", []), linked


def stored_rows(payload: bytes) -> tuple[list[Values], int]:
    """Return a payload's rows, with dates left as text, and how many rows made the page."""
    stored = orjson.loads(payload)
    rows = stored.get("rows") or [stored["row"]]
    return rows, stored.get("size", len(rows))


def _restore_rows(context: Context, dates: list[str]) -> None:
    _restore_dates(context.get("rows") or [context["row"]], dates)
    if "rows" in context:
        context["row"] = context["rows"][0]
    elif "size" in context:
        context["rows"] = [None] * context.pop("size")


def _complete_former(former: Context, context: Context, dates: list[str]) -> None:
    """Only the rows that differ are stored. Make them a context to lay over the page's own."""

    def having(row: Values | None, facts: Context | None) -> Context | None:
        return facts and facts | {"row": row} if row else deepcopy(facts)

    if "row" in former or "rows" in former:
        _restore_rows(former, dates)
    of_refs = former.pop("of_refs", {})
    former["parent"] = having(former.pop("of_parent", None), context["parent"])
    former["refs"] = {name: having(of_refs.get(name), ref) for name, ref in context["refs"].items()}
    if of_lists := former.pop("of_lists", None):
        lists = context["lists"]
        former["lists"] = lists | {n: list(map(having, of_lists[n], lists[n])) for n in of_lists}


def _restore_links(context: Context, config: SiteConfig, page_type: PageType) -> None:
    others = [(context["parent"], page_type.parent)]
    others += [(context["refs"].get(name), ref) for name, ref in page_type.refs.items()]
    for facts, link in others:
        if facts and link:
            _restore_others([facts], config.types[link.type])
            if "title" in facts:
                facts.setdefault("label", facts["title"])
    for name, items in context.get("lists", {}).items():
        if name in page_type.lists:
            _restore_others(items, config.types[page_type.lists[name].type])


def _restore_others(pages: list[Context], page_type: PageType) -> None:
    declared = _date_columns(page_type)
    for facts in pages:
        if "row" in facts and (declared or "dates" in facts):
            _restore_dates([facts["row"]], [*declared, *facts.pop("dates", ())])


def _date_columns(page_type: PageType) -> list[str]:
    return [column for column, kind in page_type.columns.items() if kind == "date"]


def _restore_dates(rows: list[Values], columns: list[str]) -> None:
    """Turn the cells of date columns, which JSON holds as text, back into dates."""
    for column in columns:
        for row in rows:
            if isinstance(row.get(column), str):
                with suppress(ValueError):  # a live page's row may be older than the column's type
                    row[column] = date.fromisoformat(row[column])
