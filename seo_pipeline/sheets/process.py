"""Starts the reading process, and says why it ended if it gave no answer."""

import io
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from seo_pipeline.sheets.model import Allowance, Listed, Sheet, UnreadableWorkbook

_REMEDY = "look for a stray cell far from the table or a long text in many cells, or save it as CSV"


def read_sheets(
    data: bytes, allowance: Allowance, wanted: Sequence[str] | None
) -> tuple[list[Listed], list[Sheet]]:
    """List the worksheets, and read those that are `wanted`, or else the visible ones."""
    # In this process's order, or an old backport in site-packages would hide the standard library.
    paths = os.pathsep.join(map(os.path.abspath, [*sys.path, str(Path(__file__).parents[2])]))
    ended = subprocess.run(
        [sys.executable, "-S", "-P", "-m", "seo_pipeline.sheets.reader"],
        input=pickle.dumps((data, allowance, wanted)),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": paths, "RUST_BACKTRACE": "0"},
        check=False,
    )
    said, stream = [], io.BytesIO(ended.stdout)
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            said.append(pickle.load(stream))
    if said and isinstance(said[-1], UnreadableWorkbook):
        raise said[-1]
    if ended.returncode:
        places = ["the workbook", *(one for one in said if isinstance(one, str))]
        raise UnreadableWorkbook(_cause(ended, places[-1], allowance))
    listed = [one for one in said if isinstance(one, Listed)]
    return listed, [one for one in said if isinstance(one, Sheet)]


def _cause(ended: subprocess.CompletedProcess[bytes], place: str, allowance: Allowance) -> str:
    if ended.returncode == -signal.SIGXCPU:
        limit = f"{allowance.seconds:,} s to read"
    elif b"memory allocation" in ended.stderr or b"MemoryError" in ended.stderr:
        limit = f"{allowance.memory:,} bytes of memory"
    else:
        last = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return f"the process that read {place} ended with {last or f'status {ended.returncode}'}"
    return f"{place} takes over the limit of {limit}, for a file of its size; {_REMEDY}"
