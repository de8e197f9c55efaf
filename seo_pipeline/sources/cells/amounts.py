"""Money, percentages and local digits: a number with what people write around it."""

import re
import unicodedata
from contextlib import suppress
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from seo_pipeline.sources.cells import numbers
from seo_pipeline.sources.cells.digits import in_ascii_digits
from seo_pipeline.sources.cells.native import NativeNumber

PERCENT = "%"
POINT_CURRENCIES = frozenset("$£¥₹₩₱₪")
"""In an amount of these, a comma before three digits separates thousands."""

# Babel has these only locale by locale, among others that read as multiples or units: K, KM, S.
_WORDS = {
    "円": "¥", "元": "¥", "RMB": "¥", "CN¥": "¥", "JP¥": "¥", "원": "₩", "US$": "$", "$US": "$",
    "Euro": "€", "euro": "€", "euros": "€", "Kr": "kr", "kr": "kr", "SEK": "kr", "NOK": "kr",
    "DKK": "kr", "zł": "PLN", "Kč": "CZK", "Ft": "HUF", "lei": "RON", "лв": "BGN", "Fr": "CHF",
    "руб": "RUB", "р": "RUB", "₽": "RUB", "грн": "UAH", "₴": "UAH", "TL": "TRY", "₺": "TRY",
    "Rs": "₹", "Rp": "IDR", "RM": "MYR", "S/": "PEN", "đ": "₫", "บาท": "฿", "THB": "฿",
    "ر.س": "SAR", "د.إ": "AED", "ج.م": "EGP",
}  # fmt: skip
_LONGEST = 400
is_bare = re.compile(r"[-+]?[0-9.,]*[0-9]").fullmatch
_DRESSED = re.compile(
    r"(?P<before>[^0-9]*?)(?P<figure>[.,]?[0-9](?:.*[0-9])?)"
    r"(?:(?P<mark>[.,])[-\u2013]{1,2})?(?P<after>[^0-9]*)"
)
_MULTIPLE = re.compile(r"\s*(?:[KMBGT]|MM|MN|BN|MD|MDS|MIO|MRD)[$€£¥]")
"""As in 50 K€, which would pass for a currency such as R$."""
_UP_TO_ONE = re.compile(r"[-+]?(?:0*(?:[.,][0-9]*)?|1(?:[.,]0*)?)")
_SIGNS = re.compile(r"[-+()]")
_NO_MARKS = str.maketrans("", "", "-+()")


class Amount(NamedTuple):
    figure: str
    """The number alone, with its sign."""
    unit: str = ""
    """`PERCENT`, or a currency in one spelling."""
    decimal: str | None = None
    """The figure's decimal mark, where its script leaves no doubt."""


def split(text: str) -> Amount:
    """What is not an amount is returned whole, as a figure that will be refused."""
    if is_bare(text) or len(text) > _LONGEST:
        return Amount(text)
    decimal = "." if "\u066b" in text else None
    text = in_ascii_digits(text).strip()
    whole = Amount(text, "", decimal)
    # The point of "Rs.500" ends the word.
    if not (match := _DRESSED.fullmatch(re.sub(r"(?<=[^\W\d][a-z])\.(?=[0-9])", " ", text))):
        return whole
    before, figure, after = match.group("before", "figure", "after")
    if match["mark"] and match["mark"] not in figure:  # 1.200,- has no cents
        decimal = match["mark"]
    if _MULTIPLE.match(after):
        return whole
    words = [word for side in (before, after) if (word := side.translate(_NO_MARKS).strip())]
    units = list(map(_unit, words))
    if len(units) == 2 and units[0] == "$" and (units[1] or "").endswith("$"):  # $5 CAD
        del units[0]
    if None in units or len(set(units)) > 1 or words == [PERCENT, PERCENT]:
        return whole
    unit = "".join(filter(None, units[:1]))
    signs = "".join(_SIGNS.findall(before)), "".join(_SIGNS.findall(after))
    # Accounts write a loss so, but (1) alone may be the mark of a footnote, and 5- a range.
    if signs in (("(", ")"), ("", "-")) and (unit or not figure.isdigit()):
        return Amount(f"-{figure}", unit, decimal)
    if signs in (("", ""), ("-", ""), ("+", "")):
        return Amount(signs[0] + figure, unit, decimal)
    return whole


def _unit(word: str) -> str | None:
    if word == PERCENT:
        return word
    if known := _WORDS.get(word.removesuffix(".")):
        return known
    if re.fullmatch(r"[A-Z]{0,3}\W", word) and unicodedata.category(word[-1]) == "Sc":
        return None if word[-1] == "¢" else word
    if re.fullmatch("[A-Z]{3}", word) and (symbol := _symbols().get(word)):
        return _WORDS.get(symbol, symbol)
    return None


@cache
def _symbols() -> dict[str, str]:
    """The symbol in English of each ISO code, so that EUR and € are one currency."""
    from babel.numbers import get_currency_symbol, list_currencies

    return {code: get_currency_symbol(code, "en") for code in list_currencies()}


def unit_shown(text: str) -> str | None:
    return split(text).unit or None


def bare_shown(text: str) -> bool | None:
    """Whether it is above 1 with no unit. Beside 12%, 15 may be 0.15 as well as 15."""
    return True if is_bare(text) and not _UP_TO_ONE.fullmatch(text) else None


def decimal_shown(text: str) -> str | None:
    return numbers.decimal_shown(split(text).figure)


def as_integer(amount: Amount, decimal: str | None = None) -> int:
    if amount.unit == PERCENT:
        raise ValueError("is a percentage, which is a fraction; give the column the type number")
    return numbers.parse_integer(amount.figure, amount.decimal or decimal)


def as_number(amount: Amount, decimal: str | None = None) -> int | float:
    value = numbers.parse_number(amount.figure, amount.decimal or decimal)
    if amount.unit == PERCENT:  # dividing a float would make 0.011000000000000001 of 1.1%
        return numbers.parse_number(str(Decimal(str(value)).scaleb(-2)), ".")
    return value


def figure_in(cell: str, decimal: str) -> float | None:
    """Return the number in a cell that is not typed, if it holds one."""
    if type(cell) is NativeNumber:
        cell, decimal = cell.plain, "."
    with suppress(ValueError):
        return as_number(split(cell.strip()), decimal)
    return None


def is_figure(cell: str) -> bool:
    """Whether a cell that is not typed holds a number, with either decimal mark."""
    return figure_in(cell, ".") is not None or figure_in(cell, ",") is not None
