"""The project's own Dagster instance, which `run` and `up` share. Each environment has one."""

import os
import shutil
from pathlib import Path
from typing import Any

import dagster as dg
import yaml
from filelock import FileLock

from seo_pipeline.config.caps import dagster_settings
from seo_pipeline.config.environments import chosen_environment
from seo_pipeline.config.project import Project
from seo_pipeline.config.services import database_url
from seo_pipeline.domain.atomic_files import replace_text
from seo_pipeline.ledger.database import Ledger, url_of
from seo_pipeline.ledger.db import faults
from seo_pipeline.ledger.note import Note
from seo_pipeline.orchestration.compat import NO_LOG_CAPTURE
from seo_pipeline.orchestration.compat.quick_storage import speed_up_storage
from seo_pipeline.orchestration.coordinator import ControlsFirst

# Dagster wants the driver named, so the URL reaches it through a variable of its own.
_STORAGE_VARIABLE = "SEO_PIPELINE_DAGSTER_DATABASE_URL"
_STORAGES = ("storage", "run_storage", "event_log_storage", "schedule_storage")


def home(project: Project) -> Path:
    return project.environment_directory / "dagster"


def name_storage() -> str | None:
    """Set the variable from which an instance takes its database, and return the URL."""
    if url := None if chosen_environment() else database_url():
        os.environ[_STORAGE_VARIABLE] = url
    return url


def open_instance(project: Project) -> dg.DagsterInstance:
    """Open it, making it first if need be. Its runs write to this process's own terminal."""
    # Nothing is made in a database that is not the project's.
    with Ledger(url_of(project)) as ledger:
        found = ledger.recognize(project)
    speed_up_storage()
    settings = dagster_settings(project.directory)
    settings.setdefault("telemetry", {"enabled": False})
    if chosen_environment():
        # Assets have the same keys everywhere, so production's storage would show them as its own.
        settings = {key: value for key, value in settings.items() if key not in _STORAGES}
    own_storage = "storage" in settings
    _let_controls_pass(settings)
    if url := name_storage():
        settings.setdefault("storage", {"postgres": {"postgres_url": {"env": _STORAGE_VARIABLE}}})
    try:
        project.environment_directory.mkdir(parents=True, exist_ok=True)
        with FileLock(project.state_directory / "project.lock"):
            _prepare(home(project), None if own_storage else url, settings, found.note)
            return _open(home(project), settings)
    except OSError as error:
        raise faults.of_disk(error, home(project)) or error from None


def _prepare(directory: Path, url: str | None, settings: dict[str, Any], ledger: Note) -> None:
    """Make the storage, since Dagster's own way does not recover from being cut short."""
    if not directory.exists():
        aside = directory.with_suffix(".new")
        shutil.rmtree(aside, ignore_errors=True)
        aside.mkdir()
        if not url:
            _open(aside, settings).dispose()
        aside.rename(directory)
    # A ledger that was restored or switched is in a database that Dagster may not have seen.
    prepared, database = directory / "prepared-for", " ".join(ledger)
    if url and not (prepared.exists() and prepared.read_text(encoding="utf-8") == database):
        _prepare_postgresql(url, directory, settings)
        replace_text(prepared, database)


def _prepare_postgresql(url: str, directory: Path, settings: dict[str, Any]) -> None:
    from seo_pipeline.orchestration.compat import postgres_tables

    postgres_tables.create(url)
    with _open(directory, settings) as instance:
        postgres_tables.mark_migrated(instance)


def _let_controls_pass(settings: dict[str, Any]) -> None:
    """Put our subclass in the place of Dagster's run queue, with the same settings."""
    given = settings.get("run_coordinator") or {"class": "QueuedRunCoordinator"}
    if given.get("class") == "QueuedRunCoordinator":
        settings["run_coordinator"] = {
            "module": ControlsFirst.__module__,
            "class": ControlsFirst.__name__,
            "config": settings.pop("run_queue", None) or given.get("config") or {},
        }


def _open(directory: Path, settings: dict[str, Any]) -> dg.DagsterInstance:
    replace_text(directory / "dagster.yaml", yaml.safe_dump(settings))
    overrides = {"compute_logs": NO_LOG_CAPTURE}
    instance = dg.DagsterInstance.local_temp(str(directory), overrides=overrides)
    instance.get_dynamic_partitions("")  # storage is made on first use
    instance.get_runs(limit=1)
    return instance
