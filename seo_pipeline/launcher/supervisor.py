"""`up` and `serve`: Dagster's webserver and daemon, kept running and in step with the project."""

import logging
import os
import socket
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any, NoReturn

import dagster
import httpx2
import yaml
from filelock import FileLock, Timeout

from seo_pipeline.config.project import PROJECT_VARIABLE, Project, load_project
from seo_pipeline.domain.clock import SYSTEM_CLOCK
from seo_pipeline.domain.errors import InputError, LedgerUnavailable
from seo_pipeline.launcher import processes
from seo_pipeline.launcher.connection_budget import WEBSERVER_OVERFLOW
from seo_pipeline.launcher.instance import home, open_instance, replace_text
from seo_pipeline.launcher.processes import ProcessTree
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.lease_keeper import LeaseKeeper
from seo_pipeline.orchestration import heartbeat
from seo_pipeline.orchestration.compat import DAEMON_MODULE
from seo_pipeline.orchestration.definitions import outline

log = logging.getLogger(__name__)

HOST = "127.0.0.1"
LOCATION = "seo_pipeline"

_WORKSPACE = ["--workspace", "workspace.yaml"]
_POOL = ["--db-pool-max-overflow", str(WEBSERVER_OVERFLOW)]
_LEASE, _TERM = "project:up", 20.0
_POLL = 1.0
_CHECK_EVERY = 5.0
_RESTART_AFTER = 5.0
_STATUS = """{ workspaceOrError { ... on Workspace { locationEntries {
    locationOrLoadError { __typename } } } } }"""
_RELOAD = f"""mutation {{
    reloadRepositoryLocation(repositoryLocationName: "{LOCATION}") {{ __typename }} }}"""


class StartFailed(Exception):
    """A process ended before the UI first answered. It has printed why."""


def require_free(port: int, option: str, host: str = HOST) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        remedy = f"choose another with {option}"
        raise InputError(f"port {port} cannot be used ({cause}); {remedy}") from None


def spare_port(preferred: int, besides: int) -> int:
    with suppress(OSError), socket.create_server((HOST, preferred)):
        if preferred != besides:
            return preferred
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def dagster_command(port: int) -> list[str]:
    """Return the command of the webserver, the daemon and the code server that they share."""
    options = [*_WORKSPACE, *_POOL, "--host", HOST, "--port", str(port)]
    return [sys.executable, "-m", "dagster", "dev", *options, "--log-level", "warning"]


def daemon_command() -> list[str]:
    # It replaces its code server every minute, and the old one would warn of that.
    levels = ["--log-level", "warning", "--code-server-log-level", "error"]
    return [sys.executable, "-m", DAEMON_MODULE, "run", *_WORKSPACE, *levels]


def become_webserver(project: Project, host: str, port: int) -> NoReturn:
    """Replace this process with the webserver, which has no work to hand back when it stops."""
    open_instance(project).dispose()
    env = _prepare_home(project)
    options = [*_WORKSPACE, *_POOL, "--host", host, "--port", str(port)]
    os.chdir(home(project))
    os.execve(sys.executable, [sys.executable, "-m", "dagster_webserver", *options], env)


@contextmanager
def sole_stack(project: Project) -> Iterator[None]:
    """Refuse a second daemon, and end whatever a killed one left running."""
    cause = "`seo-pipeline up` or `serve daemon` is already running for this project"
    refusal = InputError(cause, project.directory)
    project.state_directory.mkdir(exist_ok=True)
    try:
        lock = FileLock(project.state_directory / "up.lock").acquire(blocking=False)
    except Timeout:
        raise refusal from None
    with lock, Ledger.open(project) as ledger:
        # Another machine may share the database. Only a renewal shows that its holder lives.
        keeper, expiries = LeaseKeeper(ledger), set()
        while not (lease := keeper.take([_LEASE], _TERM)):
            with ledger.read() as tx:
                if holder := leases.live(tx).get(_LEASE):
                    expiries.add(holder.expires_at)
            if len(expiries) > 1:
                raise refusal
            SYSTEM_CLOCK.sleep(_POLL)
        try:
            processes.orphans(_record(project)).stop()
            yield
        finally:
            with suppress(LedgerUnavailable):
                keeper.release(lease)


def _record(project: Project) -> Path:
    return project.state_directory / "up.json"


def serve(
    project: Project,
    port: int | None,
    commands: Mapping[str, Sequence[str]],
    stopping: Callable[[], bool],
    on_ready: Callable[[], None],
) -> None:
    """Keep the named commands running until `stopping`. Call it inside `sole_stack`.

    `port` is the webserver's, if one is among them. A daemon alone reloads its own definitions.
    """
    _end_lost_runs(project)
    directory, env = home(project), _prepare_home(project)
    trees = {name: ProcessTree() for name in commands}
    start_at = dict.fromkeys(commands, 0.0)
    location, ready = _Location(project, port) if port else None, False
    try:
        while not stopping():
            for name, tree in trees.items():
                if tree.head is None and SYSTEM_CLOCK.monotonic() >= start_at[name]:
                    tree.start(commands[name], directory, env)
                elif tree.head and tree.head.poll() is not None and not stopping():
                    if not ready:
                        raise StartFailed(f"{name} did not start; its output above says why")
                    log.warning("%s ended with code %s; restarting it", name, tree.head.returncode)
                    tree.stop()
                    trees[name] = ProcessTree()
                    start_at[name] = SYSTEM_CLOCK.monotonic() + _RESTART_AFTER
            processes.record(_record(project), list(trees.values()))
            if ready and location:
                location.keep_current()
            elif not ready and (ready := not location or location.is_loaded() is not None):
                on_ready()
            SYSTEM_CLOCK.sleep(_POLL)
    finally:
        ProcessTree([process for tree in trees.values() for process in tree.gather()]).stop()
        _record(project).unlink(missing_ok=True)
    with suppress(InputError, LedgerUnavailable):  # else the next start does it
        _end_lost_runs(project)


def _prepare_home(project: Project) -> dict[str, str]:
    """Write the workspace, and return the environment for Dagster's processes."""
    directory = home(project)
    module = {"module_name": "seo_pipeline.definitions", "location_name": LOCATION}
    workspace = yaml.safe_dump({"load_from": [{"python_module": module}]})
    replace_text(directory / "workspace.yaml", workspace)
    return {
        "PYTHONWARNINGS": "ignore:Function `dev_command` is superseded",
        # On a saturated machine, a run can take over the default minute to start.
        "DAGSTER_GRPC_TIMEOUT_SECONDS": "170",
        **os.environ,
        **_bytecode_cache(project),
        "DAGSTER_HOME": str(directory),
        PROJECT_VARIABLE: str(project.directory),
    }


def _bytecode_cache(project: Project) -> dict[str, str]:
    """Where Python keeps no bytecode, as in many images, every run would compile Dagster anew."""
    if os.path.exists(cache_from_source(dagster.__file__)):
        return {}
    prefix = sys.pycache_prefix or str(project.state_directory / "bytecode")
    return {"PYTHONPYCACHEPREFIX": prefix, "PYTHONDONTWRITEBYTECODE": ""}


def _end_lost_runs(project: Project) -> None:
    with open_instance(project) as instance, Ledger.open(project) as ledger:
        # A launcher of the user's own may start runs on machines that are still up.
        local = type(instance.run_launcher).__name__ == "DefaultRunLauncher"
        heartbeat.reap(instance, ledger, none_starting=local)


class _Location:
    """Has Dagster load the definitions again when the project would give others."""

    def __init__(self, project: Project, port: int) -> None:
        self._loaded = project
        self._client = httpx2.Client(base_url=f"http://{HOST}:{port}", trust_env=False, timeout=5)
        self._checked_at = 0.0

    def _ask(self, query: str) -> Any:
        try:
            return self._client.post("/graphql", json={"query": query}).json()["data"]
        except (httpx2.HTTPError, ValueError, KeyError):
            return None

    def is_loaded(self) -> bool | None:
        """Return None while the webserver does not answer."""
        entries = (self._ask(_STATUS) or {}).get("workspaceOrError", {}).get("locationEntries")
        if not entries:
            return None
        return (entries[0]["locationOrLoadError"] or {}).get("__typename") != "PythonError"

    def keep_current(self) -> None:
        if SYSTEM_CLOCK.monotonic() - self._checked_at < _CHECK_EVERY:
            return
        self._checked_at = SYSTEM_CLOCK.monotonic()
        try:
            project = load_project(self._loaded.directory)
        except InputError:
            return  # the sensors say why, and the definitions that are loaded stay
        sites = self._loaded.sites.items()
        was = {name: outline(site) for name, site in sites if site.directory not in project.broken}
        changed = was != {name: outline(site) for name, site in project.sites.items()}
        loaded = self.is_loaded()
        if loaded is False or (loaded and changed):
            self._ask(_RELOAD)  # which goes on, even if the answer comes too late
            self._loaded, self._checked_at = project, SYSTEM_CLOCK.monotonic() + 3 * _CHECK_EVERY
