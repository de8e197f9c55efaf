"""Drafts one page from what is stored, to be looked at. It calls no model and records nothing."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.domain.content import Revision
from seo_pipeline.domain.edits import Edit
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.stages.draft import compute
from seo_pipeline.stages.draft.stored_sections import StoredSections

PLACEHOLDER = "*A model writes this section when the page is drafted.*"


def prepared(
    read: Callable[[], AbstractContextManager[Transaction]],
    snapshot: Snapshot,
    page_type: str,
    payload: bytes,
    edit: Edit | None,
    *,
    expired_too: bool = False,
) -> compute.Prepared:
    """Raises `PageError`, as `rendered` does."""
    page = compute.prepare(snapshot, page_type, payload)
    chains = [page.sections] if page.sections else []
    stored = StoredSections(read, chains, expired_too=expired_too)
    if edit:
        compute.apply_edit(snapshot, page_type, page, payload, edit)
    for error in stored.fill(chains).values():
        raise error
    return page


def rendered(
    snapshot: Snapshot, page_type: str, page: compute.Prepared, absent_refs: Collection[str]
) -> Revision:
    stand_in = PLACEHOLDER if page.sections and page.sections.missing else None
    return compute.render(snapshot, page_type, page, absent_refs, stand_in)
