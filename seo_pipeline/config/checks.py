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
from seo_pipeline.domain.wording import suggest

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
    """What a finding does to its page.

    - `off` or `false`: the page is not checked.
    - `note`: it is published, and the finding is recorded.
    - `review`: it waits for a person, unless its type has `review: none`.
    - `fail`: it fails, and its last good revision stays live.
    """

    _off = field_validator("severity", mode="before")(_as_level)

    @property
    def on(self) -> bool:
        return self.severity != "off"


class Note(Check):
    severity: Level = "note"


class ThinContent(Check):
    min_words: Size | None = None
    """The fewest. Default: 5, with parents exempt.

    A type that is another's `parent` is exempt until this is set, since the layout adds its list of
    children.
    """


class NearDuplicate(Check):
    similarity: Share = 0.9
    """From 0.5 to 1.

    It is the Jaccard similarity of the visible text, over runs of three words. Two page types are
    compared only when theirs are in the same range: under 0.6, under 0.85, or from 0.85 up.
    """

    @field_validator("similarity")
    @classmethod
    def _near(cls, similarity: float) -> float:
        if similarity < 0.5:
            raise ValueError("must be between 0.5 and 1")
        return similarity


class Length(Note):
    min: Size
    """The shortest."""
    max: Size
    """The longest."""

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
    """One of `models`, which also judges each sentence.

    The judge works in any language, on the model's shared budget, and only adds findings. If it is
    unsure or refuses, the page waits for review even with `note`, and fails with `fail` or
    `review: none`.

    Its replies are stored. Adding a judge to a live site judges its pages, and `plan` shows the
    bill. After a change of model, `run --redo validate` asks the new one.
    """
    max_tokens: Count = Field(1500, ge=1)
    """The judge's longest reply."""


class OwnCheck(BaseModel):
    """A user's function. Every key but these two is one of its settings."""

    model_config = ConfigDict(extra="allow", frozen=True)

    use: str
    """Its function, as `package.module:name`. Other keys are its settings.

    The module may be beside `site.yaml`, in the project folder or installed. The function takes a
    `CheckedPage` and the settings, and returns or yields messages or `Finding`s.

    One that cannot be imported stops the plan. One that raises gives that page a transient failure.
    Editing it validates no live page again: use `run --redo validate`.
    """
    severity: Level | None = None
    """For all its findings. Default: a `Finding`'s own, else `review`."""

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
    """Too few words of the page's own.

    The literal text of its templates, their translations and `vars` are set aside. `noindex` pages
    and one-off pages are exempt.
    """
    near_duplicate: NearDuplicate = NearDuplicate()
    """Text much like another page's.

    The finding names the twin. The page that is already live wins, and otherwise the one validated
    first. Pages of different sites or locales are never twins, nor is one with `noindex` or a
    `canonical`. A page stays in review when its twin goes: approve it, or use
    `run --redo validate`.
    """
    duplicate_title: Check = Check()
    """Another page has the same title.

    Case and spacing are ignored.
    """
    duplicate_description: Check = Check()
    """Another page has the same description.

    Case and spacing are ignored.
    """
    title_length: TitleLength = TitleLength()
    """A title too short or long.

    It is measured by width, so a Chinese, Japanese or Korean character counts as two.
    """
    description_length: DescriptionLength = DescriptionLength()
    """A description too short or long.

    It is measured by width, as a title is.
    """
    broken_link: Check = Check()
    """A link within the site that leads nowhere.

    No planned page, redirect or published file answers it. The check reads the content's links that
    start with `/` or `base_url`, and the page's `image`. Relative links are left out.
    """
    ungrounded_numbers: Check = Check()
    """A model's number that the input and prompt lack.

    Other spellings and roundings of a fact pass, as 7.2k does for 7218. Signs and units are
    ignored. A sum or a converted unit is flagged; put it in the prompt to support it.
    """
    model_refusal: Check = Check()
    """A model declining, as in "I can't help"."""
    model_chatter: Check = Check()
    """A model addressing its prompter, as in "Sure!"."""
    bad_url: Note | OwnCheck = added_later(Note())
    """An `image`, or a cell's link, that is no URL or path.

    `www.example.com`, `n/a` and `a.png` are flagged. `javascript:` and `data:` URLs, and any
    flagged `image`, are also left out of the page. What a template spells out itself is not judged.
    """
    rich_results: Note | OwnCheck = added_later(Note())
    """Structured data that lacks what its type requires.

    It follows the properties that Google Search requires, not those that it recommends. Passing
    does not mean that a search engine shows a rich result.
    """
    ungrounded_claims: UngroundedClaims | OwnCheck = added_later(UngroundedClaims())
    """A model's names, dates or statements that the facts lack.

    It compares words, not meanings, and needs no key or download. So it misses a fact in the wrong
    role, and marks a free paraphrase. Outside English it finds only some names and dates. Set it to
    `review` for a site with sections.
    """
    untranslated: Note | OwnCheck = added_later(Note())
    """A translation still mostly in the default language.

    That is over half of its words, and at least four, or any section that a model wrote in that
    language. Names, numbers and codes count on neither side.
    """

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
