"""Shows a template's author how a call is written, where Python would name its own parameters."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

_FORMS = {
    "gettext": '_("Hi %(name)s", name=row.name)',
    "pgettext": 'pgettext("greeting", "Hi %(name)s", name=row.name)',
    "ngettext": 'ngettext("%(num)s inn", "%(num)s inns in %(name)s", row.inns, name=row.name)',
    "npgettext": 'npgettext("hotel", "%(num)s inn", "%(num)s inns", row.inns)',
    "number": "row.km | number, or row.km | number(digits=1)",
    "currency": 'row.price | currency("EUR"), or row.price | currency("EUR", digits=0)',
    "date": 'row.day | date, or row.day | date(format="long")',
    "join_list": 'names | join_list, or names | join_list("or")',
}


def called(function: Callable[..., Any], args: Sequence[Any], named: Mapping[str, Any]) -> Any:
    """Call a message function or a locale's filter. Unfitting arguments raise `ValueError`."""
    try:
        return function(*args, **named)
    except TypeError as error:
        if error.__traceback__ and error.__traceback__.tb_next:  # it was raised further in
            raise
        form = _FORMS[function.__name__]
        raise ValueError(f"an argument is missing or not known; write it like {form}") from None
