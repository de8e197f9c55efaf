"""Numbers, dates, money and lists as a language writes them. Faults are `ValueError`s."""

import datetime
import re
from collections.abc import Iterable
from copy import copy
from decimal import ROUND_HALF_UP, Decimal, InvalidOperation, localcontext
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from markupsafe import Markup, escape

from seo_pipeline.config.language_codes import primary
from seo_pipeline.content.locales.languages import cldr, direction

if TYPE_CHECKING:
    from babel import Locale
    from babel.numbers import NumberPattern

_MOST_DIGITS = 400
_DATE_STYLES = ("short", "medium", "long", "full")
_LIST_STYLES = {"and": "standard", "or": "or"}
_SPANISH_WORDS = {
    "and": ("e", r"[ií]|h[ií](?![aeoáéó])"),
    "or": ("u", r"h?[oó]|8|11(?:\.?[0-9]{3})*(?![0-9])"),
}
"""Spanish changes `y` and `o` before a word that starts with the same sound."""
_MINUTE_FOR_MONTH = re.compile(r"[dy][^a-zA-Z]*m|^[^hHkK]*m[^a-zA-Z]*[dy]")
_QUOTED = re.compile(r"'[^']*'")


class Formatted(str):
    """A number's text that still knows its amount, so that it can choose a plural form."""

    amount: Decimal


class _Numerals(NamedTuple):
    """Tables for `str.translate`, from what Babel writes in English."""

    digits: dict[int, str]
    signs: dict[int, str]


def as_decimal(value: object, user: str) -> Decimal | None:
    """Read a number, or text that holds one. `user` names what needs it, for the error."""
    if isinstance(value, Formatted):
        return value.amount
    if not (text := _text_of(value)):
        return None
    try:
        amount = Decimal(text.removesuffix(".0") if isinstance(value, float) else text)
    except InvalidOperation:
        amount = Decimal("NaN")
    if not amount.is_finite() or len(text) + abs(amount.adjusted()) > _MOST_DIGITS:
        raise ValueError(f"`{user}` needs a number, not {text[:40]!r}")
    return amount


def number(language: str, value: object, digits: int | None = None) -> str:
    """Without `digits`, every decimal place that the value has is kept."""
    if (amount := as_decimal(value, "number")) is None:
        return ""
    return _number(language, str(amount), digits)


@lru_cache(maxsize=4096, typed=True)
def _number(language: str, amount: str, digits: int | None) -> str:
    """It takes text, since 1.0 and 1.00 are equal as numbers and print differently."""
    return _formatted(language, Decimal(amount), _known(language).decimal_formats[None], digits)


def currency(language: str, value: object, code: object, digits: int | None = None) -> str:
    from babel import numbers

    if (amount := as_decimal(value, "currency")) is None:
        return ""
    code, known = _text_of(code).upper(), _known(language)
    if code not in _known("en").currencies:
        raise ValueError(f"`currency` needs a code such as EUR or USD, not {code[:40]!r}")
    digits = numbers.get_currency_precision(code) if digits is None else digits
    symbol = numbers.get_currency_symbol(code, known)
    return _formatted(language, amount, known.currency_formats["standard"], digits, symbol)


def _formatted(
    language: str, amount: Decimal, pattern: "NumberPattern", digits: int | None, symbol: str = ""
) -> Formatted:
    if digits is None:
        digits = max(0, -int(amount.as_tuple().exponent))
    elif type(digits) is not int or digits not in range(_MOST_DIGITS):
        raise ValueError(f"the digits must be a whole number from 0, not {digits!r}")
    exact = copy(pattern)
    exact.frac_prec = digits, digits
    with localcontext(prec=3 * _MOST_DIGITS, rounding=ROUND_HALF_UP):
        amount = round(amount, digits) + 0  # adding takes the sign from a zero
        # In English first, as Babel takes the Swiss separator for a quote, and keeps Latin digits.
        text = exact.apply(amount, _known("en"))
    numerals = _numerals(language)
    text = text.translate(numerals.signs).translate(numerals.digits)
    # CLDR parts a symbol's letters from the digits, as in CHF 5.00.
    if symbol[-1:].isalpha():
        text = re.sub(r"¤(?=\d)", "¤\xa0", text)
    if symbol[:1].isalpha():
        text = re.sub(r"(?<=\d)¤", "\xa0¤", text)
    formatted = Formatted(text.replace("¤", symbol))
    formatted.amount = amount
    return formatted


def date(language: str, value: object, format: str = "medium") -> str:
    from babel import dates

    if not (text := _text_of(value)):
        return ""
    try:
        moment = datetime.datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"`date` needs a date such as 2031-04-30, not {text[:40]!r}") from None
    known, digits = _known(language), _numerals(language).digits
    if format in _DATE_STYLES:
        return dates.format_date(moment, format, known).translate(digits)
    fields = _QUOTED.sub("", str(format))
    if "%" in fields or not set(re.findall("[a-zA-Z]", fields)) <= dates.PATTERN_CHARS.keys():
        styles = ", ".join(_DATE_STYLES)
        raise ValueError(f"`date` needs {styles} or a pattern like 'd MMMM y', not {format!r}")
    if ("Y" in fields and "w" not in fields) or "DD" in fields.replace("DDD", ""):
        cause = "Y is the year of a week, and D the day of a year; write it like 'yyyy-MM-dd'"
        raise ValueError(f"in the `date` pattern {format!r}, {cause}")
    if _MINUTE_FOR_MONTH.search(fields):
        cause = "m is the minute, and M the month; write it like 'dd.MM.yyyy'"
        raise ValueError(f"in the `date` pattern {format!r}, {cause}")
    written = dates.format_datetime(moment, format, locale=known)
    # A pattern of numbers alone is often for a machine, as in <time datetime>.
    return written.translate(digits) if re.search("MMM|LLL|E", fields) else written


def join_list(language: str, value: Iterable[Any] | None, word: str = "and") -> str:
    """The result is markup if any item is, such as a link, and then the others are escaped."""
    from babel.lists import format_list

    if word not in _LIST_STYLES:
        raise ValueError(f"`join_list` takes 'and' or 'or', not {word!r}")
    given = [value] if isinstance(value, str) or not isinstance(value, Iterable) else value
    items = [item for item in given if _text_of(item)]
    is_markup = any(isinstance(item, Markup) for item in items)
    texts = [str(escape(item) if is_markup else item) for item in items]
    style: Any = _LIST_STYLES[word]
    joined = format_list(texts, style, _known(language))
    if primary(language) == "es" and len(texts) > 1:
        other, sound = _SPANISH_WORDS[word]
        last = Markup(texts[-1]).striptags() if is_markup else texts[-1].lstrip()
        if re.match(sound, last, re.IGNORECASE):
            joined = f"{joined.removesuffix(texts[-1]).rsplit(maxsplit=1)[0]} {other} {texts[-1]}"
    return Markup(joined) if is_markup else joined


def _text_of(value: object) -> str:
    return "" if value is None else str(value).strip()


def _known(language: str) -> "Locale":
    """A language that CLDR lacks is formatted as English."""
    return cldr(language) or _known("en")


@cache
def _numerals(language: str) -> _Numerals:
    known = _known(language)
    system = known.default_numbering_system
    symbols = {**known.number_symbols["latn"], **known.number_symbols.get(system, {})}
    signs = {ord(","): symbols["group"], ord("."): symbols["decimal"]}
    if direction(language) == "rtl":  # this one has the mark that keeps it beside its digits
        signs[ord("-")] = symbols["minusSign"]
    if system == "latn":
        return _Numerals({}, signs)
    import icu  # Babel has no table of digits

    digits = icu.NumberingSystem.createInstanceByName(system).getDescription()
    return _Numerals(dict(enumerate(digits, ord("0"))), signs)
