"""`up` and `serve`: Dagster's webserver and daemon, kept running and in step with the project."""

import logging
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.util import cache_from_source
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NoReturn

import dagster
import yaml
from filelock import FileLock, Timeout

from seo_pipeline.config.environments import chosen_environment
from seo_pipeline.config.project import Project
from seo_pipeline.config.variables import PROJECT_VARIABLE
from seo_pipeline.domain.atomic_files import replace_text
from seo_pipeline.domain.clock import SYSTEM_CLOCK
from seo_pipeline.domain.errors import InputError, LedgerUnavailable
from seo_pipeline.domain.ports import LOOPBACK
from seo_pipeline.launcher import code_location, processes
from seo_pipeline.launcher.code_location import CodeLocation
from seo_pipeline.launcher.connection_budget import WEBSERVER_OVERFLOW
from seo_pipeline.launcher.instance import home, open_instance
from seo_pipeline.launcher.processes import ProcessTree
from seo_pipeline.launcher.run_pruner import RunPruner
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.lease_keeper import LeaseKeeper
from seo_pipeline.orchestration import heartbeat
from seo_pipeline.orchestration.compat import DAEMON_MODULE

log = logging.getLogger(__name__)


_WORKSPACE = ["--workspace", "workspace.yaml"]
_POOL = ["--db-pool-max-overflow", str(WEBSERVER_OVERFLOW)]
_TERM = 20.0
_POLL = 1.0
_RECORD_EVERY = 5.0
_RESTART_AFTER = 5.0
_MODULE = "seo_pipeline.definitions"
_CODE_SERVER = "Dagster's code server"


class StartFailed(Exception):
    """A process ended before the UI first answered. It has printed why."""


def _dagster(module: str, *arguments: str) -> list[str]:
    return [sys.executable, "-m", "seo_pipeline.launcher.quiet_dagster", module, *arguments]


def _daemon_command(workspace: Sequence[str]) -> list[str]:
    # One that has a code server of its own replaces it every minute, and the old one would warn.
    levels = ["--log-level", "warning", "--code-server-log-level", "error"]
    return _dagster(DAEMON_MODULE, "run", *workspace, *levels)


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
    what = f"the environment {name}" if (name := chosen_environment()) else "this project"
    cause = f"`seo-pipeline up` or `serve daemon` is already running for {what}"
    refusal = InputError(cause, project.directory)
    project.environment_directory.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(project.environment_directory / "up.lock").acquire(blocking=False)
    except Timeout:
        raise refusal from None
    with lock, Ledger.open(project) as ledger:
        # Another machine may share the database. Only a renewal shows that its holder lives.
        keeper, expiries = LeaseKeeper(ledger), set()
        while not (lease := keeper.take([leases.UP], _TERM)):
            with ledger.read() as tx:
                if holder := leases.live(tx).get(leases.UP):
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
    return project.environment_directory / "up.json"


def serve_all(
    project: Project,
    port: int,
    console: Sequence[str],
    stopping: Callable[[], bool],
    on_ready: Callable[[], None],
) -> int:
    """Run the webserver, the daemon, the code server that they share, and the console."""
    with TemporaryDirectory(prefix="seo-pipeline-") as private:
        address, file = Path(private, "code"), Path(private, "workspace.yaml")
        server = {"socket": str(address), "location_name": code_location.NAME}
        file.write_text(yaml.safe_dump({"load_from": [{"grpc_server": server}]}), encoding="utf-8")
        workspace = ["--workspace", str(file)]
        code = ["--socket", str(address), "--module-name", _MODULE]
        code += ["--location-name", code_location.NAME, "--log-level", "warning"]
        listen = ["--host", LOOPBACK, "--port", str(port), "--dagster-log-level", "warning"]
        commands = {
            _CODE_SERVER: _dagster("dagster", "code-server", "start", *code),
            "Dagster's webserver": _dagster("dagster_webserver", *workspace, *_POOL, *listen),
            "Dagster's daemon": _daemon_command(workspace),
            "The console": console,
        }
        location = CodeLocation(project, f"http://{LOOPBACK}:{port}")
        return _serve(project, commands, stopping, on_ready, location, address)


def serve_daemon(
    project: Project, stopping: Callable[[], bool], on_ready: Callable[[], None]
) -> int:
    """Run the daemon alone, which then reloads its own definitions."""
    return _serve(project, {"The daemon": _daemon_command(_WORKSPACE)}, stopping, on_ready)


def _serve(
    project: Project,
    commands: Mapping[str, Sequence[str]],
    stopping: Callable[[], bool],
    on_ready: Callable[[], None],
    location: CodeLocation | None = None,
    code_socket: Path | None = None,
) -> int:
    """Keep the commands running until `stopping`, and return how many runs that cut short.

    Call it inside `sole_stack`.
    """
    _end_lost_runs(project)
    directory, env = home(project), _prepare_home(project)
    trees = {name: ProcessTree() for name in commands}
    start_at = dict.fromkeys(commands, 0.0)
    pruner, ready, recorded_at = RunPruner(project.directory, stopping), False, 0.0
    undisturbed_at = SYSTEM_CLOCK.time()
    try:
        while not stopping():
            now, undisturbed_at = SYSTEM_CLOCK.monotonic(), SYSTEM_CLOCK.time()
            for name, tree in trees.items():
                is_early = name != _CODE_SERVER and code_socket and not code_socket.exists()
                if tree.head is None and now >= start_at[name] and not is_early:
                    tree.start(commands[name], directory, env, stopping)
                    recorded_at = 0
                elif tree.head and tree.head.poll() is not None and not stopping():
                    tree.stop()
                    if not ready:
                        raise StartFailed(f"{name} did not start; its output above says why")
                    log.warning("%s ended with code %s; restarting it", name, tree.head.returncode)
                    trees[name] = ProcessTree()
                    start_at[name] = SYSTEM_CLOCK.monotonic() + _RESTART_AFTER
            if not ready or now - recorded_at >= _RECORD_EVERY:
                processes.record(_record(project), list(trees.values()))
                recorded_at = now
            if ready:
                pruner.prune_if_due()
                if location:
                    location.keep_current()
            elif ready := not location or location.has_answered():
                on_ready()
            SYSTEM_CLOCK.sleep(_POLL)
    finally:
        ProcessTree([process for tree in trees.values() for process in tree.gather()]).stop()
        _record(project).unlink(missing_ok=True)
    with suppress(InputError, LedgerUnavailable):  # else the next start does it
        _end_lost_runs(project)
        return _runs_cut_short(project, undisturbed_at)
    return 0


def _runs_cut_short(project: Project, since: float) -> int:
    """Count them afterwards, since Ctrl-C may end a run before this process notices it."""
    endings = (dagster.DagsterEventType.RUN_FAILURE, dagster.DagsterEventType.RUN_CANCELED)
    with open_instance(project) as instance:
        found = (instance.fetch_run_status_changes(kind, limit=1000).records for kind in endings)
        return len({end.run_id for ends in found for end in ends if end.timestamp >= since})


def _prepare_home(project: Project) -> dict[str, str]:
    """Write the workspace, and return the environment for Dagster's processes."""
    directory = home(project)
    module = {"module_name": _MODULE, "location_name": code_location.NAME}
    workspace = yaml.safe_dump({"load_from": [{"python_module": module}]})
    replace_text(directory / "workspace.yaml", workspace)
    return {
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
