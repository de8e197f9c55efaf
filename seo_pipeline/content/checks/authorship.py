"""Which of a model's words are still on a page that a person may have edited.

An edited section is checked as the model wrote it, and a finding stands for as long as the words
at fault are in the editor's text. So an editor's own words are not doubted, and a small change
launders nothing.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from seo_pipeline.content.checks.kept_words import KeptWords
from seo_pipeline.content.replies import Parts, parts_in, section_of
from seo_pipeline.content.templates.markdown import section_html
from seo_pipeline.content.templates.reads.sections import SectionReads
from seo_pipeline.domain.edits import SECTION, Edit


class Written(NamedTuple):
    """One section as a model wrote it."""

    parts: Parts
    intact: Collection[str]
    """The page has these parts word for word."""
    kept: KeptWords = KeptWords(())

    @property
    def section(self) -> str:
        return section_of(next(iter(self.parts)))

    def remains(self, part: str, phrase: str) -> bool:
        return part in self.intact or self.kept.has(phrase, self.parts[part])


def written_sections(parts: Parts, edit: Edit | None, reads: SectionReads) -> list[Written]:
    """`parts` are a revision's, and `edit` is the one that it was drafted with."""
    shown = [parts_in(section, parts) for section in dict.fromkeys(map(section_of, parts))]
    if not (edit and edit.fields):
        return [Written(own, set(own)) for own in shown]

    def is_hidden(part: str) -> bool:
        """An edited title, description or body stands wherever the part would be."""
        places = reads.places_of(part)
        return places <= edit.fields.keys() and bool(places or "body" in edit.fields)

    # A revision with an edited body has no parts, though its title or head may print some.
    on_page = edit.unedited if "body" in edit.fields else parts
    intact = {
        (part, text)
        for part, text in on_page.items()
        if not (SECTION + part in edit.fields or is_hidden(part))
    }
    kept = KeptWords(
        section_html(text) + text if name.startswith(SECTION) else text
        for name, text in edit.fields.items()
        if not (name.startswith(SECTION) and is_hidden(name.removeprefix(SECTION)))
    )
    others = (own for own in shown if not any(own.items() <= s.items() for s in edit.sources))
    return [
        Written(own, {part for part, _ in own.items() & intact}, kept)
        for own in (*edit.sources, *others)
    ]


def remaining_text(sections: Iterable[Written]) -> Parts:
    """Return each part, or what an editor has kept of it."""
    found = {}
    for written in sections:
        for part, text in written.parts.items():
            if part in written.intact:
                found[part] = text
            elif part not in found and (kept := written.kept.of(text)):
                found[part] = kept
    return found
