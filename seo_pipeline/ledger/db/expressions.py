"""The pieces of SQL that many of the ledger's queries share."""

from collections.abc import Collection, Iterable
from functools import partial
from typing import Any

import sqlalchemy as sa

from seo_pipeline.ledger.db.schema import events, pages, publications
from seo_pipeline.ledger.db.transaction import Transaction

Types = Collection[str] | None
"""A query may be narrowed to these page types, as the ledger names them. None stands for all."""

IN_SEARCH = ~publications.c.noindex & publications.c.canonical.is_(None)
"""This is `Publication.is_in_search`."""


def published(tx: Transaction, page_id: Any, table: Any = publications) -> Any:
    """Build the condition that joins a page to its publication at the site's destination."""
    return (table.c.page_id == page_id) & tx.at_target(table)


def events_of(tx: Transaction, page_ids: Iterable[int]) -> Any:
    """Select these pages' events, in the words that let SQLite use their partial index."""
    return tx.among(events.c.page_id, page_ids) & events.c.page_id.is_not(None)


def name_in(tx: Transaction, table: Any = pages) -> Any:
    """Select what `page_name` gives."""
    find = sa.func.strpos if tx.postgresql else sa.func.instr
    at, part = find(table.c.type + "@", "@"), partial(sa.func.substr, table.c.type, type_=sa.Text)
    return part(1, at - 1) + "/" + table.c.key + part(at)
