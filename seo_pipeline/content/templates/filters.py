"""The filters that templates get: ours, and Jinja's own taught that an empty cell is no text."""

from collections.abc import Iterable, Mapping
from decimal import Decimal, InvalidOperation
from functools import wraps
from typing import Any

from jinja2 import Undefined, pass_eval_context
from jinja2.filters import FILTERS, make_attrgetter, sync_do_join
from jinja2.nodes import EvalContext
from markupsafe import Markup

from seo_pipeline.config.locales import Locale
from seo_pipeline.content.templates.empty_cells import Filter, empty_cell_filters
from seo_pipeline.content.templates.locale_filters import locale_filters
from seo_pipeline.content.templates.markdown import markdown_html, sanitized_html
from seo_pipeline.content.templates.prompt_filters import facts

_TEXT_FILTERS = (
    "capitalize", "center", "count", "e", "escape", "forceescape", "indent", "length",
    "lower", "safe", "string", "striptags", "title", "trim", "upper", "urlencode", "wordcount",
)  # fmt: skip
_TEXT_FILTERS_GIVEN_STATE = ("truncate", "urlize", "wordwrap")


def blank(value: object) -> object:
    """An empty cell as empty text; anything else as it is."""
    return "" if value is None else value


def _markdown(value: object) -> Markup:
    return markdown_html(str(blank(value)))


def _sanitize(value: object) -> Markup:
    return sanitized_html(str(blank(value)))


def thousands(value: object, separator: str = ",", point: str = ".") -> str:
    """A number, or text that holds one, with its digits in groups of three."""
    text = str(blank(value)).strip()
    if not text:
        return ""
    try:
        grouped = f"{Decimal(text):,}"
    except InvalidOperation:
        raise ValueError(f"`thousands` needs a number, not {text!r}") from None
    if isinstance(value, float):
        grouped = grouped.removesuffix(".0")
    return grouped.translate({ord(","): separator, ord("."): point})


def _questions(
    items: Iterable[Mapping[str, Any]], question: str = "question", answer: str = "answer"
) -> list[dict[str, Any]]:
    """Turn a list of questions and answers into the `mainEntity` of an FAQPage."""
    try:
        pairs = [(item[question], {"@type": "Answer", "text": item[answer]}) for item in items]
    except (KeyError, TypeError):
        raise ValueError(f"`questions` needs items that have {question} and {answer}") from None
    return [{"@type": "Question", "name": name, "acceptedAnswer": said} for name, said in pairs]


def _default(value: object, default_value: object = "", boolean: bool = False) -> object:
    if value is None or isinstance(value, Undefined) or (boolean and not value):
        return default_value
    return value


@pass_eval_context
def _join(
    state: EvalContext, value: Iterable[Any] | None, d: str = "", attribute: str | int | None = None
) -> str:
    items = () if value is None else value
    if attribute is not None:
        items = map(make_attrgetter(state.environment, attribute), items)
    return sync_do_join(state, [item for item in items if item is not None], d)


def _blanking(function: Filter, positions: int) -> Filter:
    """`function`, with None read as "" in its first arguments. Later ones may be options."""

    @wraps(function)
    def wrapper(*args: object, **options: object) -> object:
        return function(*map(blank, args[:positions]), *args[positions:], **options)

    return wrapper


def all_filters(locale: Locale | None) -> dict[str, Filter]:
    filters: dict[str, Any] = {**FILTERS, **empty_cell_filters()}
    # The same row must always make the same page.
    del filters["random"]
    filters |= {name: _blanking(filters[name], 1) for name in _TEXT_FILTERS}
    filters |= {name: _blanking(filters[name], 2) for name in _TEXT_FILTERS_GIVEN_STATE}
    return filters | {
        **locale_filters(locale, filters),
        "format": _format,
        "replace": _blanking(filters["replace"], 4),
        "default": _default,
        "d": _default,
        "facts": facts,
        "join": _join,
        "markdown": _markdown,
        "questions": _questions,
        "sanitize": _sanitize,
        "thousands": thousands,
    }


def _format(pattern: object, *values: object, **named: object) -> object:
    jinja_format: Any = FILTERS["format"]
    named = {name: blank(value) for name, value in named.items()}
    return jinja_format(blank(pattern), *map(blank, values), **named)
