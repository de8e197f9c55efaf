"""Alembic's entry point. `upgrade` hands it an open transaction."""

from alembic import context

from seo_pipeline.ledger.db.schema import VERSION_TABLE

context.configure(
    connection=context.config.attributes["connection"], version_table=VERSION_TABLE.name
)
context.run_migrations()
