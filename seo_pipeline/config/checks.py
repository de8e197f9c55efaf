"""Which quality checks a page type runs, how severe each is, and its settings."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationInfo,
    field_validator,
    model_validator,
)

from seo_pipeline.config.values import (
    Count,
    JsonObject,
    Name,
    SettingError,
    Settings,
    Share,
    added_later,
    as_switch,
)
from seo_pipeline.domain.errors import suggest

Level = Literal["off", "note", "review", "fail"]
Size = Annotated[Count, Field(ge=0)]

_ALWAYS_ON = ("title", "description", "h1", "placeholder", "structured_data")
_REVIEW_REASONS = ("outdated_edit", "review_all", "sample")
# A site may have given these names to checks of its own before they were built in.
_ADDED_LATER = ("bad_url", "rich_results", "ungrounded_claims", "untranslated")
_IMPORT_PATH = re.compile(r"[^\W\d]\w*(\.[^\W\d]\w*)*:[^\W\d]\w*")


def _as_level(value: object) -> object:
    return "off" if as_switch(value) is False else value


class Check(Settings):
    severity: Level = "review"

    _off = field_validator("severity", mode="before")(_as_level)

    @property
    def on(self) -> bool:
        return self.severity != "off"


class Note(Check):
    severity: Level = "note"


class ThinContent(Check):
    min_words: Size | None = None
    """With None, the limit depends on the kind of page."""


class NearDuplicate(Check):
    similarity: Share = 0.9

    @field_validator("similarity")
    @classmethod
    def _near(cls, similarity: float) -> float:
        if similarity < 0.5:
            raise ValueError("must be between 0.5 and 1")
        return similarity


class Length(Note):
    min: Size
    max: Size

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min > self.max:
            raise ValueError(f"min ({self.min}) is above max ({self.max}); set both")
        return self


class TitleLength(Length):
    min: Size = 10
    max: Size = 70


class DescriptionLength(Length):
    min: Size = 50
    max: Size = 160


class UngroundedClaims(Note):
    model: Name | None = None
    """This model also judges each claim."""
    max_tokens: Count = Field(1500, ge=1)


class OwnCheck(BaseModel):
    """A user's function. Every key but these two is one of its settings."""

    model_config = ConfigDict(extra="allow", frozen=True)

    use: str
    severity: Level | None = None
    """With None, a message counts as `review`, and a Finding keeps its own severity."""

    _off = field_validator("severity", mode="before")(_as_level)

    @field_validator("use")
    @classmethod
    def _import_path(cls, use: str) -> str:
        if not _IMPORT_PATH.fullmatch(use):
            raise ValueError(f'{use!r} does not name a function; write "package.module:name"')
        return use


class Checks(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True)
    __pydantic_extra__: dict[Name, OwnCheck] = Field(init=False)

    thin_content: ThinContent = ThinContent()
    near_duplicate: NearDuplicate = NearDuplicate()
    duplicate_title: Check = Check()
    duplicate_description: Check = Check()
    title_length: TitleLength = TitleLength()
    description_length: DescriptionLength = DescriptionLength()
    broken_link: Check = Check()
    ungrounded_numbers: Check = Check()
    model_refusal: Check = Check()
    model_chatter: Check = Check()
    bad_url: Note | OwnCheck = added_later(Note())
    rich_results: Note | OwnCheck = added_later(Note())
    ungrounded_claims: UngroundedClaims | OwnCheck = added_later(UngroundedClaims())
    untranslated: Note | OwnCheck = added_later(Note())

    @property
    def claims(self) -> UngroundedClaims | None:
        """This is the built-in check of claims, if it is on."""
        check = self.ungrounded_claims
        return check if isinstance(check, UngroundedClaims) and check.on else None

    @property
    def own(self) -> dict[str, OwnCheck]:
        """The user's own checks that are on."""
        checks = ((name, check) for name, check in self if isinstance(check, OwnCheck))
        return {name: check for name, check in checks if check.severity != "off"}

    @field_validator(*_ADDED_LATER, mode="before")
    @classmethod
    def _own_or_built_in(cls, given: Any, info: ValidationInfo) -> Note | OwnCheck:
        is_own = isinstance(given, dict) and "use" in given
        built_in: Note = cls.model_fields[str(info.field_name)].default
        return (OwnCheck if is_own else type(built_in)).model_validate(given)

    @model_validator(mode="before")
    @classmethod
    def _expand_short_forms(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {name: cls._as_mapping(name, value) for name, value in given.items()}

    @classmethod
    def _as_mapping(cls, name: str, value: object) -> object:
        built_in = name in cls.model_fields
        if isinstance(value, dict) and "use" in value:
            if (built_in and name not in _ADDED_LATER) or name in _ALWAYS_ON + _REVIEW_REASONS:
                raise SettingError("this name is built in; give your own check another", name)
            # As JSON, so that the settings read the same after a trip through the ledger.
            return TypeAdapter(JsonObject).validate_python({name: value})[name]
        if name in _ALWAYS_ON:
            raise SettingError("this check is always on, and has no settings", name)
        if not built_in:
            hint = suggest(str(name), cls.model_fields)
            raise SettingError(f"unknown check {name!r} (your own needs `use`); {hint}", name)
        if value is None or as_switch(value):
            return {}
        return value if isinstance(value, dict | Check) else {"severity": value}
