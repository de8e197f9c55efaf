"""Applies a person's edit to each new draft of a page, for as long as its facts stay the same."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from seo_pipeline.content.templates.safe_links import without_script_urls
from seo_pipeline.domain.content import Content
from seo_pipeline.domain.digests import digest_of
from seo_pipeline.domain.edits import SECTION, TEXT_FIELDS, Edit
from seo_pipeline.llm.limiter.calls import SectionRequest


def carried_over(
    edit: Edit, facts: str, unedited: Content, requests: Sequence[SectionRequest]
) -> Edit:
    """Return the edit as it applies to this input. `unedited` was rendered with blank sections.

    A new template alone, or a changed cell that the page does not show, leaves it whole. Where
    new facts change the page, it is marked for review, and loses the fields that they change.
    """
    prompts = {SECTION + request.section: request.key for request in requests}
    basis = {
        "title": digest_of(unedited.title),
        "description": digest_of(unedited.description),
        "body": digest_of([unedited.body, prompts]),
        **prompts,
    }
    current: dict[str, Any] = {"fields": edit.fields, "basis": edit.basis}
    before = edit.before if edit.outdated else current
    if edit.outdated and before and before["basis"] == basis:
        return Edit(edit.page_id, edit.by, before["fields"], facts, basis)
    fields, outdated = edit.fields, edit.outdated
    if edit.basis is None:  # not applied yet, so any change may be one that the page shows
        outdated = outdated or facts != edit.facts
    elif facts != edit.facts and basis != edit.basis:
        unaffected = (name for name in fields if basis.get(name) == edit.basis.get(name))
        fields = {name: fields[name] for name in unaffected}
        outdated = True
    return replace(edit, fields=fields, facts=facts, basis=basis, outdated=outdated, before=before)


def edited_sections(edit: Edit | None) -> Mapping[str, str]:
    fields = edit.fields if edit else {}
    names = (name for name in fields if name.startswith(SECTION))
    return {name.removeprefix(SECTION): fields[name] for name in names}


def applied(edit: Edit, content: Content) -> Content:
    title, description, body = (edit.fields.get(f, getattr(content, f)) for f in TEXT_FIELDS)
    # What a person wrote is not model text, and is not checked as such.
    written = {} if "body" in edit.fields else content.sections or {}
    by_model = {name: text for name, text in written.items() if SECTION + name not in edit.fields}
    title, description = " ".join(title.split()), " ".join(description.split())
    body = without_script_urls(body, content.body)
    return replace(
        content, title=title, description=description, body=body, sections=by_model or None
    )
