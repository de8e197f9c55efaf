"""Every choice that a first site is made from."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from seo_pipeline.config.top_level import LANGUAGE_TAG
from seo_pipeline.domain.errors import InputError
from seo_pipeline.operations.first_site import features, shops
from seo_pipeline.operations.first_site import vocabulary as words
from seo_pipeline.operations.first_site.choices import NONE, Choices
from seo_pipeline.operations.first_site.columns import Column, Kind, named, spoken
from seo_pipeline.operations.first_site.identity import (
    Identity,
    find_identity,
    given_identity,
    groups_of,
)
from seo_pipeline.operations.first_site.naming import Name, find_name, qualify
from seo_pipeline.operations.first_site.reading import Reading
from seo_pipeline.operations.first_site.types import Types, find_types, given_types

_KIND_OF_TYPE = {
    "integer": Kind.NUMBER, "number": Kind.NUMBER, "date": Kind.DATE, "boolean": Kind.BOOLEAN,
    "list": Kind.LIST, "json": Kind.JSON, "text": Kind.TEXT,
}  # fmt: skip


@dataclass
class Outline:
    reading: Reading
    identity: Identity
    name: Name
    pages: dict[str, Column]
    """The columns that have one cell for each page. A group's rows differ in the others."""
    types: Types
    doubts: dict[str, str]
    hub: Column | None
    tags: Column | None
    image: Column | None
    position: list[Column]
    summary: Column | None
    slug: Column | None
    hidden: list[Column]
    is_shop: bool
    language: str
    has_own_script: bool

    @property
    def columns(self) -> list[Column]:
        return self.reading.columns


def outline(file: Path, choices: Choices) -> Outline:
    if choices.language and not LANGUAGE_TAG.fullmatch(choices.language):
        raise InputError(f"--language: {choices.language!r} is no language; write one like pt-BR")
    reading = Reading(file, choices)
    columns, given = reading.columns, given_types(reading.columns, choices.types)
    if choices.tags and choices.tags != NONE:
        given[named(columns, [choices.tags], "--tags")[0].name] = "list"
    for column in columns:
        column.kind = _KIND_OF_TYPE[given[column.name]] if column.name in given else column.kind
    identity, name = _identity_and_name(columns, choices, reading.table.name)
    is_shop = shops.is_shop(columns)
    pages = _page_columns(columns, identity, name)
    qualify(name, pages, identity.columns)
    hidden = [col for col in columns if col not in name.parts and _is_hidden(col, is_shop)]
    offered = [col for col in pages if col not in hidden]
    # A group's first picture stands for it.
    pictured = [col for col in columns if col not in hidden]
    hub = _chosen(columns, choices.hub, "--hub", lambda: features.find_hub(offered))
    position = _position(columns, choices.nearest, offered)
    labels = [col for col in (*identity.columns, *name.parts, hub) if col]
    texts = [col for col in labels if col.kind is not Kind.DATE]
    texts += [*hidden, *(rule.column for rule in reading.exclusions)]
    types, doubts = find_types(reading.table, columns, given, {col.name for col in texts})
    types |= {col.name: "number" for col in position if col.name not in doubts}
    typed_lists = [col for col in offered if types.get(col.name) == "list"]
    script = _script(name.parts[0])
    return Outline(
        reading,
        identity,
        name,
        {column.name: column for column in pages},
        types,
        doubts,
        hub,
        tags=_chosen(columns, choices.tags, "--tags", lambda: features.find_tags(typed_lists)),
        image=_chosen(columns, choices.image, "--image", lambda: features.find_image(pictured)),
        position=[] if any(col.name in doubts for col in position) else position,
        summary=features.find_summary([col for col in offered if col != name.parts[0]]),
        slug=features.find_slug(pages),
        hidden=hidden,
        is_shop=is_shop,
        language=choices.language or _language_of(script),
        has_own_script=script != "Latn",
    )


def _identity_and_name(
    columns: list[Column], choices: Choices, place: str
) -> tuple[Identity, Name]:
    if choices.key and choices.group_by:
        raise InputError("give either --key or --group-by, not both")
    identity, name = shops.find_products(columns) or (None, find_name(columns))
    if choices.title:
        name = Name(named(columns, choices.title, "--title"), "--title says so")
    if given := choices.key or choices.group_by:
        option = "--key" if choices.key else "--group-by"
        identity = given_identity(named(columns, given, option), is_grouped=not choices.key)
    identity = identity or find_identity(columns, name, place)
    is_mixed = identity.is_grouped and not all(_is_shared(col, identity) for col in name.parts)
    if not choices.title and (is_mixed or not name.is_sure):
        name = Name(identity.columns, "no other column names a page", ", ")
    return identity, name


def _is_hidden(column: Column, is_shop: bool) -> bool:
    is_shape = column.name == "geometry" and column.kind is Kind.JSON
    return is_shape or column.says(words.SECRET) > 0 or (is_shop and shops.is_back_office(column))


def _is_shared(column: Column, identity: Identity) -> bool:
    groups = groups_of(identity.columns)
    return all(len({column.cells[at] for at in rows} - {None}) < 2 for rows in groups)


def _page_columns(columns: Sequence[Column], identity: Identity, name: Name) -> list[Column]:
    groups, title = groups_of(identity.columns), name.parts[0].cells
    if not identity.is_grouped:
        is_whole = len(groups) == len(title)
        return [col if is_whole else col.of_rows(rows[0] for rows in groups) for col in columns]
    # Any row with a name may come first, so all of those must agree, and the rest be silent.
    named_rows = [[at for at in rows if title[at]] or rows for rows in groups]
    return [
        column.of_rows(rows[0] for rows in named_rows)
        for column in columns
        if column in name.parts
        or all(
            {column.cells[at] for at in rows} - {None} <= {column.cells[firsts[0]]}
            and len({column.cells[at] for at in firsts}) == 1
            for rows, firsts in zip(groups, named_rows, strict=True)
        )
    ]


def _chosen(
    columns: list[Column], given: str | None, option: str, find: Callable[[], Column | None]
) -> Column | None:
    if given is None:
        return find()
    if given == NONE:
        return None
    column, *others = named(columns, [given], option)
    if others:
        raise InputError(f"{option}: name one column")
    if option == "--hub" and column.kind in (Kind.LIST, Kind.JSON):
        raise InputError(f"--hub: {column!r} holds lists, and a page has one hub; use --tags")
    if option == "--image" and not (column.holds_urls or column.share(lambda cell: cell[0] == "/")):
        raise InputError(f"--image: {column!r} holds no URLs, and no paths that start with /")
    return column


def _position(columns: list[Column], given: Sequence[str], offered: list[Column]) -> list[Column]:
    if not given:
        return features.find_position(offered)
    if list(given) == [NONE]:
        return []
    found = named(columns, given, "--nearest")
    if len(found) != 2 or not all(map(features.holds_degrees, found, (90, 180))):
        cause = f"needs a latitude and then a longitude, in degrees, and not {spoken(found)}"
        raise InputError(f"--nearest: {cause}")
    return found


def _script(titles: Column) -> str:
    import icu

    letters = filter(str.isalpha, "".join(titles.sample)[:5_000])
    scripts = Counter(icu.Script.getScript(letter).getShortName() for letter in letters)
    commonest = str(scripts.most_common(1)[0][0]) if scripts else "Latn"
    is_japanese = commonest in ("Hani", "Kana", "Hira") and scripts["Hira"] + scripts["Kana"]
    return "Jpan" if is_japanese else commonest


def _language_of(script: str) -> str:
    from babel.core import get_global

    likely = get_global("likely_subtags").get(f"und_{script}", "en")
    return "en" if script == "Latn" else str(likely).partition("_")[0]
