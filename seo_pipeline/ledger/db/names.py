"""A page's name, as SQL."""

from functools import partial
from typing import Any

import sqlalchemy as sa

from seo_pipeline.ledger.db.schema import pages
from seo_pipeline.ledger.db.transaction import Transaction


def name_in(tx: Transaction, table: Any = pages) -> Any:
    """Select what `page_name` gives."""
    find = sa.func.strpos if tx.postgresql else sa.func.instr
    at, part = find(table.c.type + "@", "@"), partial(sa.func.substr, table.c.type, type_=sa.Text)
    return part(1, at - 1) + "/" + table.c.key + part(at)
