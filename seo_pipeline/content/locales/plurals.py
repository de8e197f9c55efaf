"""Which of a translation's plural forms a count takes."""

import gettext
import re
from collections.abc import Callable
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from seo_pipeline.content.locales.languages import cldr

_HEADER = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+);?")
_SMALL_COUNTS = range(200)
_MILLION = 1_000_000


class PluralRule(NamedTuple):
    header: str
    forms: int
    form_of: Callable[[int], int]

    @property
    def everyday_forms(self) -> int:
        """This leaves out the form that French and its kin have for round millions."""
        return len(set(map(self.form_of, _SMALL_COUNTS)))


@cache
def parse_rule(header: str) -> PluralRule:
    """Read the value of `Plural-Forms`. Raises `ValueError`."""
    if not (parts := _HEADER.fullmatch(header)):
        raise ValueError("write it like nplurals=2; plural=(n != 1);")
    rule = PluralRule(header, int(parts[1]), gettext.c2py(parts[2].strip()))
    for count in (*_SMALL_COUNTS, _MILLION):
        try:
            form = rule.form_of(count)
        except ZeroDivisionError:
            raise ValueError(f"it divides by zero for n={count}") from None
        if form not in range(rule.forms):
            raise ValueError(f"it gives the form {form} for n={count}, but nplurals={rule.forms}")
    return rule


def usual_rule(language: str) -> PluralRule:
    from babel.messages.plurals import get_plural

    return parse_rule(get_plural(cldr(language) or "en").plural_forms)


def whole_count(count: Decimal, language: str) -> int:
    """Return a count that takes the same form, since gettext's rules know no fractions."""
    if count == int(count):
        return abs(int(count))
    category = known.plural_form if (known := cldr(language)) else str
    # Where fractions have a form of their own, as in Russian, that of 2 is the nearest.
    return next((whole for whole in _SMALL_COUNTS if category(whole) == category(count)), 2)
