"""The checkout, built and installed into empty environments, as a user would get it."""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

CHECKOUT = Path(__file__).parents[2]


class Distributions(NamedTuple):
    sdist: Path
    wheel: Path


def find_uv():
    return shutil.which("uv") or shutil.which("uv", path=CHECKOUT / ".tools" / "bin")


def output_of(*argv, cwd=CHECKOUT):
    done = subprocess.run(argv, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, (argv, done.stderr)
    return done.stdout


def build(uv, folder):
    output_of(uv, "build", "--python", sys.executable, "--out-dir", folder)
    return Distributions(*folder.glob("*.tar.gz"), *folder.glob("*.whl"))


@contextmanager
def installed(uv, requirement):
    """Give the program. It gets only what it asks for, in the versions that uv has cached here."""
    with TemporaryDirectory() as folder:  # pytest would keep its 800 MB after a failure
        environment, locked = Path(folder, "environment"), Path(folder, "locked.txt")
        export = "--frozen", "--no-dev", "--all-extras", "--no-emit-project", "--no-hashes"
        output_of(uv, "export", *export, "--output-file", locked)
        output_of(uv, "venv", "--python", sys.executable, environment)
        output_of(uv, "pip", "install", "-p", environment, "-c", locked, requirement, cwd=folder)
        yield environment / "bin" / "seo-pipeline"
