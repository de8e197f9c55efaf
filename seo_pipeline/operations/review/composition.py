"""Composes an editor's changes with the page's earlier ones, so that none hides another."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace

from seo_pipeline.content.checks.words import text_of, words_of
from seo_pipeline.content.replies import Parts, fits, parts_in, section_of
from seo_pipeline.content.templates.markdown import section_html
from seo_pipeline.content.text_merge import merged
from seo_pipeline.domain.content import Content
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.edits import SECTION, TEXT_FIELDS, Edit
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.jobs import Job, Status
from seo_pipeline.domain.wording import listed
from seo_pipeline.ledger.catalog import revisions
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import publications
from seo_pipeline.operations.review.page_drafter import PageDrafter
from seo_pipeline.stages.draft.compute import Prepared
from seo_pipeline.stages.draft.edit_overlay import edited_parts, edited_sections, with_model_text


def as_seen(drafter: PageDrafter) -> Prepared:
    """Take the sections from the revision on screen, as the stored ones may have been renewed."""
    page = drafter.prepared(drafter.saved_edit, expired_too=True)
    if page.sections:
        seen, frozen = (
            _seen_parts(drafter.tx, drafter.job),
            edited_sections(page.edit) if page.edit else {},
        )
        for name, section in drafter.snapshot.config.types[drafter.page.type].sections.items():
            parts = parts_in(name, seen)
            if parts and name not in frozen and fits(name, section.shape, parts):
                page.sections.written[name] = parts
    return page


def _seen_parts(tx: Transaction, job: Job) -> Parts:
    live = publications.of(tx, [job.page_id]).get(job.page_id)
    unchanged = live.revision_id if live and job.status == Status.SUCCEEDED else None
    stored = revisions.load(tx, [job.revision_id or unchanged]).values()
    return {
        part: text
        for revision in stored
        for part, text in (revision.content.sections or {}).items()
    }


def composed(drafter: PageDrafter, page: Prepared, texts: Mapping[str, str], by: str) -> Edit:
    earlier = page.edit or Edit(drafter.page.id, by, {})
    set_aside = {name: text for name, text in earlier.set_aside.items() if name not in texts}
    new = Edit(drafter.page.id, by, {**earlier.fields, **texts}, digest(drafter.payload))
    new.sources, new.set_aside = list(earlier.sources), set_aside
    if not page.sections:
        return new
    written, recorded = page.sections.written, edited_sections(earlier)
    for name in filter(recorded.__contains__, written):
        new.unedited |= parts_in(name, earlier.unedited)
    reads = drafter.templates.section_reads
    shown = {name for setting in new.fields for name in reads.shown_in(setting)}
    new = with_model_text(new, written, recorded, shown)
    for setting in (name for name in TEXT_FIELDS if name in new.fields):
        new.fields[setting] = _with_edited_parts(drafter, page, new, setting, texts)
    return new


def _with_edited_parts(
    drafter: PageDrafter, page: Prepared, new: Edit, setting: str, texts: Mapping[str, str]
) -> str:
    """Carry edited parts into an edited title, description or body, which would hide them."""
    assert page.sections
    text, before = new.fields[setting], page.sections.parts
    set_aside = page.edit.set_aside if page.edit else {}
    given = [setting, *(name for name in texts if name.startswith(SECTION))]
    if all(
        name in set_aside and set_aside[name].split() == new.fields[name].split() for name in given
    ):
        return text  # they were composed before they were set aside

    def made_from(parts: Parts) -> str:
        chain = copy(page.sections)
        assert chain
        chain.written = {
            name: parts_in(name, parts) for name in {*chain.written, *map(section_of, parts)}
        }
        return str(
            getattr(drafter.rendered(replace(page, sections=chain, edit=None)).content, setting)
        )

    # A text from a file may be older than an earlier edit of a part, and have the model's words.
    missed = {
        part: new.unedited[part]
        for part in (edited_parts(page.edit) if setting in texts else ())
        if part in new.unedited and _shows(text, new.unedited[part])
        if not _shows(text, before.get(part, ""))
        or _shows(new.unedited[part], before.get(part, ""))
    }
    after = {**before, **edited_parts(new)}
    if after == {**before, **missed}:
        return text
    result = merged(made_from({**before, **missed}), text, made_from(after))
    if result is None:
        parts = listed(
            [SECTION + part for part in after if part in missed or SECTION + part in texts]
        )
        cause = f"the {setting} has its own edit of the passage that {parts} would change"
        raise InputError(f"{cause}; make this change in the {setting}")
    return result


def overwritten(drafter: PageDrafter, page: Prepared, new: Edit, result: Content) -> dict[str, str]:
    """Return the earlier edits that a new title, description or body writes over."""
    if not (earlier := page.edit):
        return {}
    shown, unedited = (
        drafter.rendered(replace(page, edit=edit)).content for edit in (earlier, None)
    )
    changed = {name for name, text in new.fields.items() if earlier.fields.get(name) != text}
    found = {}
    for setting in changed.intersection(TEXT_FIELDS):
        old, now = getattr(shown, setting), getattr(result, setting)
        for part, text in edited_parts(earlier).items():
            if SECTION + part not in changed and _shows(old, text) and not _shows(now, text):
                found[SECTION + part] = text
        added = set(_words(old)) - set(_words(getattr(unedited, setting)))
        if setting in earlier.fields and earlier.by != new.by and not added <= set(_words(now)):
            found[setting] = earlier.fields[setting]
    return found


def _shows(html: str, markdown: str) -> bool:
    whole, part = (b" ".join(_words(text)) for text in (html, section_html(markdown)))
    return b" %b " % part in b" %b " % whole


def _words(html: str) -> list[bytes]:
    return words_of(text_of(html))
