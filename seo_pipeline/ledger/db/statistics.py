"""Keeping PostgreSQL's statistics abreast of tables that grow faster than autovacuum looks.

Without them it takes a site's or a destination's id for a rare value, and scans all of that site's
rows for each batch.
"""

import sqlalchemy as sa

from seo_pipeline.ledger.db import schema
from seo_pipeline.ledger.db.database import Ledger

_OUTGROWN = sa.text("""SELECT relname FROM pg_class
    WHERE relname = ANY(:names) AND pg_table_is_visible(oid) AND pg_has_role(relowner, 'USAGE')
    AND pg_relation_size(oid) > 8192::bigint * (4 * relpages + 4)""")


def refresh(ledger: Ledger) -> None:
    if ledger.engine.dialect.name != "postgresql":
        return
    with ledger.write() as tx:
        if outgrown := tx.scalars(_OUTGROWN.bindparams(names=list(schema.metadata.tables))):
            tx.connection.exec_driver_sql(f"ANALYZE (SKIP_LOCKED) {', '.join(outgrown)}")
