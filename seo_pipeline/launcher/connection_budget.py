"""The most PostgreSQL connections that a project's processes hold, and whether they fit.

Outside its webserver Dagster keeps no pool: a thread connects for each query, so it counts as one.
The default settings must fit a stock PostgreSQL's 97, with a broker too. Commands that people run,
further webservers and consoles, and the server's other users are not counted.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from seo_pipeline.config.bundled import default_dagster_yaml
from seo_pipeline.config.caps import dagster_settings, run_limit, stage_caps
from seo_pipeline.config.project import Project
from seo_pipeline.config.services import broker_url, database_url
from seo_pipeline.config.variables import CONNECTIONS_VARIABLE
from seo_pipeline.domain.errors import InputError
from seo_pipeline.ledger.database import POOL_SIZE, Ledger
from seo_pipeline.ledger.db import postgresql

WEBSERVER_OVERFLOW = 2
"""Each of Dagster's three storages keeps one connection, and may open this many more."""

# A pool connects on demand, so one thread takes one of it, or two if its transactions nest.
_THREAD = 2 + 1 + 1  # the ledger, its leases' renewal, and Dagster
_STEP = _THREAD + 1  # the run's heartbeat
_COORDINATOR = 1  # it has one thread, and keeps no connection
_CHECKS_ON_WORKER = 1 + 1 + 1  # the ledger, Dagster, and the heartbeat
_WEBSERVER = 3 * (1 + WEBSERVER_OVERFLOW)
_CONSOLE = POOL_SIZE + 1
_DAEMON = 8 + 2 + 2  # its threads; the lease that keeps it the only one; pruning and `Activity`
_BACKFILL_THREADS = 4
_MOST_DEFAULT_THREADS = 32


@dataclass(frozen=True)
class Demand:
    runs: int
    each_run: int
    besides: int

    @property
    def total(self) -> int:
        return self.runs * self.each_run + self.besides


def demand(project: Project) -> Demand:
    """Count for one webserver and one console. An idle Celery worker has no connection."""
    settings, caps = dagster_settings(project.directory), stage_caps(project.directory)
    runs = run_limit(project.directory) or sum(caps.values())
    evaluations = sum(_threads(settings.get(kind), 0) or 1 for kind in ("sensors", "schedules"))
    daemon = _DAEMON + _threads(settings.get("backfills"), _BACKFILL_THREADS)
    control_run = _STEP  # it passes the run queue
    besides = _WEBSERVER + _CONSOLE + daemon + evaluations * _THREAD + control_run
    if not broker_url():
        return Demand(runs, _STEP, besides)
    checks = caps["publish"] * _CHECKS_ON_WORKER  # they run beside their run's sitemap step
    return Demand(runs, _COORDINATOR + _STEP, besides + checks)


def _threads(settings: Mapping[str, Any] | None, default: int) -> int:
    if not (settings and settings.get("use_threads", default)):
        return default
    workers = settings.get("num_workers") or default or _MOST_DEFAULT_THREADS
    return int(workers + (settings.get("num_submit_workers") or 0))


def _limit(url: str) -> tuple[int, str]:
    """Return the most connections allowed, and the setting that says so."""
    if stated := os.environ.get(CONNECTIONS_VARIABLE, "").strip():
        if not (stated.isascii() and stated.isdigit()):
            raise InputError(f"{CONNECTIONS_VARIABLE} must be a whole number, not {stated!r}")
        return int(stated), CONNECTIONS_VARIABLE
    with Ledger(url) as ledger, ledger.read() as tx:
        return postgresql.connection_limit(tx)


def has_room_for(steps: int) -> bool:
    """Tell whether the database allows the connections of this many steps."""
    return not (url := database_url()) or steps * _STEP <= _limit(url)[0]


def require_room(project: Project) -> None:
    if not (url := database_url()):
        return
    allowed, setting = _limit(url)
    needed = demand(project)
    if needed.total <= allowed:
        return
    remedy = f"raise {setting} by {needed.total - allowed}"
    if (fitting := (allowed - needed.besides) // needed.each_run) > 0:
        remedy += (
            f", or set max_concurrent_runs to {fitting} in the project's dagster.yaml "
            f"(start from a copy of {default_dagster_yaml()})"
        )
    raise InputError(
        f"PostgreSQL allows {allowed} connections, and this project may hold {needed.total} "
        f"({needed.each_run} for each of {needed.runs} runs, and {needed.besides} besides); "
        f"{remedy}"
    )
