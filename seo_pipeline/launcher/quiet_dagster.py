"""Runs one of Dagster's programs at little cost while idle: `python -m THIS MODULE ...`."""

import os
import runpy
import sys
from pathlib import Path

from seo_pipeline.config.project import PROJECT_VARIABLE
from seo_pipeline.orchestration.compat import DAEMON_MODULE, quiet
from seo_pipeline.orchestration.compat.storage import reuse_sqlite_engines

_SLOWER_AT_REST = 24


def main() -> None:
    del sys.argv[0]
    reuse_sqlite_engines()
    quiet.ping_less_often()
    if sys.argv[0] == DAEMON_MODULE:
        from seo_pipeline.operations.activity import Activity

        activity = Activity(Path(os.environ[PROJECT_VARIABLE]))
        quiet.stretch_sensor_intervals(lambda: _SLOWER_AT_REST if activity.is_at_rest() else 1)
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
