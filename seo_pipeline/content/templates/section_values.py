"""What templates see as `sections`: HTML in a page, words in a setting, Markdown in a prompt."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from seo_pipeline.config.sections import MARKDOWN, Section, Shape
from seo_pipeline.content.replies import Parts, item_places, parts_in
from seo_pipeline.content.templates.filters.facts import facts
from seo_pipeline.content.templates.markdown import section_html


class View(NamedTuple):
    of_markdown: Callable[[str], str]
    prints_fields: bool = False


AS_HTML = View(section_html)
AS_WORDS = View(lambda text: section_html(text).striptags())
AS_WRITTEN = View(str, prints_fields=True)


class _Group:
    """Fields or items. Only a prompt may print them whole, since a page would show their names."""

    _place = ""
    _view = AS_HTML

    def __str__(self) -> str:
        if self._view.prints_fields:
            return facts(self)
        raise ValueError(f"sections.{self._place} has `fields`; name one, or loop over a list")


class _Fields(_Group, dict[str, object]):
    pass


class _Items(_Group, list[object]):
    pass


class _UnwrittenItems(_Items):
    """Nobody knows yet how long this list will be, so it has an item at any index."""

    def __getitem__(self, index: Any) -> Any:
        return super().__getitem__(index if isinstance(index, slice) else 0)


def section_values(
    sections: Mapping[str, Section], parts: Parts, view: View, stand_in: str | None
) -> dict[str, object]:
    """With the Markdown `stand_in`, a section that has no parts is taken as not written yet."""
    unwritten: Parts | str = {} if stand_in is None else stand_in
    return {
        name: _value(section.shape, name, parts_in(name, parts) or unwritten, view)
        for name, section in sections.items()
    }


def _value(shape: Shape, place: str, written: Parts | str, view: View) -> object:
    group: _Group
    if isinstance(shape, str):
        if isinstance(written, str):
            return (view if shape == MARKDOWN else AS_WORDS).of_markdown(written)
        text = written.get(place, "")  # a revision lacks the parts that a person replaced
        return view.of_markdown(text) if shape == MARKDOWN else text
    if isinstance(shape, dict):
        group = _Fields({n: _value(s, f"{place}.{n}", written, view) for n, s in shape.items()})
    elif isinstance(written, str):
        group = _UnwrittenItems([_value(shape[0], f"{place}.0", written, view)])
    else:
        group = _Items(_value(shape[0], at, written, view) for at in item_places(place, written))
    group._place, group._view = place, view
    return group
