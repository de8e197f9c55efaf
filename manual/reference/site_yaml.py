"""The reference of `site.yaml`, from the settings classes."""

from collections.abc import Iterator
from pkgutil import resolve_name
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel

from manual.reference.markdown import codes, heading, item, link, summary
from seo_pipeline.config.checks import Check, Checks, Level, OwnCheck
from seo_pipeline.config.deploy import DeploySettings
from seo_pipeline.config.descriptions import description, written_default
from seo_pipeline.config.destinations import KINDS, CustomSettings
from seo_pipeline.config.environments import Environment, Environments
from seo_pipeline.config.home import Home
from seo_pipeline.config.lists import Children, Feed, PageList
from seo_pipeline.config.locales import LocaleSettings
from seo_pipeline.config.models import Model
from seo_pipeline.config.pages import OneOff, PageType
from seo_pipeline.config.publishing import Publishing
from seo_pipeline.config.queue import Queue
from seo_pipeline.config.schedules import Schedules
from seo_pipeline.config.search import Search
from seo_pipeline.config.sections import Section
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.config.sources import Source
from seo_pipeline.config.tables import NamedTable
from seo_pipeline.config.urls import Urls

Block = type[BaseModel]

_INTRODUCTION = """# site.yaml

Each key has its default in parentheses or after "Default:". Your editor shows each key's full
description, from the JSON Schema that [`schema`](commands.md#schema) prints.

- Paths are relative to the file. An unknown or repeated key is an error. Anchors and `<<` work.
- A pattern is Jinja text: quote it if it starts with `{{` or holds `: `.
- An expression is Jinja without braces, such as `"row.size > 3"`.
- Columns are one name or a list.
- A duration is like `500ms`, `30s`, `5m`, `2h` or `90d`.
- Switches also take `yes`, `no`, `on` and `off`. Elsewhere `no`, `00417` and dates stay text.
- "Variable" means an environment variable."""

# A class that is not here has its keys listed under the key that takes it.
_HEADINGS: dict[Block, str] = {
    Urls: "urls",
    Home: "home",
    PageType: "page_types",
    PageList: "page_types.*.lists",
    Children: "page_types.*.children",
    Section: "page_types.*.sections",
    Checks: "page_types.*.checks",
    Source: "source",
    NamedTable: "tables",
    OneOff: "pages",
    Feed: "feeds",
    LocaleSettings: "locales",
    Model: "models",
    Publishing: "publishing",
    DeploySettings: "deploy",
    Queue: "queue",
    Schedules: "schedules",
    Search: "search",
    Environment: "environments",
}
_DESTINATION = "destination"


def page() -> Iterator[str]:
    yield _INTRODUCTION
    yield heading("Top level")
    yield from _keys(SiteConfig)
    yield from _keys(Environments)
    for block, title in _HEADINGS.items():
        yield heading(title, 3 if "." in title else 2)
        yield from _block(block)
        if block is Model:
            yield from _destinations()


def _block(block: Block) -> Iterator[str]:
    if block is OneOff:
        yield f"Each takes these keys of {link('page_types')}: {codes(block.model_fields)}."
    elif block is NamedTable:
        yield f"Each is a {link('source')} that reads no other table, and also takes:\n"
        yield from _keys(block, besides=Source)
    elif block is Checks:
        levels = codes(get_args(Level))
        yield f"Each takes a severity ({levels}), or a mapping with `severity` and its settings.\n"
        yield from _keys(block)
        yield "\nAny other name is a check of your own:\n"
        yield from _keys(OwnCheck)
    else:
        yield from _keys(block)


def _destinations() -> Iterator[str]:
    yield heading(_DESTINATION).rstrip()
    kinds = {kind: resolve_name(name) for kind, name in KINDS.items()}
    for kind, block in (kinds | {"your own": CustomSettings}).items():
        yield heading(f"{_DESTINATION}: {kind}", 3)
        yield from _keys(block)


def _keys(block: Block, depth: int = 0, besides: Block | None = None) -> Iterator[str]:
    for name, field in sorted(block.model_fields.items(), key=lambda own: not own[1].is_required()):
        if besides and name in besides.model_fields:
            continue
        text = summary(description(block, name), f"the key {block.__name__}.{name}")
        types = list(_types_in(field.annotation))
        inner = next((own for own in types if _is_block(own)), None)
        title = _DESTINATION if (block, name) == (SiteConfig, _DESTINATION) else None
        if title := title or _HEADINGS.get(inner):  # type: ignore[arg-type]
            text += f" See {link(title)}."
        yield item(field.alias or name, text, _note(block, name, types), depth)
        if inner and not title:
            yield from _keys(inner, depth + 1, Check if block is Checks else None)


def _note(block: Block, name: str, types: list[Any]) -> str:
    """Say that a key is required or give its default, and then its other choices."""
    default = written_default(block, name)
    taken = (default or "").strip("[]")
    choices = [own for own in types if isinstance(own, str) and own != taken]
    first = "required" if block.model_fields[name].is_required() else default and f"`{default}`"
    lead = "or " if default else "one of " * (len(choices) > 1)
    return "; ".join(filter(None, [first, lead + codes(choices) if choices else None]))


def _types_in(annotation: Any) -> Iterator[Any]:
    """Yield every type within an annotation, and the values of its `Literal`s."""
    yield annotation
    for argument in get_args(annotation):
        yield from [argument] if get_origin(annotation) is Literal else _types_in(argument)


def _is_block(annotation: Any) -> bool:
    is_class = isinstance(annotation, type) and not get_origin(annotation)
    return is_class and issubclass(annotation, BaseModel)
