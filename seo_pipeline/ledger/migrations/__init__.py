"""The ledger's Alembic migrations. Revisions are numbered, and `HEAD` is the highest."""

from pathlib import Path

import sqlalchemy as sa

from seo_pipeline.ledger.db import text_index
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


def lock(connection: sa.Connection) -> None:
    """Take turns at changing the schema. On SQLite, every write already does."""
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_LOCK_ID)))


def upgrade(connection: sa.Connection, revision: str = HEAD) -> None:
    """Bring the ledger to a revision, in the caller's transaction."""
    from alembic import command
    from alembic.config import Config

    lock(connection)
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_DIRECTORY).replace("%", "%%"))
    command.upgrade(config, revision)


def table_names(revision: str) -> list[str]:
    """Name the ledger's tables at a revision. Others in its database may start with `seo_` too."""
    if revision == HEAD:
        return sorted(metadata.tables)
    with sa.create_engine("sqlite://", poolclass=sa.NullPool).begin() as scratch:
        upgrade(scratch, revision)
        names = set(sa.inspect(scratch).get_table_names()) - {VERSION_TABLE.name}
        return sorted(name for name in names if not text_index.owns(name))


def tables(connection: sa.Connection, revision: str) -> list[sa.Table]:
    """Describe the columns of a ledger that is at this revision, which may be an old one."""
    inspector, found = sa.inspect(connection), sa.MetaData()
    return [
        sa.Table(
            name, found, *(sa.Column(c["name"], c["type"]) for c in inspector.get_columns(name))
        )
        for name in table_names(revision)
    ]


def create_at_head(connection: sa.Connection) -> None:
    """Make a throwaway ledger quickly."""
    metadata.create_all(connection)
    VERSION_TABLE.create(connection)
    connection.execute(VERSION_TABLE.insert().values(version_num=HEAD))
