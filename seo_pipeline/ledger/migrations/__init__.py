"""The ledger's Alembic migrations. Revisions are numbered, and `HEAD` is the highest."""

from pathlib import Path

import sqlalchemy as sa

from seo_pipeline.domain.errors import InputError
from seo_pipeline.ledger.db import schema

_DIRECTORY = Path(__file__).parent
_LOCK_ID = 0x5E0_1ED6E5

HEAD = max(file.name[:4] for file in (_DIRECTORY / "versions").glob("[0-9]*.py"))
VERSION_TABLE = sa.Table("seo_schema_version", sa.MetaData(), sa.Column("version_num", sa.Text))
VERSION = sa.select(VERSION_TABLE.c.version_num).scalar_subquery()


def version(connection: sa.Connection) -> str | None:
    """The ledger's revision, read without importing Alembic, which is slow."""
    if not sa.inspect(connection).has_table(VERSION_TABLE.name):
        return None
    found: str | None = connection.execute(sa.select(VERSION)).scalar()
    refuse_newer(found)
    return found


def refuse_newer(found: str | None) -> None:
    if found and found > HEAD:
        raise InputError(
            f"the ledger's schema ({found}) is newer than this seo-pipeline knows ({HEAD}), "
            "so it was left alone; upgrade seo-pipeline"
        )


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
    schema.metadata.create_all(connection)
    VERSION_TABLE.create(connection)
    connection.execute(VERSION_TABLE.insert().values(version_num=HEAD))
