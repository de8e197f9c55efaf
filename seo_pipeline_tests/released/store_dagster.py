"""Have release 0.1.0 make the project in `dagster-0.1.0/`, with its Dagster instance.

python -m seo_pipeline_tests.released.store_dagster PYTHON_WITH_0_1_0
"""

import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from seo_pipeline_tests.support.projects import TestProject

FILE = Path(__file__).with_name("dagster-0.1.0") / "sqlite.tar.xz"
_PLACE = "/srv/towns"  # the instance keeps this path
_MAIN = """import socket, seo_pipeline.__main__ as program
socket.gethostname = lambda: "host"
program.main()"""


def store(python):
    project = TestProject(_PLACE)
    project.config["page_types"]["town"]["partition_by"] = "region"
    project.rows[0]["population"] = "many"  # which 0.1.0 puts in `town/(empty)`
    project.save()
    subprocess.run([python, "-c", _MAIN, "run"], cwd=project.directory)
    with tarfile.open(FILE, "w:xz") as tar:
        tar.add(project.directory, ".")
    shutil.rmtree(_PLACE)


if __name__ == "__main__":
    FILE.parent.mkdir()  # it is never stored twice
    store(sys.argv[1])
