"""The sections of a page that language models write."""

import re
from typing import Annotated, Any, TypeAlias

from pydantic import AfterValidator, Field, WithJsonSchema

from seo_pipeline.config.values import Count, Key, Name, SettingError, Settings, Text, added_later
from seo_pipeline.domain.wording import suggest

Shape: TypeAlias = "str | list[Shape] | dict[str, Shape]"
"""This is a kind of text, a list that holds its items' shape, or shapes by name."""

TEXT, MARKDOWN = "text", "markdown"
_FIELD_NAME = re.compile(r"[^\W\d]\w{0,63}")
_DEEPEST = 4
_EXAMPLES = "{title: text} or [{question: text, answer: markdown}]"


def _check_shape(shape: object, keys: tuple[Key, ...]) -> None:
    if len(keys) > _DEEPEST:
        raise SettingError(f"fields may be nested {_DEEPEST} deep at most", *keys)
    if isinstance(shape, dict) and shape:
        for name, inner in shape.items():
            if not (isinstance(name, str) and _FIELD_NAME.fullmatch(name)):
                rule = "use up to 64 letters, digits and _, and do not start with a digit"
                raise SettingError(f"{name!r} cannot name a field; {rule}", *keys, name)
            _check_shape(inner, (*keys, name))
    elif isinstance(shape, list) and len(shape) == 1:
        _check_shape(shape[0], (*keys, 0))
    elif isinstance(shape, list):
        raise SettingError(f"a list gives the shape of one item; write {_EXAMPLES}", *keys)
    elif not (keys and isinstance(shape, str)):
        cause = f"must be {TEXT}, {MARKDOWN}, a list or fields" if keys else "must name fields"
        raise SettingError(f"{cause}; write {_EXAMPLES}", *keys)
    elif shape not in (TEXT, MARKDOWN):
        hint = suggest(shape, (TEXT, MARKDOWN))
        raise SettingError(f"there is no kind of field {shape!r}; {hint}", *keys)


def _fields(shape: object) -> object:
    if shape is not None:
        _check_shape(shape, ())
    return shape


Fields = Annotated[Any, AfterValidator(_fields), WithJsonSchema({"type": ["object", "array"]})]


class Section(Settings):
    model: Name
    """One of `models`."""
    prompt: Text
    """The prompt's template file.

    It gives plain text. `{{ row | facts }}` lists the row's filled cells. A prompt may print
    another section, and is then sent after that one and again when that one's text changes. A cycle
    is refused.

    A translation's prompt that names neither `page.locale`, `page.language_name` nor
    `site.language` gets a last line such as "Write in German."
    """
    max_tokens: Count = Field(400, ge=1)
    """The longest reply, thinking included.

    A reply that is cut off is never published. It is asked for once more, and then the page fails.
    """
    system: Text | None = added_later(None)
    """The system prompt's template file."""
    fields: Fields = added_later(None)
    """The shape of a JSON reply, such as `[{question: text, answer: markdown}]`.

    A field is `text`, `markdown`, a list `[SHAPE]` or more fields, four deep at most. A list at the
    top is asked for as `{"items": [...]}`, and templates see the list, which may be empty. Checks
    and edits name a field by its place, as in `faq.0.answer`. Without `fields`, a reply is
    Markdown.
    """

    @property
    def shape(self) -> Shape:
        return self.fields or MARKDOWN

    @property
    def files(self) -> dict[str, str]:
        """These are its templates, by the keys that name them."""
        return {"prompt": self.prompt} | ({"system": self.system} if self.system else {})
