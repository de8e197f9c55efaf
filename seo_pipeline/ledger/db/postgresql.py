"""What only PostgreSQL needs: its address, its limit on connections, sequences and statistics."""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from seo_pipeline.ledger.db import schema
from seo_pipeline.ledger.db.transaction import Transaction

_LIMITS = """
SELECT current_setting('max_connections')::int
         - current_setting('superuser_reserved_connections')::int
         - coalesce(current_setting('reserved_connections', true)::int, 0),
       CASE WHEN rolsuper THEN -1 ELSE rolconnlimit END,
       CASE WHEN rolsuper THEN -1 ELSE datconnlimit END
FROM pg_roles, pg_database WHERE rolname = session_user AND datname = current_database()
"""
_OUTGROWN = sa.text("""SELECT relname FROM pg_class
    WHERE relname = ANY(:names) AND pg_table_is_visible(oid) AND pg_has_role(relowner, 'USAGE')
    AND pg_relation_size(oid) > 8192::bigint * (4 * relpages + 4)""")
_SETTINGS = ("max_connections", "the role's CONNECTION LIMIT", "the database's CONNECTION LIMIT")


def address(tx: Transaction) -> str:
    """Name the database as the driver found it, with its defaults filled in and no password."""
    driver: Any = tx.connection.connection.dbapi_connection
    info, own = driver.info, tx.scalar(sa.select(sa.func.current_schema()))
    where = "" if own == "public" else f" (schema {own})"
    return f"postgresql://{info.user}@{info.host}:{info.port}/{info.dbname}{where}"


def advance_sequences(tx: Transaction, tables: Iterable[sa.Table]) -> None:
    """Have new ids follow those of rows that were inserted with their own."""
    for table in tables:
        for column in table.c:
            if name := tx.scalar(
                sa.select(sa.func.pg_get_serial_sequence(table.name, column.name))
            ):
                highest = sa.select(sa.func.max(column)).scalar_subquery()
                tx.scalar(sa.select(sa.func.setval(name, highest)))  # null leaves it alone


def connection_limit(tx: Transaction) -> tuple[int, str]:
    """Return the lowest limit, less what the server reserves, and the setting behind it."""
    limits = tx.connection.exec_driver_sql(_LIMITS).one()
    return min((limit, name) for limit, name in zip(limits, _SETTINGS, strict=True) if limit >= 0)


def analyze_outgrown_tables(tx: Transaction) -> None:
    """Update the statistics of tables that have grown faster than autovacuum looks at them.

    Otherwise the planner takes a site's id for a rare value, and scans the site for each batch.
    """
    if outgrown := tx.scalars(_OUTGROWN.bindparams(names=list(schema.metadata.tables))):
        tx.connection.exec_driver_sql(f"ANALYZE (SKIP_LOCKED) {', '.join(outgrown)}")
