"""Explaining a fault of Dagster's storage, which can surface from any call on its instance."""

from pathlib import Path

from seo_pipeline.config.project import Project
from seo_pipeline.domain.errors import StorageFault
from seo_pipeline.ledger.db import faults
from seo_pipeline.ledger.db.faults import Fault

_ON_SQLITE = (
    "Stop the project's processes and delete that folder. It holds only the history that "
    "Dagster's UI shows, and the next run makes it again."
)
_ON_POSTGRESQL = (
    "Move the ledger to a new database with `seo-pipeline ledger backup FILE` and "
    "`ledger restore FILE`. Only the history that Dagster's UI shows is lost."
)


def fault_behind(error: BaseException) -> StorageFault | None:
    """The ledger and the sources explain their own errors, so a database's raw one is Dagster's."""
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, StorageFault):
            return cause
        if fault := faults.fault_of(cause):
            folder = Project(Path(), {}).environment_directory / "dagster"
            on_sqlite = faults.is_from_sqlite(cause)
            subject = f"Dagster's database in {folder}" if on_sqlite else "Dagster's database"
            remedy = _ON_SQLITE if on_sqlite else _ON_POSTGRESQL
            return StorageFault(fault.describe(subject, faults.cause_of(cause), remedy))
        if isinstance(cause, OSError) and faults.disk_fault_of(cause) is Fault.FULL:
            return faults.of_disk(cause, cause.filename or "a file")
        cause = cause.__cause__ or cause.__context__
    return None
