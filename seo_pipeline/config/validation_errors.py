"""pydantic's validation errors, reworded for the person who wrote the YAML."""

from pathlib import Path

from pydantic import ValidationError

from seo_pipeline.config.document import Lines, line_of
from seo_pipeline.config.values import Key, SettingError
from seo_pipeline.domain.errors import InputError

_CAUSES = {
    "missing": "is required, but has no value",
    "string_type": "must be text; put it in quotes",
    "list_type": "must be a column's name or a list of them",
    **dict.fromkeys(("dict_type", "model_type"), "must be a mapping of keys to values"),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "must be a whole number"),
    **dict.fromkeys(("float_type", "float_parsing"), "must be a number"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "must be true or false"),
}


def explain(failure: ValidationError, file: Path, lines: Lines) -> InputError:
    """Describe the first fault alone, since later ones often follow from it."""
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
