"""The console's Jinja environment and its filters, which `dev` and `try` share."""

from datetime import datetime
from pathlib import Path

import jinja2
import orjson

from seo_pipeline.content.locales.languages import language_name
from seo_pipeline.domain.clock import SYSTEM_CLOCK
from seo_pipeline.operations.formats import money, span
from seo_pipeline.operations.pages.readable_urls import readable_url
from seo_pipeline.operations.signals import words as search_words

_HERE = Path(__file__).parent


def _cell(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return orjson.dumps(value).decode()


def _ago(stamp: str) -> str:
    seconds = SYSTEM_CLOCK.time() - datetime.fromisoformat(stamp).timestamp()
    return "just now" if seconds < 60 else f"{span(seconds // 60 * 60)} ago"


def _compact(number: int) -> str:
    for sign, size in (("M", 10**6), ("k", 10**3)):
        if number >= size:
            return f"{number / size:g}{sign}"
    return str(number)


TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader([_HERE / "templates", _HERE / "static"]),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals["search_words"] = search_words
TEMPLATES.filters.update(
    ago=_ago,
    cell=_cell,
    compact=_compact,
    figure=search_words.figure,
    language=lambda code: language_name(code, in_english=True),
    readable=readable_url,
    span=span,
    money=money,
    n="{:,.0f}".format,
    words=lambda name: str(name).replace("_", " "),
    percent=lambda share: "–" if share is None else f"{share:.1%}".replace(".0%", "%"),
)
