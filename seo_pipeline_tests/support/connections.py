"""Cheaper connections in the tests' own process. The processes that they start are unchanged."""

from contextlib import ExitStack, contextmanager
from functools import cache
from unittest.mock import patch

import httpcore2
import sqlalchemy as sa

from seo_pipeline.ledger.db.statement_cache import StatementCache

_STORAGE_MODULES = (
    "dagster_postgres.utils",
    "dagster._core.storage.event_log.in_memory",
    "dagster._core.storage.runs.in_memory",
)


@contextmanager
def pooled_dagster_storage():
    """Dagster connects anew for each query, which costs PostgreSQL more than the query does."""
    statements = StatementCache()

    def create_engine(url, **options):
        options |= {"poolclass": sa.QueuePool, "pool_size": 2, "max_overflow": -1}
        if url.startswith("sqlite"):
            options["connect_args"] = {"check_same_thread": False}
        else:
            options["pool_pre_ping"] = True  # some tests restart the server
        return sa.create_engine(url, execution_options={"compiled_cache": statements}, **options)

    with ExitStack() as stack:
        for module in _STORAGE_MODULES:
            stack.enter_context(patch(f"{module}.create_engine", create_engine))
        yield


@contextmanager
def shared_certificates():
    """Each HTTP client would parse all of the system's certificates, though no test uses TLS."""
    with patch.object(httpcore2, "default_ssl_context", cache(httpcore2.default_ssl_context)):
        yield
