"""What a section asks of a model's reply, and the reply as the parts that pages keep.

A part is one piece of a model's text, named by its place: `intro`, `seo.title` or `faq.0.answer`.
Checks and edits work on parts, so a field is treated like a whole section.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import orjson

from seo_pipeline.config.sections import Shape
from seo_pipeline.content.prose import json_in, prose_of
from seo_pipeline.domain.errors import UnfitReply

Parts = Mapping[str, str]
Schema = dict[str, Any]

_LIST = "items"
"""Providers want an object at the top, so a list is asked for under this name."""
_LONGEST_NAME = 40


def section_of(part: str) -> str:
    return part.partition(".")[0]


def parts_in(section: str, parts: Parts) -> dict[str, str]:
    return {part: text for part, text in parts.items() if section_of(part) == section}


def object_schema(properties: Mapping[str, Schema]) -> Schema:
    """Strict structured output wants every property required, and no other allowed."""
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": dict(properties), **closed}


def schema_of(shape: Shape) -> Schema | None:
    """Return the JSON schema of a reply, or None if it is prose."""
    return None if isinstance(shape, str) else _schema(_as_asked(shape))


def json_of(reply: str) -> object:
    try:
        return orjson.loads(json_in(reply))
    except orjson.JSONDecodeError:
        raise UnfitReply("the reply is not JSON, though a schema was asked for") from None


def accepted(shape: Shape, reply: str) -> str:
    """Return the text to store for a reply, or raise `UnfitReply`."""
    if not isinstance(shape, str):
        value = json_of(reply)
        list(_parts(_as_asked(shape), value, ()))  # which raises for a breach
        return orjson.dumps(value).decode()
    if not (text := prose_of(reply)):
        raise UnfitReply("the reply was empty")
    return text


def parts_of(section: str, shape: Shape, stored: str) -> Parts:
    if isinstance(shape, str):
        return {section: prose_of(stored) or stored}  # release 0.1.0 stored replies as they came
    value = orjson.loads(stored)
    return dict(_parts(shape, value[_LIST] if isinstance(shape, list) else value, (section,)))


def kind_of(shape: Shape, part: str) -> Shape:
    """Tell whether a part of a section of this shape is text or Markdown."""
    for name in part.split(".")[1:]:
        assert not isinstance(shape, str)
        shape = shape[0] if isinstance(shape, list) else shape[name]
    return shape


def item_places(place: str, parts: Parts) -> list[str]:
    """Return the places of a list's items, in order."""
    below = (part.removeprefix(f"{place}.") for part in parts if part.startswith(f"{place}."))
    indexes = {int(index) for rest in below if (index := section_of(rest)).isdecimal()}
    return [f"{place}.{index}" for index in sorted(indexes)]


def fits(section: str, shape: Shape, parts: Parts) -> bool:
    """Tell whether these are all the parts of a section of this shape, and no others."""
    return set(_places(shape, section, parts)) == parts.keys()


def _places(shape: Shape, place: str, parts: Parts) -> Iterator[str]:
    if isinstance(shape, str):
        yield place
    elif isinstance(shape, list):
        for item in item_places(place, parts):
            yield from _places(shape[0], item, parts)
    else:
        for name, inner in shape.items():
            yield from _places(inner, f"{place}.{name}", parts)


def _as_asked(shape: Shape) -> Shape:
    return {_LIST: shape} if isinstance(shape, list) else shape


def _schema(shape: Shape) -> Schema:
    if isinstance(shape, str):
        return {"type": "string"}
    if isinstance(shape, list):
        return {"type": "array", "items": _schema(shape[0])}
    return object_schema({name: _schema(inner) for name, inner in shape.items()})


def _parts(shape: Shape, value: object, path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    place = ".".join(path)

    def breach(cause: str) -> UnfitReply:
        return UnfitReply(f"the reply breaks its schema: {place or 'it'} {cause}")

    if isinstance(shape, str):
        if not isinstance(value, str):
            raise breach("is not text")
        if not (text := prose_of(value.replace("\0", ""))):  # PostgreSQL's text holds no NUL
            raise breach("is empty")
        yield place, text
    elif isinstance(shape, list):
        if not isinstance(value, list):
            raise breach("is not a list")
        for index, item in enumerate(value):
            yield from _parts(shape[0], item, (*path, str(index)))
    elif not isinstance(value, dict):
        raise breach("is not an object")
    else:
        for name, inner in shape.items():
            if name not in value:
                raise breach(f"lacks {name!r}")
            yield from _parts(inner, value[name], (*path, name))
        if extra := value.keys() - shape.keys():
            raise breach(f"has {min(extra)[:_LONGEST_NAME]!r}, which was not asked for")
