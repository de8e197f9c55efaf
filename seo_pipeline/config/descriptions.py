"""What users are told about each key of `site.yaml`, in the JSON Schema and in the manual.

A key's description is the docstring under its field. The manual prints the first paragraph, and
editors show it all. The docstrings are read from the source here, on demand, because pydantic's
`use_attribute_docstrings` would parse that source at every start.
"""

import ast
import inspect
import re
from functools import cache
from itertools import pairwise
from types import ModuleType

from pydantic import BaseModel

from seo_pipeline.config.checks import Check
from seo_pipeline.config.pages import OneOff, PageType
from seo_pipeline.config.values import Duration, written_duration

_DURATION_SCHEMA = Duration.__metadata__[-1]  # type: ignore[attr-defined]


def description(model: type[BaseModel], name: str) -> str:
    """Return a field's docstring, or the one that it inherits, with its paragraphs unwrapped."""
    for owner in (PageType if model is OneOff else model).__mro__:
        if issubclass(owner, BaseModel) and name in owner.model_fields:
            docstrings = _docstrings(inspect.getmodule(owner))
            if text := docstrings.get((owner.__name__, name)):
                return re.sub(r"(?<!\n)\n(?!\n|- ) *", " ", text)
    return ""


def written_default(model: type[BaseModel], name: str) -> str | None:
    """Return a field's default as `site.yaml` would have it, unless it is nothing or a block."""
    field = model.model_fields[name]
    match field.default:
        case Check(severity=severity):
            return severity
        case bool(switch):
            return str(switch).lower()
        case int(seconds) | float(seconds) if _DURATION_SCHEMA in field.metadata:
            return written_duration(seconds)
        case int(number) | float(number):
            return str(number)
        case str(text) if text:
            return text
        case list(items) if items:
            return f"[{', '.join(items)}]"
    return None


@cache
def _docstrings(module: ModuleType) -> dict[tuple[str, str], str]:
    """Find the docstring of each attribute, by the names of its class and itself."""
    found = {}
    for owner in ast.parse(inspect.getsource(module)).body:
        if isinstance(owner, ast.ClassDef):
            for statements in pairwise(owner.body):
                match statements:
                    case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        found[owner.name, name] = inspect.cleandoc(text)
    return found
