"""A page as the source asks for it, from when its row is read until the plan is written."""

from dataclasses import dataclass

from seo_pipeline.domain.pages import Page
from seo_pipeline.stages.payload import Rows


@dataclass(slots=True, eq=False)
class DesiredPage:
    """A page that the source asks for. Rows are kept as JSON, a fraction of their size as dicts."""

    type: str
    key: str
    row_number: int
    rows: Rows = b""
    parent_key: str | None = None
    ref_keys: tuple[str | None, ...] = ()
    partition_value: str | None = None
    group: str | None = None
    errors: dict[str, str] | None = None
    """Why no page can be made. Whatever is published stays."""
    blocked: dict[str, str] | None = None
    """What is missing before a page can be made."""
    excluded: bool = False
    """A bad row that `where` seems to leave out."""

    # Filled in by ordering and resolving.
    known: Page | None = None
    parent: "DesiredPage | None" = None
    refs: "tuple[DesiredPage | None, ...]" = ()
    rank: int = -1
    path: str | None = None
    wanted_path: str | None = None
    input_hash: str = ""
    priority: int = 0
    publish_after: float | None = None
    id: int = 0

    @property
    def name(self) -> str:
        return f"{self.type}/{self.key}"

    @property
    def first_row(self) -> bytes:
        return self.rows if isinstance(self.rows, bytes) else self.rows[0]
