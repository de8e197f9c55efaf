"""Makes a page's content from its input. It touches no database and calls no model."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content import payload
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.domain.content import Revision
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.edits import Edit
from seo_pipeline.domain.plain_text import json_without_controls
from seo_pipeline.stages.draft import edit_overlay
from seo_pipeline.stages.draft.section_chain import SectionChain


@dataclass(slots=True)
class Prepared:
    """This page can be rendered once its sections are written."""

    context: payload.Context
    sections: SectionChain | None = None
    edit: Edit | None = None
    set_aside: Mapping[str, str] | None = None
    """These fields of the edit gave way to this very input."""


@lru_cache(maxsize=64)
def templates_of(snapshot: Snapshot, page_type: str) -> PageTemplates:
    return PageTemplates(snapshot.config, page_type, snapshot.files)


def prepare(snapshot: Snapshot, page_type: str, stored: bytes) -> Prepared:
    """Decode a job's stored input, and fill in the prompts that print no section."""
    config = snapshot.config
    context = payload.decode(stored, config, page_type)
    former = context.pop("former", None)
    if not config.types[page_type].sections:
        return Prepared(context)
    templates = templates_of(snapshot, page_type)
    return Prepared(context, SectionChain(config, page_type, templates, context, former))


def apply_edit(
    snapshot: Snapshot, page_type: str, page: Prepared, stored: bytes, edit: Edit
) -> None:
    """Carry a person's edit over to a page that was prepared from this stored input."""
    settings, templates = snapshot.config.types[page_type], templates_of(snapshot, page_type)
    blank = templates.render(page.context, stand_in="")
    prompts = {name: r.key for name, r in page.sections.outlines.items()} if page.sections else {}
    earlier = edit.fields
    edit = edit_overlay.carried_over(edit, digest(stored), blank, prompts, templates.section_reads)
    if page.sections and page.sections.new_keys:
        prompts = {name: request.key for name, request in page.sections.new_outlines.items()}
        edit = replace(edit, basis=edit_overlay.basis_of(blank, prompts))
    edit = edit_overlay.fitted(edit, settings.sections)
    if settings.review == "none":
        edit.outdated = False
    if page.sections:
        page.sections.written |= edit_overlay.edited_sections(edit)
    page.edit = edit
    page.set_aside = {name: text for name, text in earlier.items() if name not in edit.fields}


def render(
    snapshot: Snapshot,
    page_type: str,
    page: Prepared,
    absent_refs: Collection[str] = (),
    stand_in: str | None = None,
) -> Revision:
    """Give a `stand_in` to show for sections that are not written."""
    context, templates = page.context, templates_of(snapshot, page_type)
    if absent_refs:
        context = {**context, "refs": context["refs"] | dict.fromkeys(absent_refs)}
    content = templates.render(context, page.sections.parts if page.sections else None, stand_in)
    if page.edit:
        if page.sections:  # an edited body may be older than a section, or from release 0.1.0
            recorded = edit_overlay.edited_sections(page.edit)
            page.edit = edit_overlay.with_model_text(page.edit, page.sections.written, recorded)
        content = edit_overlay.applied(page.edit, content)
    revision = Revision.of(content)
    data = json_without_controls(revision.data)
    return revision if data == revision.data else Revision(digest(data), data)
