"""A new `dg` project, with its telemetry off."""

import os

PYPROJECT = """
[project]
name = "analytics"
version = "1"

[tool.dg]
directory_type = "project"

[tool.dg.project]
root_module = "analytics"
"""
DEFINITIONS = """
from pathlib import Path

from dagster import definitions, load_from_defs_folder

@definitions
def defs():
    return load_from_defs_folder(path_within_project=Path(__file__).parent)
"""


def write_dg_project(root):
    files = {
        "pyproject.toml": PYPROJECT,
        "src/analytics/__init__.py": "",
        "src/analytics/definitions.py": DEFINITIONS,
        "src/analytics/defs/__init__.py": "",
        "home/dagster.yaml": "telemetry: {enabled: false}",
        "home/dg.toml": "[cli.telemetry]\nenabled = false",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    os.environ.update(
        DAGSTER_HOME=str(root / "home"),
        DG_CLI_CONFIG=str(root / "home/dg.toml"),
        DAGSTER_DG_UPDATE_CHECK_ENABLED="0",
        PYTHONPATH=str(root / "src"),
    )
