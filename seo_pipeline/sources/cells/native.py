"""Cells that come with a type, from workbooks, JSON, Parquet and SQL, as the text of their CSV."""

import json
import math
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from seo_pipeline.config.text import unify_line_ends
from seo_pipeline.sheets.moments import duration


class NativeNumber(str):
    """The text of a real number, whose point is a decimal point whatever the source's settings."""

    __slots__ = ("_plain",)
    _plain: str

    @property
    def plain(self) -> str:
        """Its value, without the format that a workbook shows it in."""
        return getattr(self, "_plain", self)

    def shown_as(self, text: str) -> "NativeNumber":
        shown = NativeNumber(text)
        shown._plain = self
        return shown


def as_text(value: object) -> str:
    if type(value) is str:
        return unify_line_ends(value)
    match value:
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case int():
            return str(value)
        case float():
            return _float_text(value)
        case Decimal():
            return "" if value.is_nan() else NativeNumber(f"{value:f}")
        case datetime():
            at_midnight = value.time() == time() and not value.utcoffset()
            return value.date().isoformat() if at_midnight else value.isoformat(" ")
        case date() | time():
            return value.isoformat()
        case timedelta():
            return duration(value.total_seconds(), shows_seconds=True)
        case bytes() | memoryview():
            try:
                return bytes(value).decode()
            except UnicodeDecodeError:
                return value.hex()
        case dict() | list() | tuple():
            return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_in_json)
    return str(value)


def _float_text(value: float) -> str:
    if math.isnan(value):  # how data frames write an empty cell
        return ""
    text = repr(value).removesuffix(".0")
    if "e" in text and 1e-20 < abs(value) < 1e21:
        text = f"{Decimal(text):f}"
    return NativeNumber(text)


def _in_json(value: object) -> Any:
    if isinstance(value, Decimal) and value.is_finite():
        return int(value) if value == int(value) else float(value)
    return as_text(value)
