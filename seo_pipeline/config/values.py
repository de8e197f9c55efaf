"""The small value types that `site.yaml` is written in."""

import math
import re
from datetime import date
from types import NoneType
from typing import Annotated, Any, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    WithJsonSchema,
    model_validator,
)

from seo_pipeline.domain.wording import suggest

Key = str | int
"""One step into a YAML document: a mapping's key or a list's index."""

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(ms|s|m|h|d)")
_LONGEST_DURATION_DAYS = 36500
_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]{0,63}")
_PLAIN_URL = r"https?://[^@?#\s]+"
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class SettingError(ValueError):
    """A validator's complaint about a value that lies `keys` below the one it was given."""

    def __init__(self, cause: str, *keys: Key) -> None:
        super().__init__(cause)
        self.keys = keys


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        """Refuse unknown keys, and read a key with nothing after it as left out."""
        if not isinstance(given, dict):
            return given
        fields = {field.alias or name: field for name, field in cls.model_fields.items()}
        for key in given:
            if key not in fields:
                raise SettingError(f"unknown key {key!r}; {suggest(str(key), fields)}", key)
        return {
            key: value
            for key, value in given.items()
            if value is not None or NoneType in get_args(fields[key].annotation)
        }


def added_later(default: Any) -> Any:
    """Declare a key that is stored only when it is set, so that earlier digests stay valid."""
    return Field(default, exclude_if=lambda value: value == default)


def merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Lay one mapping of settings over another, at every depth."""
    result = base | changes
    for key, change in changes.items():
        if isinstance(change, dict) and isinstance(base.get(key), dict):
            result[key] = merged(base[key], change)
    return result


def as_switch(value: object) -> bool | None:
    """The boolean that `value` spells, if it spells one."""
    return _SWITCHES.get(str(value).lower()) if isinstance(value, str | bool) else None


def switch_or(block: type[Settings], *, off: object) -> BeforeValidator:
    """Let a block also be `true`, for its defaults, or `false`, which is kept as `off`."""

    def read(given: object) -> object:
        if isinstance(given, dict):
            return block.model_validate(given)
        if given is None or isinstance(given, block):
            return given
        if (switch := as_switch(given)) is None:
            keys = ", ".join(block.model_fields)
            raise ValueError(f"must be true, false or a mapping with {keys}")
        return block() if switch else off

    return BeforeValidator(read)


def parse_duration(text: object) -> float:
    """Return the seconds in a duration such as `30s`, to the millisecond."""
    match = _DURATION.fullmatch(str(text).strip())
    if not match:
        raise ValueError(f"{text!r} is not a duration; write one like 500ms, 30s, 5m, 2h or 90d")
    seconds = float(match[1]) * _SECONDS[match[2]]
    if seconds > _LONGEST_DURATION_DAYS * _SECONDS["d"]:
        raise ValueError(f"{text!r} is longer than the limit of {_LONGEST_DURATION_DAYS}d")
    return round(seconds, 3)


def written_duration(seconds: float) -> str:
    """Spell a duration in the largest unit that divides it."""
    unit = next((unit for unit in "dhm" if seconds % _SECONDS[unit] == 0), "s")
    return f"{seconds / _SECONDS[unit]:g}{unit}"


def _as_text(value: object) -> object:
    return str(value) if type(value) is int else value


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return _without_nul(text)


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not hold a NUL character")
    return text


def variable_name(cause: str) -> AfterValidator:
    """Require a variable's name. `cause` leaves the value out, since it is often the secret."""

    def check(name: str) -> str:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise ValueError(cause)
        return name

    return AfterValidator(check)


def _plain_url(url: str) -> str:
    if not re.fullmatch(_PLAIN_URL, url):
        raise ValueError("must be an http:// or https:// URL with no password, query or space")
    return url


def _safe_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        rule = "use up to 64 ASCII letters, digits, _ and -, and do not start with -"
        raise ValueError(f"{name!r} cannot be a name; {rule}")
    return name


def _as_expression(value: object) -> object:
    if (switch := as_switch(value)) is not None:
        return "true" if switch else "false"
    return str(value) if isinstance(value, int | float) else value


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str | int | float) else value


def _distinct(columns: list[str]) -> list[str]:
    for index, column in enumerate(columns):
        if column in columns[:index]:
            raise SettingError(f"the column {column!r} is named twice", index)
    return columns


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"must be a number, not {str(value).lower()}")
    return value


def _as_json(value: object, keys: tuple[Key, ...] = ()) -> object:
    match value:
        case dict():
            return {str(key): _as_json(item, (*keys, str(key))) for key, item in value.items()}
        case list() | tuple():
            return [_as_json(item, (*keys, index)) for index, item in enumerate(value)]
        case date():
            return value.isoformat()
        case int() if not -(2**63) <= value < 2**63:
            raise SettingError("this number is beyond 64 bits; put it in quotes", *keys)
        case float() if not math.isfinite(value):
            raise SettingError(f"JSON cannot hold {value}; put it in quotes", *keys)
        case None | str() | int() | float():
            return value
    raise SettingError(f"JSON cannot hold a value of type {type(value).__name__}", *keys)


_WRITTEN_AS_TEXT = WithJsonSchema({"type": ["string", "integer"]})

Text = Annotated[str, BeforeValidator(_as_text), AfterValidator(_filled), _WRITTEN_AS_TEXT]
Argument = Annotated[str, BeforeValidator(_as_text), AfterValidator(_without_nul), _WRITTEN_AS_TEXT]
Name = Annotated[str, BeforeValidator(_as_text), AfterValidator(_safe_name)]
"""Safe in a folder's name, a PAGE argument and (with - as _) a Dagster name."""
Variable = Annotated[
    Text, variable_name("must be the name of an environment variable, not its value")
]
PlainUrl = Annotated[
    str,
    AfterValidator(_plain_url),
    WithJsonSchema({"type": "string", "pattern": f"^{_PLAIN_URL}$"}),
]
"""A server's address, which is stored and shown, and so may hold no secret."""
Expression = Annotated[
    str,
    BeforeValidator(_as_expression),
    AfterValidator(_filled),
    WithJsonSchema({"type": ["string", "number", "boolean"]}),
]
"""Jinja without its braces. YAML's `true` and `10` are expressions too."""
Duration = Annotated[
    float,
    BeforeValidator(parse_duration),
    PlainSerializer(lambda seconds: f"{seconds:.3f}s"),
    WithJsonSchema({"type": "string", "pattern": f"^{_DURATION.pattern}$"}),
]
Columns = Annotated[
    list[Text],
    BeforeValidator(_as_list),
    AfterValidator(_distinct),
    WithJsonSchema({"type": ["string", "integer", "array"]}),
]
"""One column's name, or a list of them."""
Words = Annotated[
    tuple[Text, ...], BeforeValidator(_as_list), WithJsonSchema({"type": ["string", "array"]})
]
"""One text or a list of them, for settings that must be hashable."""
Patterns = Annotated[
    list[Text], BeforeValidator(_as_list), WithJsonSchema({"type": ["string", "array"]})
]
"""One pattern, or a list of them."""
Count = Annotated[int, Field(lt=2**31), BeforeValidator(_not_boolean)]
Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(_not_boolean)]
JsonObject = Annotated[dict[str, Any], BeforeValidator(lambda value: _as_json(value))]
