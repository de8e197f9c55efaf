"""Which migration the tables are at, in this code and in a ledger."""

from pathlib import Path

import sqlalchemy as sa

from seo_pipeline.domain.errors import InputError

_MIGRATIONS = Path(__file__).parents[2] / "migrations" / "versions"
HEAD = max(file.name[:4] for file in _MIGRATIONS.glob("[0-9]*.py"))
# Alembic's own table. It is not in `metadata`, since no migration makes it.
VERSION_TABLE = sa.Table("seo_schema_version", sa.MetaData(), sa.Column("version_num", sa.Text))
VERSION = sa.select(VERSION_TABLE.c.version_num).scalar_subquery()


def refuse_newer(found: str | None) -> None:
    if found and found > HEAD:
        raise InputError(
            f"the ledger's schema ({found}) is newer than this seo-pipeline knows ({HEAD}), "
            "so it was left alone; upgrade seo-pipeline"
        )
