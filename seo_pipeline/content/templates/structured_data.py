"""A page type's `structured_data`, compiled to a function from a context to JSON-LD."""

from collections.abc import Callable, Mapping
from datetime import date
from typing import Any

from jinja2 import Environment, nodes

from seo_pipeline.content.templates.safe_links import is_script_url
from seo_pipeline.content.templates.sandbox import evaluator, resolved

Builder = Callable[[Mapping[str, Any]], Any]

_EMPTY: tuple[object, ...] = (None, "", [], {})
_URL_PROPERTIES = frozenset({"@id", "sameas", "image", "logo", "photo", "item", "hasmap", "target"})
_LARGEST_INTEGER = 2**63 - 1


def compile_structured_data(jinja: Environment, spec: Mapping[str, Any]) -> Builder:
    build = compile_object(jinja, spec)
    return lambda context: {"@context": "https://schema.org", **build(context)}


def compile_object(jinja: Environment, spec: Mapping[Any, Any]) -> Builder:
    builders = [(str(key), _compile(jinja, value, str(key))) for key, value in spec.items()]
    return lambda context: {
        key: value for key, build in builders if (value := build(context)) not in _EMPTY
    }


def _compile(jinja: Environment, spec: object, key: str) -> Builder:
    if isinstance(spec, dict):
        build_object = compile_object(jinja, spec)
        if spec.keys() == {"@type"}:
            return build_object
        # An address with no parts left is no address.
        return lambda context: (
            None if (built := build_object(context)).keys() == {"@type"} else built
        )
    if isinstance(spec, list):
        builders = [_compile(jinja, item, key) for item in spec]
        return lambda context: [
            item for build in builders if (item := build(context)) not in _EMPTY
        ]
    if isinstance(spec, str) and "{" in spec:
        evaluate = _compile_pattern(jinja, spec)
        return lambda context: _json_value(evaluate(context), key)
    return lambda _context: _json_value(spec, key)


def _compile_pattern(jinja: Environment, pattern: str) -> Builder:
    match jinja.parse(pattern.strip()).body:
        case [nodes.Output(nodes=[expression])] if not isinstance(expression, nodes.TemplateData):
            return evaluator(jinja, expression)
    return jinja.from_string(pattern).render


def _json_value(value: Any, key: str) -> object:
    if isinstance(value, str):
        text = str(value).strip()
        return None if is_script_url(text) and _holds_url(key) else text
    value = resolved(value)
    if isinstance(value, int) and abs(value) > _LARGEST_INTEGER:
        return str(value)
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, dict):
        built = {str(name): _json_value(item, str(name)) for name, item in value.items()}
        return {name: item for name, item in built.items() if item not in _EMPTY}
    return [item for each in value if (item := _json_value(each, key)) not in _EMPTY]


def _holds_url(key: str) -> bool:
    key = key.lower()
    return key.endswith("url") or key in _URL_PROPERTIES
