"""`rich_results`: structured data that lacks the shape which search engines need for a rich result.

It reads `structured_data` and the content's JSON-LD scripts: each top-level item, the members of a
`@graph`, and a `mainEntity`. A reference by `@id` is not followed. `rich_shapes` has the shapes.
"""

from collections.abc import Iterator
from typing import Any

from seo_pipeline.content.checks.json_ld import documents_of
from seo_pipeline.content.checks.rich_shapes import ANY_ITEM, SHAPES, SUBTYPES, Shape, Value
from seo_pipeline.domain.content import Content
from seo_pipeline.domain.wording import shortened

Node = dict[str, Any]
_SHOWN = 40


def rich_result_problems(content: Content) -> Iterator[tuple[str, str]]:
    """Yield each problem as a field and a message."""
    for field, document in documents_of(content):
        if "schema.org" in str(document.get("@context")):
            for node in _subjects(document):
                yield from ((field, problem) for problem in _of_subject(node))


def _subjects(node: Node) -> Iterator[Node]:
    """What the page is about. A thing that it only mentions, such as a publisher, needs less."""
    yield node
    for key in ("@graph", "mainEntity"):
        for inner in _values(node, key):
            if isinstance(inner, dict):
                yield from _subjects(inner)


def _of_subject(node: Node) -> Iterator[str]:
    names = _types(node)
    for name in names:
        if shape := SHAPES.get(SUBTYPES.get(name, name)):
            yield from _of_node(node, shape, name)
    if names:
        yield from _of_node(node, ANY_ITEM, names[0])


def _of_node(node: Node, shape: Shape, place: str, is_last: bool = False) -> Iterator[str]:
    for choices in shape.needs:
        if not any(_has(node, choice) for choice in choices.split("|")):
            yield f"{place} needs {choices.replace('|', ' or ')}"
    if shape.unless_last and not is_last and not _has(node, shape.unless_last):
        yield f"{place} needs {shape.unless_last}"
    # With an `@id`, it may be part of an item that refers to it.
    if shape.unless_part and "@id" not in node and not _has(node, shape.unless_part):
        yield f"{place} needs {shape.unless_part}"
    for key, kind in shape.holds.items():
        values = _values(node, key) if key in node else ()
        for index, value in enumerate(values):
            where = f"{place}.{key}[{index}]" if isinstance(node[key], list) else f"{place}.{key}"
            yield from _of_value(value, kind, where, index == len(values) - 1)


def _of_value(value: object, kind: Shape | Value, place: str, is_last: bool) -> Iterator[str]:
    if isinstance(kind, Value):
        literal = value.get("@value", value) if isinstance(value, dict) else value
        if not kind.accepts(literal):
            yield f"{place} must be {kind.name}, not {_shown(literal)}"
    elif not isinstance(value, dict):
        yield f"{place} must be an object of type {kind.name}, not {_shown(value)}"
    elif "@id" not in value or value.keys() - {"@id", "@type"}:  # else it is described elsewhere
        if kind.exact and kind.name not in _types(value):
            yield f"{place} needs the @type {kind.name}"
        yield from _of_node(value, kind, place, is_last)


def _types(node: Node) -> list[str]:
    """`https://schema.org/Event` and `schema:Event` are `Event`."""
    return [str(name).replace(":", "/").rpartition("/")[2] for name in _values(node, "@type")]


def _values(node: Node, key: str) -> list[Any]:
    value = node.get(key)
    return [v for v in (value if isinstance(value, list) else [value]) if v not in (None, "", {})]


def _has(node: Node, path: str) -> bool:
    key, _, rest = path.partition(".")
    values = _values(node, key)
    return any(isinstance(v, dict) and _has(v, rest) for v in values) if rest else bool(values)


def _shown(value: object) -> str:
    return shortened(repr(value), _SHOWN)
