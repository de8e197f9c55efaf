"""Telling a database's passing outage from a fault that needs a person, and naming the remedy."""

import errno
import re
import sqlite3
from enum import Enum
from pathlib import Path

from sqlalchemy.exc import NoSuchTableError

from seo_pipeline.config.variables import DATABASE_VARIABLE
from seo_pipeline.domain.errors import LedgerDamaged, LedgerUnavailable, StorageFault


class Fault(Enum):
    """Each value is what is wrong with the database, and the remedy."""

    DAMAGED = "is damaged", ""  # the remedy depends on whose it is
    FULL = "cannot be written", "Its disk is full or over a quota: free some space, and try again."
    FAILING = (
        "cannot be read or written",
        "Its disk is full, over a quota or failing: mend that, and try again.",
    )
    LOCKED_OUT = "cannot be opened for writing", "Let this user write to it and to its folder."
    NOT_GRANTED = (
        "is barred to this role",
        f"The role in {DATABASE_VARIABLE} must own the tables, and be able to create them: "
        "GRANT CREATE ON SCHEMA public TO that role.",
    )
    STANDBY = "is read-only", f"Point {DATABASE_VARIABLE} at the primary server."

    def describe(self, subject: str, cause: str, if_damaged: str = "") -> str:
        state, remedy = self.value
        return f"{subject} {state}: {cause}.\n{remedy or if_damaged}"


_SQLITE_CODES = {
    sqlite3.SQLITE_CORRUPT: Fault.DAMAGED,
    sqlite3.SQLITE_NOTADB: Fault.DAMAGED,
    sqlite3.SQLITE_FULL: Fault.FULL,
    sqlite3.SQLITE_IOERR: Fault.FAILING,
    sqlite3.SQLITE_READONLY: Fault.LOCKED_OUT,
    sqlite3.SQLITE_CANTOPEN: Fault.LOCKED_OUT,
    sqlite3.SQLITE_PERM: Fault.LOCKED_OUT,
}
_SQLITE_DAMAGE = re.compile(
    "no such table|table .* already exists|Could not decode to UTF-8|unsupported file format"
)
_POSTGRESQL_CODES = {
    "XX001": Fault.DAMAGED,  # data_corrupted
    "XX002": Fault.DAMAGED,  # index_corrupted
    "58P01": Fault.DAMAGED,  # undefined_file
    "42P01": Fault.DAMAGED,  # undefined_table
    "42P07": Fault.DAMAGED,  # duplicate_table: the record of migrations is lost
    "53100": Fault.FULL,
    "58030": Fault.FAILING,
    "42501": Fault.NOT_GRANTED,
    "3F000": Fault.NOT_GRANTED,  # no schema that the role may use
    "25006": Fault.STANDBY,
}
_DISK_CODES = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), Fault.FULL),
    **dict.fromkeys((errno.EROFS, errno.EACCES, errno.EPERM), Fault.LOCKED_OUT),
}
_RESTORE = (
    "Stop the project's processes, and put a backup in its place with "
    "`seo-pipeline ledger restore FILE --replace`. With no backup, move it away and "
    "`seo-pipeline adopt` the site."
)


def _of_driver(error: BaseException) -> BaseException:
    return getattr(error, "orig", None) or error


def cause_of(error: BaseException) -> str:
    """Give the driver's own words, without the statement and its values."""
    return str(_of_driver(error)).strip().partition("\n")[0]


def fault_of(error: BaseException) -> Fault | None:
    error = _of_driver(error)
    if not isinstance(error, sqlite3.Error):
        return _POSTGRESQL_CODES.get(getattr(error, "pgcode", ""))
    if _SQLITE_DAMAGE.match(str(error)):
        return Fault.DAMAGED
    return _SQLITE_CODES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)


def is_from_sqlite(error: BaseException) -> bool:
    return isinstance(_of_driver(error), sqlite3.Error)


def disk_fault_of(error: OSError) -> Fault | None:
    return _DISK_CODES.get(error.errno or 0)


def of_disk(error: OSError, path: Path | str) -> StorageFault | None:
    fault = disk_fault_of(error)
    return StorageFault(fault.describe(str(path), str(error.strerror))) if fault else None


def damaged(file: str | None, cause: str) -> LedgerDamaged:
    return LedgerDamaged(Fault.DAMAGED.describe(_ledger(file), cause, _RESTORE))


def raise_explained(error: Exception, file: str | None) -> None:
    """Raise what a ledger's error means, if it is the database's and not the caller's own."""
    if isinstance(error, NoSuchTableError):
        raise damaged(file, f"no such table: {error}") from None
    # With no cause attached, since Dagster reports the innermost one.
    if (fault := fault_of(error)) is Fault.DAMAGED:
        raise damaged(file, cause_of(error)) from None
    if fault:
        raise StorageFault(fault.describe(_ledger(file), cause_of(error))) from None
    if _is_outage(error):
        raise LedgerUnavailable(f"the ledger is unavailable: {cause_of(error)}") from error


def _ledger(file: str | None) -> str:
    return f"the ledger {file}" if file else "the ledger's database"


def _is_outage(error: Exception) -> bool:
    # Classes are matched by name, since batched inserts raise the driver's own classes.
    names = {kind.__name__ for kind in type(error).__mro__}
    driver = type(error).__module__.startswith(("sqlalchemy", "psycopg2", "sqlite3"))
    outages = {"OperationalError", "InterfaceError", "TimeoutError"}
    return driver and bool(names & outages or getattr(error, "connection_invalidated", False))
