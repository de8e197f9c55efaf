"""pydantic's validation errors, reworded for the person who wrote the YAML."""

from pathlib import Path

from pydantic import ValidationError

from seo_pipeline.config.document import Lines, line_of
from seo_pipeline.config.values import Key, SettingError
from seo_pipeline.domain.errors import InputError

_MAPPING = "must be a mapping of keys to values"
_WHOLE_NUMBER = "must be a whole number"
_SWITCH = "must be true or false"
_CAUSES = {
    "missing": "is required, but has no value",
    "string_type": "must be text; put it in quotes",
    "dict_type": _MAPPING,
    "model_type": _MAPPING,
    "list_type": "must be a column's name or a list of them",
    "int_type": _WHOLE_NUMBER,
    "int_parsing": _WHOLE_NUMBER,
    "int_from_float": _WHOLE_NUMBER,
    "float_type": "must be a number",
    "float_parsing": "must be a number",
    "bool_type": _SWITCH,
    "bool_parsing": _SWITCH,
}


def explain(failure: ValidationError, file: Path, lines: Lines) -> InputError:
    """The first fault; later ones often follow from it."""
    error = failure.errors()[0]
    keys: tuple[Key, ...] = tuple(key for key in error["loc"] if key != "[key]")
    context = error.get("ctx", {})
    if error["type"] == "value_error":
        cause = str(context["error"])
        if isinstance(context["error"], SettingError):
            keys += context["error"].keys
    elif error["type"] == "literal_error":
        cause = f"must be {context['expected']}, not {error['input']!r}"
    else:
        cause = _CAUSES.get(error["type"], error["msg"].replace("Input should", "must"))
    setting = ".".join(key for key in keys if isinstance(key, str))
    return InputError(f"{setting}: {cause}" if setting else cause, file, line_of(lines, keys) or 1)
