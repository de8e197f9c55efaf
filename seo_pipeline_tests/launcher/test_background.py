"""Work on the second core gives the same answers as work in place."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) == 1, reason="nothing is forked here"
)

# In a process of its own, since one with threads does not fork.
SCRIPT = """
import os, signal
from seo_pipeline.launcher.background import in_background
from seo_pipeline.domain.errors import InputError

parent = os.getpid()

def refuse():
    raise InputError("bad", "t.csv", 3)

def die_if_forked():
    if os.getpid() != parent:
        os.kill(os.getpid(), signal.SIGKILL)
    return "done here"

print(in_background(os.getpid, lambda: print("meanwhile")) != parent)
try:
    in_background(refuse, lambda: None)
except InputError as error:
    print(error)
print(in_background(die_if_forked, lambda: None))

def stop_if_forked():
    if os.getpid() != parent:
        raise KeyboardInterrupt
    return "and here"

print(in_background(stop_if_forked, lambda: None))
"""


def test_results_and_errors_come_back_and_a_killed_process_is_made_good():
    ran = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert ran.stdout.splitlines() == ["meanwhile", "True", "t.csv:3: bad", "done here", "and here"]
    said = "a helper process ended with code {}; doing its work again"
    assert ran.stderr.splitlines() == [said.format(-9), said.format(1)]
