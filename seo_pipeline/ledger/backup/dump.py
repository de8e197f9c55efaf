"""Writing a backup from one read transaction, which blocks no work."""

from pathlib import Path

import sqlalchemy as sa

from seo_pipeline.ledger import migrations
from seo_pipeline.ledger.backup import archive
from seo_pipeline.ledger.db.transaction import Transaction

_SMALL_ROWS_AT_ONCE, _DOCUMENTS_AT_ONCE = 5000, 250


def dump(tx: Transaction, path: Path) -> archive.Header:
    """Back the ledger up at the revision that it has. Raises `OSError`."""
    revision = migrations.version(tx.connection)
    assert revision
    tables = migrations.tables(tx.connection, revision)
    header = archive.Header(revision, tx.now, [table.name for table in tables])
    with archive.create(path, header) as file:
        for table in tables:
            columns = {column.name: column.type.python_type for column in table.c}
            size = _DOCUMENTS_AT_ONCE if bytes in columns.values() else _SMALL_ROWS_AT_ONCE
            with tx.connection.execute(
                sa.select(table), execution_options={"yield_per": size}
            ) as rows:
                archive.write_table(file, columns, rows.partitions(size))
    return header
