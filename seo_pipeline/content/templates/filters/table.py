"""The filters that templates get: ours, and Jinja's own taught that an empty cell is no text."""

from collections.abc import Iterable, Mapping
from decimal import Decimal, InvalidOperation
from typing import Any

from jinja2 import Undefined, pass_eval_context
from jinja2.filters import FILTERS, do_replace, make_attrgetter, sync_do_join
from jinja2.nodes import EvalContext
from markupsafe import Markup

from seo_pipeline.config.locales import Locale
from seo_pipeline.content.templates.filters.empty_cells import empty_cell_filters
from seo_pipeline.content.templates.filters.facts import facts
from seo_pipeline.content.templates.filters.localized import locale_filters
from seo_pipeline.content.templates.limits.costs import Filter, metered
from seo_pipeline.content.templates.limits.meter import SMALL, check_size
from seo_pipeline.content.templates.limits.operators import size_of
from seo_pipeline.content.templates.markdown import markdown_html, sanitized_html

_TEXT_FILTERS = (
    "capitalize", "center", "count", "e", "escape", "forceescape", "indent", "length",
    "lower", "safe", "string", "striptags", "title", "trim", "truncate", "upper", "urlencode",
    "urlize", "wordcount", "wordwrap",
)  # fmt: skip


def blank(value: object) -> Any:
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
    if len(grouped) > SMALL:
        check_size(len(grouped) // 4 * size_of(separator))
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
    filled = [item for item in items if item is not None]
    check_size(sum(map(size_of, filled)) + len(filled) * size_of(d))
    return sync_do_join(state, filled, d)


@pass_eval_context
def _replace(state: EvalContext, s: Any, old: Any, new: Any, count: int | None = None) -> str:
    return do_replace(state, blank(s), blank(old), blank(new), count)


def all_filters(locale: Locale | None) -> dict[str, Filter]:
    filters: dict[str, Any] = {**FILTERS, **empty_cell_filters()}
    # The same row must always make the same page.
    del filters["random"]
    every: dict[str, Any] = filters | {
        **locale_filters(locale, filters),
        "format": _format,
        "replace": _replace,
        "default": _default,
        "d": _default,
        "facts": facts,
        "join": _join,
        "markdown": _markdown,
        "questions": _questions,
        "sanitize": _sanitize,
        "thousands": thousands,
    }
    return {name: metered(name, own, blanks=name in _TEXT_FILTERS) for name, own in every.items()}


def _format(pattern: object, *values: object, **named: object) -> object:
    jinja_format: Any = FILTERS["format"]
    named = {name: blank(value) for name, value in named.items()}
    return jinja_format(blank(pattern), *map(blank, values), **named)
