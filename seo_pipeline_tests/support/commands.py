"""The command line, run in this process, which saves importing Dagster for each call."""

import io
import json
import logging
import signal
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

import pytest

from seo_pipeline.cli import main


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def site(self):
        """The one site of a `--json` report."""
        (site,) = json.loads(self.out)["sites"].values()
        return site


def command(project, *args):
    """Run a command on a project; with None, give no `--project`."""
    argv = ["seo-pipeline", *map(str, args)]
    argv += ["--project", str(project.directory)] if project else []
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with (
        patch.object(sys, "argv", argv),
        patch.object(signal, "signal"),
        patch.object(logging.getLogger("seo_pipeline"), "handlers", []),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    return Result(ended.value.code, *(one.buffer.getvalue().decode() for one in (out, err)))
