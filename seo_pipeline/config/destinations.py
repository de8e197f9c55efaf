"""Where a site is published."""

import re
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, SerializeAsAny, field_validator

from seo_pipeline.config.values import JsonObject, SettingError, Settings, Text, suggest

_URL = r"^https?://[^@?#\s]+$"
_VARIABLE = r"^[A-Za-z_][A-Za-z0-9_]*$"


class DirectorySettings(Settings):
    kind: Literal["directory"] = "directory"
    path: Text = "public"


class S3Settings(Settings):
    kind: Literal["s3"]
    bucket: Text
    prefix: str = ""
    endpoint_url: str | None = Field(None, pattern=_URL)
    region: str | None = None


class WordPressSettings(Settings):
    kind: Literal["wordpress"]
    url: str = Field(pattern=_URL)
    username: Text
    password_env: str = Field(pattern=_VARIABLE)
    post_type: Text = "page"
    under: Text | None = None
    fields: JsonObject = {}
    requests_per_minute: float | None = Field(None, gt=0)

    @field_validator("fields")
    @classmethod
    def _only_extra_fields(cls, fields: dict[str, Any]) -> dict[str, Any]:
        for name in ("id", "title", "content", "slug", "parent", "status", "seo_pipeline"):
            if name in fields:
                raise ValueError(f"may not set {name}, which seo-pipeline sets itself")
        return fields


class CustomSettings(BaseModel):
    """`kind` names a class, and the other keys are its own."""

    model_config = ConfigDict(extra="allow", frozen=True)

    kind: str


AnyDestination = DirectorySettings | S3Settings | WordPressSettings | CustomSettings

_KINDS: dict[str, type[AnyDestination]] = {
    "directory": DirectorySettings,
    "s3": S3Settings,
    "wordpress": WordPressSettings,
}


def _by_kind(given: Any) -> AnyDestination:
    if isinstance(given, AnyDestination):
        return given
    if not isinstance(given, dict):
        raise ValueError("must be a mapping, such as {kind: directory, path: public}")
    kind = str(given.get("kind") or "directory")
    if re.fullmatch(r"[\w.]+:\w+", kind):
        return CustomSettings.model_validate(given)
    if kind not in _KINDS:
        hint = f"{suggest(kind, _KINDS)} (or name your own as package.module:Class)"
        raise SettingError(f"there is no kind of destination {kind!r}; {hint}", "kind")
    return _KINDS[kind].model_validate(given)


DestinationSettings = Annotated[SerializeAsAny[AnyDestination], PlainValidator(_by_kind)]
