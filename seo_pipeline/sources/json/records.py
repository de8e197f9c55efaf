"""Where a JSON document keeps its records, and the shapes that they come in."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.wording import listed, suggest

WHOLE = "."
"""The place of records that are the document itself."""
KEY_COLUMN = "_key"

_SEARCHED_DEPTH = 6
_COMPARED = 20


class SeveralPlaces(InputError):
    largest = WHOLE


def places_in(document: Any) -> dict[str, Any]:
    """Return whatever looks like records, by its place, such as `data.items`."""
    return dict(_places(document, ()))


def default_place(document: Any, places: dict[str, Any], path: Path) -> str:
    if isinstance(document, list):
        return WHOLE
    # A list at the top comes first, as it always has.
    tops = [at for at in places if at in document and _has_objects(document[at])]
    choices = tops or list(places)
    if not choices:
        raise InputError('the file needs a list of objects, like [{"id": 1}]', path)
    if choices[1:]:
        cause = f"the rows may be in any of {listed(list(map(repr, choices)))}"
        error = SeveralPlaces(f"{cause}; set the source's `records`", path)
        error.largest = largest(places)
        raise error
    return choices[0]


def largest(places: dict[str, Any]) -> str:
    return max(places, key=lambda at: len(_as_objects(places[at])))


def records_at(document: Any, place: str, places: dict[str, Any], path: Path) -> list[Any]:
    found = places[place] if place in places else _follow(document, place)
    if not isinstance(found, list | dict):
        raise InputError(f"there are no `records` at {place!r}; {suggest(place, places)}", path)
    return _as_objects(found)


def _follow(value: Any, place: str) -> Any:
    for step in filter(None, place.split(".")):
        value = dict(_members(value)).get(step)
    return value


def _members(value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        yield from value.items()
    elif isinstance(value, list):
        yield from ((str(at), item) for at, item in enumerate(value))


def _places(value: Any, steps: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    is_records = _has_objects(value) or _is_grid(value) or _is_keyed(value) or _is_columns(value)
    if is_records:
        yield ".".join(steps) or WHOLE, value
    # Some APIs answer with a pair: an object about the reply, and then the list.
    is_pair = isinstance(value, list) and len(value) == 2 and not steps
    if len(steps) < _SEARCHED_DEPTH and (is_pair or (isinstance(value, dict) and not is_records)):
        for step, member in _members(value):
            if not is_pair or isinstance(member, list):
                yield from _places(member, (*steps, step))


def _has_objects(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _is_grid(value: Any) -> bool:
    """A list for each row, after one of the columns' names."""
    if not (isinstance(value, list) and value[1:2] and isinstance(names := value[0], list)):
        return False
    is_header = all(isinstance(name, str) for name in names) and 0 < len(set(names)) == len(names)
    return is_header and all(isinstance(row, list) and len(row) == len(names) for row in value)


def _is_keyed(value: Any) -> bool:
    """An object whose values are like objects, each under its identifier."""
    if not isinstance(value, dict) or len(value) < 2:
        return False
    if not all(isinstance(item, dict) for item in value.values()):
        return False
    keys = list(map(set, islice(value.values(), _COMPARED)))
    return 2 * len(set.intersection(*keys)) > min(map(len, keys))


def _is_columns(value: Any) -> bool:
    """An object with a list of cells for each column."""
    if not isinstance(value, dict) or len(value) < 2:
        return False
    sizes = {len(own) if isinstance(own, list) else 0 for own in value.values()}
    return len(sizes) == 1 and sizes != {0} and not any(map(_has_objects, value.values()))


def _as_objects(records: list[Any] | dict[str, Any]) -> list[Any]:
    if isinstance(records, list):
        if _is_grid(records):
            return [dict(zip(records[0], row, strict=True)) for row in records[1:]]
        return records
    if _is_columns(records):
        rows = zip(*records.values(), strict=True)
        return [dict(zip(records, row, strict=True)) for row in rows]
    return [
        type(item)({KEY_COLUMN: key} | item) if isinstance(item, dict) else item
        for key, item in records.items()
    ]
