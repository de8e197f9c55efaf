"""What `up` passes on of its children's output."""

import os
import sys

import pytest

from seo_pipeline.launcher import processes


@pytest.mark.slow
@pytest.mark.parametrize("interrupted", [True, False])
def test_a_traceback_is_shown_unless_ctrl_c_caused_it(tmp_path, capfd, interrupted):
    at_first = iter([False])  # the child is the first to notice
    tree = processes.ProcessTree()
    command = [sys.executable, "-c", r"import os; os.write(2, b'Traceback\n')"]
    tree.start(command, tmp_path, os.environ, lambda: next(at_first, interrupted))
    tree.head.wait()
    tree.stop()
    assert capfd.readouterr().err == ("" if interrupted else "Traceback\n")
