"""The spreadsheet formats that change what a number says: codes such as 00417, and percentages.

Formats that only dress a quantity, with decimals, separators or a currency, are left to templates.
"""

import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal
from functools import partial

Format = Callable[[float], str | None]
"""A number as the sheet shows it, or None if the format is not for such a number."""

# Colours, locales and padding, which show no text.
_UNSEEN = r"\[(?:[A-Za-z]+ ?[0-9]*|\$-[^\]]*)\]|[_*]."
_TOKEN = re.compile(rf'{_UNSEEN}|("[^"]*"|\\.|\[[^\]]*\]|.)')
_UP_TO = re.compile(r"\[<=([0-9]+)\]")
_PERCENTAGE = re.compile(r"[+#,0]*0(?:\.(0*)(#*))?(?:\\? )?%")
_DIGITS = ("0", "#")


def meaningful_format(code: str) -> Format | None:
    sections: list[list[str]] = [[]]
    for token in filter(None, _TOKEN.findall(code)):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    first = sections[0]
    if percentage := _PERCENTAGE.fullmatch("".join(first)):
        return partial(_percentage, len(percentage[1] or ""), len(percentage[2] or ""))
    # Excel's own formats for phone numbers and long ZIP codes choose a mask by size.
    if first and (bound := _UP_TO.fullmatch(first[0])) and len(sections) > 1:
        short, long, most = first[1:], sections[1], int(bound[1])
        if _is_mask(short) and _is_mask(long):
            return lambda value: _masked(short if value <= most else long, value)
    return partial(_masked, first) if _is_mask(first) else None


def _percentage(places: int, optional_places: int, value: float) -> str:
    steps = Decimal(f"{value:.15g}").scaleb(2 + places + optional_places)
    shown = steps.to_integral_value(ROUND_HALF_UP).scaleb(-places - optional_places)
    whole, _, fraction = f"{shown or Decimal(0):f}".partition(".")
    fraction = fraction.rstrip("0").ljust(places, "0")
    return f"{whole}.{fraction}%" if fraction else f"{whole}%"


def _is_mask(tokens: list[str]) -> bool:
    """Whether it pads a whole number with zeros, or puts marks between its digits."""
    if not all(token[0] in '0#"\\-()+: ' for token in tokens):
        return False
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    return tokens.count("0") > 1 or (bool(places) and places[-1] - places[0] >= len(places))


def _masked(tokens: list[str], value: float) -> str | None:
    if value < 0 or value != int(value):
        return None
    digits, pieces = str(int(value)), []
    first = next(at for at, token in enumerate(tokens) if token in _DIGITS)
    for at, token in reversed(list(enumerate(tokens))):
        if token in _DIGITS:
            cut = 0 if at == first else -1
            pieces.append(digits[cut:] or token.strip("#"))
            digits = digits[:cut]
        else:
            pieces.append(token[1:-1] if token[0] == '"' else token[-1])
    return "".join(reversed(pieces)).strip()
