"""Checks requests against the discovery document that Google's own client ships."""

import json
import re
from functools import cache
from importlib.metadata import distribution
from urllib.parse import parse_qsl, unquote, urlsplit

import jsonschema

_FILE = "googleapiclient/discovery_cache/documents/searchconsole.v1.json"


class Invalid(Exception):
    """The document does not allow this."""


@cache
def document():
    return json.loads(distribution("google-api-python-client").locate_file(_FILE).read_bytes())


def spelled(value):
    """Google takes an enum as the document has it, `BY_PAGE`, or as its guides do, `byPage`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", value).upper()


def check_request(verb, target, body):
    """Return the method's description, its path's parameters and the parsed body."""
    url = urlsplit(target)
    method, parameters = _method_at(verb, url.path)
    for name, _ in parse_qsl(url.query, keep_blank_values=True):
        if (document()["parameters"] | method["parameters"]).get(name, {}).get(
            "location"
        ) != "query":
            raise Invalid(f"{method['id']} has no parameter {name}")
    if "request" not in method:
        if body:
            raise Invalid(f"{method['id']} takes no body")
        return method, parameters, None
    try:
        parsed = json.loads(body)
    except ValueError:
        raise Invalid("the body is not JSON") from None
    check_body(method["request"]["$ref"], parsed)
    return method, parameters, parsed


def check_body(name, value):
    if error := next(_validator(name).iter_errors(value), None):
        raise Invalid(f"{name} at {error.json_path}: {error.message}")


def _methods(resource):
    yield from resource.get("methods", {}).values()
    for inner in resource.get("resources", {}).values():
        yield from _methods(inner)


def _method_at(verb, path):
    for method in _methods(document()):
        # A parameter is wholly percent-encoded.
        pattern = re.sub(r"\{(\w+)\}", r"(?P<\1>[\\w.~%-]+)", method["path"])
        if method["httpMethod"] == verb and (found := re.fullmatch(f"/{pattern}", path)):
            return method, {name: unquote(value) for name, value in found.groupdict().items()}
    raise Invalid(f"there is no method {verb} {path}")


@cache
def _validator(name):
    return jsonschema.Draft202012Validator(_strict({"$ref": name}))


def _strict(schema):
    """Turn a schema of the document's into a JSON Schema that allows nothing else."""
    if "$ref" in schema:
        return _strict(document()["schemas"][schema["$ref"]])
    strict = {"type": schema["type"]}
    if names := schema.get("enum"):
        camel = [re.sub(r"_(.)", lambda m: m[1].upper(), name.lower()) for name in names]
        strict["enum"] = names + camel
    if "items" in schema:
        strict["items"] = _strict(schema["items"])
    if own := schema.get("properties"):
        # Only its prose says what is required.
        said = {name: inner.get("description", "").strip() for name, inner in own.items()}
        strict["required"] = [n for n in own if said[n].startswith(("[Required]", "Required."))]
        strict["properties"] = {name: _strict(inner) for name, inner in own.items()}
        strict["additionalProperties"] = False
    return strict
