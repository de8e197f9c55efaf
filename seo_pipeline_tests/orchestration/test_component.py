"""The Component, in a new `dg` project."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from seo_pipeline_tests.support import crawl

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
COMPONENT = """
type: seo_pipeline.SeoPipelineComponent
attributes:
  project: "{{ project_root }}/guides"
"""


@pytest.mark.slow
def test_a_dg_project_checks_and_publishes_a_site(project, tmp_path):
    root = tmp_path / "analytics"
    files = {
        "pyproject.toml": PYPROJECT,
        "src/analytics/__init__.py": "",
        "src/analytics/definitions.py": DEFINITIONS,
        "src/analytics/defs/__init__.py": "",
        "src/analytics/defs/guides/defs.yaml": COMPONENT,
        "home/dagster.yaml": "telemetry: {enabled: false}",
        "home/dg.toml": "[cli.telemetry]\nenabled = false",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    shutil.copytree(project.directory, root / "guides")
    variables = {
        "DAGSTER_HOME": str(root / "home"),
        "DG_CLI_CONFIG": str(root / "home/dg.toml"),
        "DAGSTER_DG_UPDATE_CHECK_ENABLED": "0",
        "PYTHONPATH": str(root / "src"),
    }

    def dg(*words):
        argv = [Path(sys.executable).with_name("dg"), *words]
        done = subprocess.run(
            argv, cwd=root, env=os.environ | variables, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    assert "seo_pipeline.SeoPipelineComponent" in dg("list", "components", "--json")
    dg("check", "yaml")
    dg("check", "defs")
    dg("launch", "--job", "towns_build")
    assert len(crawl.sitemap_entries(root / "guides/public", project.base_url)) == 16
