"""Putting a backup in a ledger's place, in one transaction.

The ledger's tables are dropped and made again at the backup's revision, and migrated once they
are loaded. So on PostgreSQL, grants to other roles are lost.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import sqlalchemy as sa

from seo_pipeline.config.project import Project
from seo_pipeline.domain.errors import InputError, LedgerDamaged
from seo_pipeline.domain.wording import listed
from seo_pipeline.ledger import migrations
from seo_pipeline.ledger.backup import archive, contents
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.database import Ledger, sqlite_url
from seo_pipeline.ledger.db import faults, identity, postgresql, schema, text_index
from seo_pipeline.ledger.db.transaction import Transaction

_SQLITE_SUFFIXES = ("-shm", "-wal", "")


class Restored(NamedTuple):
    taken_at: float
    lifted_a_pause: bool
    """The replaced ledger had a pause that the backup lacks."""
    set_aside: Path | None = None
    """A damaged file was moved here."""


def restore(
    ledger: Ledger, project: Project, file: BinaryIO, path: Path, replace: bool
) -> Restored:
    header = archive.verify(file, path)
    if header.revision > schema.HEAD:
        raise archive.too_new(path)
    with ledger.schema_lock(project):
        start = file.tell()
        try:
            with ledger.write() as tx:
                paused = _clear(tx, ledger.file, replace)
                _load(tx, file, header)
                return Restored(header.taken_at, bool(paused - contents.pauses(tx)))
        except LedgerDamaged as damage:
            if not replace:
                cause = str(damage).partition("\n")[0]
                raise InputError(f"{cause} Give --replace to put the backup in its place") from None
            if not ledger.file:
                cause = str(damage).partition("\n")[0]
                raise LedgerDamaged(f"{cause}\nRestore into a new database instead.") from None
        ledger.close()
        file.seek(start)
        return Restored(header.taken_at, False, _swap_file(Path(ledger.file), file, header))


def _clear(tx: Transaction, file: str | None, replace: bool) -> set[tuple[str, str]]:
    """Drop the ledger that is there, if it may go, and return the pauses that it had."""
    migrations.lock(tx.connection)
    present, paused = set(sa.inspect(tx.connection).get_table_names()), set()
    revision = migrations.version(tx.connection) or schema.HEAD
    own = [
        name
        for name in (*migrations.table_names(revision), schema.VERSION_TABLE.name)
        if name in present
    ]
    if own and tx.postgresql:  # no work may begin between the checks and the commit
        tx.connection.exec_driver_sql(f"LOCK TABLE {', '.join(own)}")
    if schema.leases.name in own and (live := leases.live_anywhere(tx)):
        holders = sorted({lease.token.rpartition(":")[0] for lease in live})
        raise InputError(
            f"the ledger is at work, in the processes {listed(holders)}; stop `up`, `run` and "
            "any workers. The leases of one that was killed lapse by themselves"
        )
    if not (replace or identity.is_blank(tx)):
        raise InputError(
            "the ledger here is not empty, so it was left alone; give --replace to put the backup "
            "in its place, and lose all that it has recorded since"
        )
    if file and (verdict := tx.scalar(sa.text("PRAGMA quick_check(1)"))) != "ok":
        raise faults.damaged(file, verdict.splitlines()[-1])
    if schema.controls.name in own:
        paused = contents.pauses(tx)
    if file:  # some builds would zero each dropped page, and keep the old one in memory
        tx.connection.exec_driver_sql("PRAGMA secure_delete = OFF")
    if schema.listings.name in own:
        text_index.drop(tx.connection)
    for name in own:
        tx.connection.exec_driver_sql(f"DROP TABLE {name}")
    return paused


def _load(tx: Transaction, file: BinaryIO, header: archive.Header) -> None:
    migrations.upgrade(tx.connection, header.revision)
    tables = {table.name: table for table in migrations.tables(tx.connection, header.revision)}
    for name in header.tables:
        tx.execute(tables[name].delete())  # a migration may have made rows
        for columns, rows in archive.read_table(file):
            tx.insert(tables[name], columns, rows)
    if schema.listings.name in tables:
        text_index.rebuild(tx.connection)
    if tx.postgresql:
        postgresql.advance_sequences(tx, tables.values())
        tx.connection.exec_driver_sql(f"ANALYZE {', '.join(tables)}")
    migrations.upgrade(tx.connection)
    identity.become_new_copy(tx)
    tx.execute(schema.leases.delete())
    tx.execute(schema.sites.update().values(restored=True))
    # Dagster may know nothing, or be ahead. So it is told of every partition again, under a
    # version that it cannot have seen, which makes stale what it recorded after the backup.
    tx.execute(schema.versions.update().values(version=int(tx.now * 1000), reported=0))


def _swap_file(ledger_file: Path, file: BinaryIO, header: archive.Header) -> Path:
    """Restore beside a damaged file, and change places with it only when that has worked."""
    draft = ledger_file.with_name(f"{ledger_file.name}.new")
    _remove(draft)
    try:
        with Ledger(sqlite_url(draft)) as new:
            with new.write() as tx:
                _load(tx, file, header)
            with new.engine.connect() as connection:  # only the main file is moved
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
        aside = ledger_file.with_name(f"{ledger_file.name}.damaged-{int(tx.now * 1000)}")
        for suffix in _SQLITE_SUFFIXES:
            with suppress(FileNotFoundError):
                os.rename(f"{ledger_file}{suffix}", f"{aside}{suffix}")
        draft.rename(ledger_file)
    finally:
        _remove(draft)
    return aside


def _remove(database: Path) -> None:
    for suffix in _SQLITE_SUFFIXES:
        Path(f"{database}{suffix}").unlink(missing_ok=True)
