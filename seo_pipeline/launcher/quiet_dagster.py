"""Runs one of Dagster's programs at less cost, idle or busy: `python -m THIS MODULE ...`."""

import gc
import os
import runpy
import sys
from importlib import import_module
from pathlib import Path

from seo_pipeline.domain.garbage import collecting_rarely

_THIS = "seo_pipeline.launcher.quiet_dagster"
_FORK_SERVER = "seo_pipeline.launcher.fork_server"
_SLOWER_AT_REST = 24


def main() -> None:
    del sys.argv[0]
    with collecting_rarely():
        _prepare(*sys.argv)
        gc.freeze()  # what is imported stays, so no collection need walk it
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)


def _prepare(program: str, *arguments: str) -> None:
    from seo_pipeline.config.variables import PROJECT_VARIABLE
    from seo_pipeline.orchestration.compat import COMMAND_LINES, DAEMON_MODULE, code_server, quiet
    from seo_pipeline.orchestration.compat.quick_storage import speed_up_storage

    speed_up_storage()
    quiet.ping_less_often()
    code_server.start_with(_THIS)
    # On macOS, system libraries may have started threads that a fork would lose.
    if arguments[:2] == code_server.ARGUMENTS and sys.platform == "linux":
        code_server.fork_runs_from(_FORK_SERVER)
    if program == DAEMON_MODULE:
        from seo_pipeline.operations.activity import Activity

        activity = Activity(Path(os.environ[PROJECT_VARIABLE]))
        quiet.stretch_sensor_intervals(lambda: _SLOWER_AT_REST if activity.is_at_rest() else 1)
    import_module(COMMAND_LINES[program])


if __name__ == "__main__":
    main()
