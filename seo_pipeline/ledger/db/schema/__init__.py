"""The ledger's tables, on SQLite and PostgreSQL. A change needs a migration, as a test checks.

Names start with `seo_` because Dagster's own tables share a PostgreSQL database with these.
Times are UTC seconds by the database's clock. Documents are JSON in binary columns.

Each condition in capitals, such as `IS_ELIGIBLE`, is that of a partial index. SQLite uses such an
index only for a query that repeats its condition word for word.
"""
# ruff: noqa: F403

from seo_pipeline.ledger.db.schema.catalog import *
from seo_pipeline.ledger.db.schema.columns import metadata as metadata
from seo_pipeline.ledger.db.schema.control import *
from seo_pipeline.ledger.db.schema.outputs import *
from seo_pipeline.ledger.db.schema.queue import *
from seo_pipeline.ledger.db.schema.revision import *
from seo_pipeline.ledger.db.schema.signals import *
