"""The migrations make the schema that the code uses."""

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from seo_pipeline.config.project import load_project
from seo_pipeline.domain.errors import InputError
from seo_pipeline.ledger import migrations
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.db import schema, text_index


def keys_and_indexes(connection):
    """What Alembic's comparison leaves out: primary keys, and the conditions of indexes."""
    query = {
        "sqlite": "SELECT sql FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL",
        "postgresql": "SELECT indexdef FROM pg_indexes WHERE tablename LIKE 'seo%'",
    }[connection.dialect.name]
    inspector = sa.inspect(connection)
    keys = {
        name: inspector.get_pk_constraint(name)["constrained_columns"]
        for name in schema.metadata.tables
    }
    return keys, set(connection.scalars(sa.text(query)))


def test_the_migrations_match_the_schema(driver):
    options = {"version_table": schema.VERSION_TABLE.name, "compare_server_default": True}
    options["include_name"] = lambda name, *_: not text_index.owns(name)
    with driver.ledger.write() as tx:
        assert migrations.version(tx.connection) == schema.HEAD
        context = MigrationContext.configure(tx.connection, opts=options)
        differences = compare_metadata(context, schema.metadata)
        # Alembic cannot read back SQLite's descending indexes, so indexes are compared as SQL.
        assert [one for one in differences if one[0] not in ("add_index", "remove_index")] == []
        migrated = keys_and_indexes(tx.connection)
        schema.metadata.drop_all(tx.connection)
        schema.metadata.create_all(tx.connection)
        assert migrated == keys_and_indexes(tx.connection)


def test_a_newer_ledger_is_left_alone(project, driver):
    with driver.ledger.write() as tx:
        tx.execute(schema.VERSION_TABLE.update().values(version_num="9999"))
    with pytest.raises(InputError, match="upgrade seo-pipeline"):
        Ledger.open(load_project(project.directory))
