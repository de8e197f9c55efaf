"""What a user has settled for `init`. The rest is chosen from the table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

NONE = "none"
"""Given in place of a column, this turns a feature off."""


@dataclass(frozen=True)
class Choices:
    key: Sequence[str] = ()
    group_by: Sequence[str] = ()
    title: Sequence[str] = ()
    hub: str | None = None
    tags: str | None = None
    image: str | None = None
    nearest: Sequence[str] = ()
    types: Mapping[str, str] = field(default_factory=dict)
    source: Mapping[str, str] = field(default_factory=dict)
    language: str | None = None
