"""Numbers as people write them. A ValueError completes "'the cell' ..."."""

import math
import re
from decimal import Decimal

_INTEGER_LIMIT = 2**63
# Exports write 12 as 12.0 or 12.00.
_INTEGER = re.compile(r"([-+]?[0-9]+)(?:\.0*)?")
_PLAIN = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4})?")
_EITHER = re.compile(r"[-+\u2212]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_LONGEST = 400


def _grammar(decimal: str, thousands: str) -> re.Pattern[str]:
    gap = rf"[{thousands} '\u2019\u00a0\u2009\u202f]"
    in_threes = rf"[1-9][0-9]{{0,2}}(?P<gap>{gap})[0-9]{{3}}(?:(?P=gap)[0-9]{{3}})*"
    in_lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if thousands == "," else ""
    return re.compile(
        rf"(?P<sign>[-+\u2212]?)(?=[{decimal}]?[0-9])(?P<whole>[0-9]*|{in_threes}{in_lakhs})"
        rf"(?:[{decimal}](?P<fraction>[0-9]*))?(?P<exponent>[eE][-+]?[0-9]{{1,4}})?"
    )


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}


def is_ambiguous(text: str) -> bool:
    """Whether its one mark could be a decimal mark or a thousands separator, as in 1,234."""
    return _EITHER.fullmatch(text) is not None


def decimal_shown(text: str) -> str | None:
    """The decimal mark of whoever wrote this, if it can be only one."""
    fitting = [mark for mark, grammar in _GRAMMARS.items() if grammar.fullmatch(text)]
    return fitting[0] if len(fitting) == 1 else None


def parse_integer(text: str, decimal: str | None = None) -> int:
    match = _INTEGER.fullmatch(_plain(text, decimal, "an integer"))
    if not match:
        raise ValueError("is not an integer; write one like 1234")
    return _within_64_bits(match[1])


def parse_number(text: str, decimal: str | None = None) -> int | float:
    text = _plain(text, decimal, "a number")
    if match := _INTEGER.fullmatch(text):
        return _within_64_bits(match[1])
    value = float(text)
    if not math.isfinite(value):
        raise ValueError("is too large for a number")
    if value.is_integer():
        exact = round(Decimal(text))  # a float has lost digits above 2**53
        return exact if -_INTEGER_LIMIT <= exact < _INTEGER_LIMIT else value
    return value


def _within_64_bits(digits: str) -> int:
    if not -_INTEGER_LIMIT <= (value := int(digits)) < _INTEGER_LIMIT:
        raise ValueError("is beyond 64 bits; leave the column as text")
    return value


def _plain(text: str, decimal: str | None, kind: str) -> str:
    """The number as Python writes one."""
    if len(text) > _LONGEST:
        raise ValueError(f"is too long for {kind}; leave the column as text")
    if decimal is None and is_ambiguous(text):
        remedy = 'set the source\'s `decimal` to "." or ","'
        raise ValueError(
            f"is ambiguous: its mark may start decimals or separate thousands; {remedy}"
        )
    if decimal != "," and _PLAIN.fullmatch(text):
        return text
    for mark in decimal or ".,":
        if match := _GRAMMARS[mark].fullmatch(text):
            sign = match["sign"].replace("\u2212", "-")
            whole = re.sub("[^0-9]", "", match["whole"]) or "0"
            return f"{sign}{whole}.{match['fraction'] or 0}{match['exponent'] or ''}"
    if decimal and decimal_shown(text):
        raise ValueError(f"is not {kind} when the source's `decimal` is {decimal!r}")
    raise ValueError(f"is not {kind}; write one like 1234, with no unit")
