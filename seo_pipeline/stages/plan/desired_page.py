"""A page as the source asks for it, from when its row is read until the plan is written."""

from collections.abc import Sequence
from dataclasses import dataclass

from seo_pipeline.content.payload import Rows
from seo_pipeline.domain.pages import Page, page_name
from seo_pipeline.domain.rows import Values
from seo_pipeline.ledger.outputs.adoptions import Adoption


@dataclass(slots=True, eq=False)
class DesiredPage:
    """Its rows are kept as JSON, which takes a fraction of the memory of dicts."""

    type: str
    key: str
    row_number: int
    rows: Rows = b""
    parent_key: str | None = None
    ref_keys: tuple[str | None, ...] = ()
    partition_value: str | None = None
    group: str | None = None
    errors: dict[str, str] | None = None
    """These say why no page can be made. Whatever is published stays."""
    blocked: dict[str, str] | None = None
    """This says what is missing before a page can be made."""
    bad_row: Values | None = None
    """These are the cells of a row that is bad, as far as they could be read."""
    bad_links: tuple[str | None, tuple[str | None, ...]] | None = None
    """These are a bad row's `parent_key` and `ref_keys`, which only its locale goes by."""
    excluded: bool = False
    """This is true for a bad row that `where` seems to leave out."""
    dates: Sequence[str] = ()
    """These columns hold dates by their SQL type, which the settings do not show."""
    former_rows: Rows | None = None
    """These are its rows as an earlier plan may have had them: see `Group.former_rows`."""
    redirect_to: str | None = None
    """If this is set, the row makes a redirect in place of a page."""
    untranslated: str | None = None
    """This says why the row has no page in this locale."""
    unchanged: Sequence[str] = ()
    """In each of a translation's rows, these `localized` cells are the default language's."""

    # Later steps of the plan fill these in.
    known: Page | None = None
    former_name: str | None = None
    adopted: Adoption | None = None
    parent: "DesiredPage | None" = None
    refs: "tuple[DesiredPage | None, ...]" = ()
    rank: int = -1
    """This is one more than the highest rank among the pages that it needs."""
    path: str | None = None
    wanted_path: str | None = None
    """This is the path that it asked for, if that was taken."""
    input_hash: str = ""
    is_as_known: bool = False
    """This is true if the ledger has the page with the same input, its refs and lists aside."""
    is_stand_in: bool = False
    """This is true for what lists show of a page as it is live, in place of what is planned."""
    title: str | None = None
    label: str | None = None
    """These two are set once another page has needed them."""
    search: bytes | None = None
    """These are the figures on which a rule last refreshed it, for its prompts."""
    priority: int = 0
    publish_after: float | None = None
    id: int = 0
    """This is 0 for a new page until the plan is written."""

    @property
    def name(self) -> str:
        return page_name(self.type, self.key)

    @property
    def first_row(self) -> bytes:
        return self.rows if isinstance(self.rows, bytes) else self.rows[0]
