"""`destination.fields`: which ones WordPress knows, and comparing what it kept with what went."""

from collections.abc import Iterator, Mapping
from typing import Any

from seo_pipeline.destinations.protocol import DestinationError
from seo_pipeline.domain.wording import suggest

Name = tuple[str, ...]
"""A field's name is a path such as `("meta", "price")`."""

_BLANKS: dict[str, object] = {"array": [], "integer": 0, "number": 0, "boolean": False}


def check_known(spec: Mapping[str, Any], schema: Mapping[str, Any], post_type: str) -> None:
    """WordPress drops a field that it does not know, and answers as if it had kept it."""

    def require(name: str, known: Mapping[str, Any], prefix: str = "") -> None:
        writable = [field for field in known if not known[field].get("readonly")]
        if name not in writable:
            hint = f"; {suggest(name, writable)}" if writable else ""
            raise DestinationError(
                f"destination.fields: WordPress would drop {prefix}{name}, which a {post_type} "
                f"does not have in the REST API (register it with show_in_rest){hint}"
            )

    for name, value in spec.items():
        require(name, schema)
        if name == "meta" and isinstance(value, dict):
            for key in value:
                require(key, schema[name].get("properties") or {}, "meta.")


def names_in(spec: Mapping[str, Any]) -> Iterator[Name]:
    for name, value in sorted(spec.items()):
        if isinstance(value, dict):
            yield from ((name, key) for key in sorted(value))
        else:
            yield (name,)


def value_at(post: Mapping[str, Any], name: Name) -> Any:
    value: Any = post
    for key in name:
        value = value.get(key) if isinstance(value, dict) else None
    return value["raw"] if isinstance(value, dict) and "raw" in value else value


def set_at(post: dict[str, Any], name: Name, value: object) -> None:
    first, *rest = name
    post[first] = {**post.get(first, {}), rest[0]: value} if rest else value


def blank(name: Name, schema: Mapping[str, Any]) -> object:
    """Return the value that clears a field."""
    return None if len(name) > 1 else _BLANKS.get(str(schema[name[0]].get("type")), "")


def comparable(value: Any) -> Any:
    """The same for a value as sent and as returned, whatever its type and order. None if blank."""
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items()} or None
    if isinstance(value, list):
        return sorted(map(comparable, value), key=repr) or None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return None if not value or value in ("0", "false") else str(value)
