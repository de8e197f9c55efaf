"""How many connections PostgreSQL will give the ledger's role."""

from seo_pipeline.ledger.db.transaction import Transaction

_LIMITS = """
SELECT current_setting('max_connections')::int
         - current_setting('superuser_reserved_connections')::int
         - coalesce(current_setting('reserved_connections', true)::int, 0),
       CASE WHEN rolsuper THEN -1 ELSE rolconnlimit END,
       CASE WHEN rolsuper THEN -1 ELSE datconnlimit END
FROM pg_roles, pg_database WHERE rolname = session_user AND datname = current_database()
"""
_SETTINGS = ("max_connections", "the role's CONNECTION LIMIT", "the database's CONNECTION LIMIT")


def connection_limit(tx: Transaction) -> tuple[int, str]:
    """The lowest limit, less what the server reserves, and the setting that it comes from."""
    limits = tx.connection.exec_driver_sql(_LIMITS).one()
    return min((limit, name) for limit, name in zip(limits, _SETTINGS, strict=True) if limit >= 0)
