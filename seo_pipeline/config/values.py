"""The small value types that `site.yaml` is written in."""

import re
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(ms|s|m|h|d)")


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


def parse_duration(text: object) -> float:
    """Seconds in a duration such as `30s`."""
    match = _DURATION.fullmatch(str(text).strip())
    if not match:
        raise ValueError(f"{text!r} is not a duration; write one like 500ms, 30s, 5m, 2h or 90d")
    return float(match[1]) * _SECONDS[match[2]]


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


Duration = Annotated[
    float, BeforeValidator(parse_duration), PlainSerializer(lambda seconds: f"{seconds:.3f}s")
]
Columns = Annotated[list[str], BeforeValidator(_as_list)]
"""One column's name, or a list of them."""
Share = Annotated[float, Field(ge=0, le=1)]
