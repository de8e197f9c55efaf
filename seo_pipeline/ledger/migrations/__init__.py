"""The ledger's Alembic migrations. Revisions are numbered, and `HEAD` is the highest."""

from pathlib import Path

import sqlalchemy as sa

from seo_pipeline.ledger.db.schema import HEAD, VERSION, VERSION_TABLE, metadata, refuse_newer

_DIRECTORY = Path(__file__).parent
_LOCK_ID = 0x5E0_1ED6E5


def version(connection: sa.Connection) -> str | None:
    """Read the ledger's revision without importing Alembic, which is slow."""
    if not sa.inspect(connection).has_table(VERSION_TABLE.name):
        return None
    found: str | None = connection.execute(sa.select(VERSION)).scalar()
    refuse_newer(found)
    return found


def upgrade(connection: sa.Connection) -> None:
    """Bring the ledger to `HEAD`, in the caller's transaction."""
    from alembic import command
    from alembic.config import Config

    if connection.dialect.name == "postgresql":  # the project's file lock covers one machine
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_LOCK_ID)))
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_DIRECTORY).replace("%", "%%"))
    command.upgrade(config, "head")


def create_at_head(connection: sa.Connection) -> None:
    """Make a throwaway ledger quickly."""
    metadata.create_all(connection)
    VERSION_TABLE.create(connection)
    connection.execute(VERSION_TABLE.insert().values(version_num=HEAD))
