"""Every use of Dagster's and dagster-celery's private parts. Check these on an upgrade.

`quiet`, `quick_storage` and `code_server` patch Dagster. They are applied only in the processes
that seo-pipeline starts, and never in a team's own.
"""

from typing import Any

import dagster as dg
from dagster._core.execution.backfill import BulkActionsFilter, BulkActionStatus

DAEMON_MODULE = "dagster._daemon"
COMMAND_LINES = {
    "dagster": "dagster._cli",
    "dagster_webserver": "dagster_webserver.cli",
    DAEMON_MODULE: "dagster._daemon.cli",
}
"""Each of Dagster's programs, and the module that imports what it needs."""
FAILURE_PREFIX = "dagster._core.definitions.events.Failure: "
"""The message of a step that raised `Failure` starts with this."""
NO_LOG_CAPTURE = {
    "module": "dagster._core.storage.noop_compute_log_manager",
    "class": "NoOpComputeLogManager",
}


def open_backfills(instance: dg.DagsterInstance) -> set[str]:
    found = instance.get_backfills(BulkActionsFilter(statuses=[BulkActionStatus.REQUESTED]))
    return {backfill.backfill_id for backfill in found}


def instance_of(run_coordinator: Any) -> dg.DagsterInstance:
    return run_coordinator._instance  # type: ignore[no-any-return]
