"""Applies a person's edit to each new draft of a page, for as long as its facts stay the same."""

from collections.abc import Container, Mapping
from dataclasses import replace
from typing import Any

from seo_pipeline.config.sections import Section
from seo_pipeline.content.replies import Parts, fits, parts_in, section_of
from seo_pipeline.content.templates.reads.sections import SectionReads
from seo_pipeline.content.templates.safe_links import without_script_urls
from seo_pipeline.domain.content import Content
from seo_pipeline.domain.digests import digest_of
from seo_pipeline.domain.edits import SECTION, TEXT_FIELDS, Edit


def basis_of(unedited: Content, keys: Mapping[str, str]) -> dict[str, str]:
    """Digest what lies behind each field that a person may edit."""
    prompts = {SECTION + section: key for section, key in keys.items()}
    return {
        "title": digest_of(unedited.title),
        "description": digest_of(unedited.description),
        "body": digest_of([unedited.body, prompts]),
        **prompts,
    }


def carried_over(
    edit: Edit, facts: str, unedited: Content, keys: Mapping[str, str], reads: SectionReads
) -> Edit:
    """Return the edit as it applies to this input. `unedited` was rendered with blank sections.

    A new template alone, or a changed cell that the page does not show, leaves it whole. Where
    new facts change the page, it is marked for review, and loses the fields that they change.
    """
    basis = basis_of(unedited, keys)
    current: dict[str, Any] = {"fields": edit.fields, "basis": edit.basis}
    before = edit.before if edit.outdated else current
    if edit.outdated and before and before["basis"] == basis:
        restored = _with_fields(edit, before["fields"])
        return replace(restored, facts=facts, basis=basis, outdated=False, before=None)
    fields, outdated = edit.fields, edit.outdated
    if edit.basis is None:  # not applied yet, so any change may be one that the page shows
        outdated = outdated or facts != edit.facts
    elif facts != edit.facts and basis != edit.basis:
        unaffected = {name for name in basis if basis[name] == edit.basis.get(name)}
        for setting in ("title", "description"):
            if not unaffected.issuperset(SECTION + name for name in reads.shown_in(setting)):
                unaffected.discard(setting)
        fields = {name: text for name, text in fields.items() if _whole(name) in unaffected}
        outdated = True
    edit = _with_fields(edit, fields)
    return replace(edit, facts=facts, basis=basis, outdated=outdated, before=before)


def fitted(edit: Edit, sections: Mapping[str, Section]) -> Edit:
    """Give up, for review, the edits of sections whose `fields` are no longer the same."""
    misfits = {
        name
        for name, parts in edited_sections(edit).items()
        if name in sections and not fits(name, sections[name].shape, parts)
    }
    if not misfits:
        return edit
    lost = {SECTION + part for part in edited_parts(edit) if section_of(part) in misfits}
    edit = _with_fields(edit, {name: edit.fields[name] for name in edit.fields if name not in lost})
    unedited = {
        part: text for part, text in edit.unedited.items() if section_of(part) not in misfits
    }
    return replace(edit, unedited=unedited, outdated=edit.outdated or bool(lost))


def edited_parts(edit: Edit | None) -> Parts:
    fields = edit.fields if edit else {}
    names = (name for name in fields if name.startswith(SECTION))
    return {name.removeprefix(SECTION): fields[name] for name in names}


def edited_sections(edit: Edit) -> dict[str, Parts]:
    """Return all the parts of each section that a person has worked on, in itself or in the body.

    No model writes those again.
    """
    edited = edited_parts(edit)
    parts = {**edit.unedited, **edited}
    touched = parts if "body" in edit.fields else edited
    return {section: parts_in(section, parts) for section in map(section_of, touched)}


def with_model_text(
    edit: Edit, sections: Mapping[str, Parts], recorded: Container[str], shown: Container[str] = ()
) -> Edit:
    """Record the models' text that an edit takes over, but for the sections already `recorded`.

    It takes over a section if it changes one of its parts, or the body. Of those that an edited
    title or description has `shown`, it may only have kept words, so they are just `sources`.
    """
    touched = set(map(section_of, edited_parts(edit)))
    unedited, sources = dict(edit.unedited), list(edit.sources)
    for name, parts in sections.items():
        if name in recorded:
            continue
        if is_taken := name in touched or "body" in edit.fields:
            unedited |= parts
        if (is_taken or name in shown) and parts and parts not in sources:
            sources.append(dict(parts))
    return replace(edit, unedited=unedited, sources=sources)


def applied(edit: Edit, content: Content) -> Content:
    title, description, body = (edit.fields.get(f, getattr(content, f)) for f in TEXT_FIELDS)
    # The checks find what is left of the other parts by the edit's `sources`.
    written = {} if "body" in edit.fields else content.sections or {}
    by_model = {part: text for part, text in written.items() if SECTION + part not in edit.fields}
    title, description = " ".join(title.split()), " ".join(description.split())
    body = without_script_urls(body, content.body)
    return replace(
        content, title=title, description=description, body=body, sections=by_model or None
    )


def _with_fields(edit: Edit, fields: dict[str, str]) -> Edit:
    """No text is dropped: what these fields leave out is set aside."""
    earlier = edit.set_aside | edit.fields
    set_aside = {name: text for name, text in earlier.items() if name not in fields}
    return replace(edit, fields=fields, set_aside=set_aside)


def _whole(field: str) -> str:
    """A section's fields stand or fall with it."""
    return ".".join(field.split(".")[:2])
