"""`make chaos` sets these variables. Without them the tests take their short form.

The seed fixes the order in which faults are dealt. The scheduler decides where each worker is
when they strike, so a failure of the storm may take several runs to repeat.
"""

import os
from collections import Counter
from contextlib import closing

import pytest

from seo_pipeline_tests.chaos.forks import Forks
from seo_pipeline_tests.support.selection import DATABASES

_IS_FULL = bool(os.environ.get("CHAOS_FULL"))
_SEED = int(os.environ.get("CHAOS_SEED") or 1)


@pytest.fixture
def full_form():
    return _IS_FULL


@pytest.fixture
def seed():
    return _SEED


@pytest.fixture(scope="session")
def _warm_parent():
    with closing(Forks()) as forks:
        yield forks


@pytest.fixture
def forks(_warm_parent):
    yield _warm_parent
    _warm_parent.kill_all()


@pytest.fixture
def server(request, database_url):
    """The PostgreSQL server, or None on SQLite."""
    return request.getfixturevalue("postgres") if database_url else None


@pytest.fixture
def struck(request):
    """Call this for each fault that is known to have struck."""
    suite = request.path.stem.removeprefix("test_")
    parameters = request.node.callspec.params if hasattr(request.node, "callspec") else {}
    database = parameters.get("database_url", "sqlite")

    def count(faults=1):
        request.node.user_properties.append(("struck", (suite, database, faults)))

    return count


def pytest_terminal_summary(terminalreporter):
    """Reports carry the counts, so that those of xdist's workers arrive too."""
    if not _IS_FULL:
        return
    counts = Counter()
    for report in terminalreporter.getreports("passed"):
        for suite, database, faults in (v for key, v in report.user_properties if key == "struck"):
            for row in (suite, "all"):
                counts.update({(row, database): faults, (row, "both"): faults})
    terminalreporter.section(f"seed {_SEED}: faults that struck, in the tests that passed")
    columns = *DATABASES, "both"
    terminalreporter.line(f"{'suite':12}" + "".join(f"{name:>12}" for name in columns))
    for suite in (*sorted({suite for suite, _ in counts} - {"all"}), "all"):
        cells = (f"{counts[suite, name]:12,}" for name in columns)
        terminalreporter.line(f"{suite:12}" + "".join(cells))
