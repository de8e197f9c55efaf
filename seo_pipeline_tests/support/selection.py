"""Which tests run, and in what order, so that the suite stays short."""

import os
from collections import Counter
from zlib import crc32

from seo_pipeline_tests.support.postgres import find_binaries

LONGEST = [
    ("test_supervisor.py", "test_tracing.py"),
    ("test_celery_workers.py", "test_storm.py", "test_runs.py", "test_whole_site.py"),
]
SLOW_FIXTURES = {"browser", "seaweed", "wordpress_server", "uv"}
DATABASES = ("sqlite", "postgresql")
SQL_FOLDERS = ("ledger", "policy")


def slow_tier(items):
    """Return what runs only with `SLOW=1`: slow tests and servers, and each second database."""
    slow = {item for item in items if item.get_closest_marker("slow")}
    slow |= {item for item in items if SLOW_FIXTURES.intersection(item.fixturenames)}
    return slow | (_second_runs(items) if find_binaries() else set())


def _second_runs(items):
    """Return, of each test that runs on both databases, the run that the default tier omits."""
    cases = {item: _case(item) for item in items if _database(item) in DATABASES}
    runs = Counter(cases.values())
    return {
        item
        for item, case in cases.items()
        if runs[case] == len(DATABASES) and _database(item) != _first_database(case)
    }


def _first_database(case):
    """PostgreSQL takes twice as long, so it gets half of the SQL's own tests, and few others."""
    one_in = 2 if any(f"/{folder}/" in case for folder in SQL_FOLDERS) else 12
    return "postgresql" if crc32(case.encode()) % one_in == 0 else "sqlite"


def _database(item):
    return item.callspec.params.get("database_url") if hasattr(item, "callspec") else None


def _case(item):
    test, _, parameters = item.nodeid.partition("[")
    return test + parameters.replace(_database(item), "", 1)


def longest_first(items):
    """Have two workers begin with the longest tests, so that none is left for the end."""
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))
    for worker, files in enumerate(LONGEST if workers >= len(LONGEST) else ()):
        long = [item for item in items if item.path.name in files]
        rest = [item for item in items if item.path.name not in files]
        start = worker * len(items) // workers
        items = [*rest[:start], *long, *rest[start:]]
    return items
