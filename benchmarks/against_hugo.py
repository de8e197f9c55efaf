"""A first build, a rebuild for one changed row, and peak memory, beside Hugo 0.146 or newer.

python -m benchmarks.against_hugo [--airports 73623] [--rounds 3] [--pages light] [--sqlite-only]

Both kinds of page are built, with the ledger on SQLite and on PostgreSQL. The server shares the
machine's cores, and its memory is not counted.
"""

import argparse
import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median
from typing import NamedTuple
from unittest.mock import patch

import psycopg2

from benchmarks.measurement import Measured, hardware
from benchmarks.sites import AIRPORTS, Hugo, Ours, change_one_row, count_pages
from seo_pipeline.config.variables import DATABASE_VARIABLE
from seo_pipeline_tests.support.postgres import Postgres

KINDS = ("full", "light")
HUGO, SQLITE, POSTGRESQL = "Hugo", "SQLite", "PostgreSQL"
_NEW_ELEVATION = 31_337
_LEDGER_SIZE = """SELECT sum(pg_total_relation_size(oid)) FROM pg_class
    WHERE relkind = 'r' AND starts_with(relname, 'seo_')"""


class Round(NamedTuple):
    first: Measured
    change: Measured
    pages: int
    ledger_bytes: int


def run_round(directory: Path, airports: int, tool: str, light: bool, url: str) -> Round:
    site = (Hugo if tool == HUGO else Ours)(directory, airports, light=light)
    with patch.dict(os.environ, {DATABASE_VARIABLE: url}):
        first = site.build()
        size = _ledger_bytes(directory, url)
        change_one_row(site.table, _NEW_ELEVATION)
        change = site.build()
    (changed,) = directory.glob("public/united-states/total-rf-*/index.html")
    assert f"{_NEW_ELEVATION} ft" in changed.read_text(encoding="utf-8")
    return Round(first, change, count_pages(directory), size)


def _ledger_bytes(directory: Path, url: str) -> int:
    if not url:
        return sum(file.stat().st_size for file in directory.glob(".seo-pipeline/ledger.db*"))
    with closing(psycopg2.connect(url)) as connection, connection.cursor() as cursor:
        cursor.execute(_LEDGER_SIZE)
        return int(cursor.fetchone()[0])


def report(ledger: str, ours: Sequence[Round], hugo: Sequence[Round]) -> None:
    for title, build, unit in (
        ("First build", "first", "seconds"),
        ("One changed row", "change", "seconds"),
        ("Peak memory", "first", "megabytes"),
    ):
        own, peer = (
            median(getattr(getattr(one, build), unit) for one in rounds) for rounds in (ours, hugo)
        )
        print(f"  {ledger}: {title}: {own:,.1f} against {peer:,.1f} {unit}, {own / peer:.2f}x")
    size = median(one.ledger_bytes / one.pages for one in ours)
    print(f"  {ledger}: {size:,.0f} bytes of ledger for each page", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--airports", type=int, default=AIRPORTS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--pages", choices=KINDS, help="only this kind")
    parser.add_argument("--sqlite-only", action="store_true")
    options = parser.parse_args()
    if not shutil.which("hugo"):
        raise SystemExit("hugo is not on PATH")
    print(hardware())
    with ExitStack() as stack:
        # Nothing is deleted until the end: a disk that is freeing blocks slows the next writer.
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        tools = [HUGO, SQLITE]
        if not options.sqlite_only:
            server = Postgres(durable=True)
            stack.callback(server.stop)
            tools.append(POSTGRESQL)
        Ours(scratch / "warm-up", 10).build()
        for kind in [options.pages] if options.pages else KINDS:
            results: dict[str, list[Round]] = {tool: [] for tool in tools}
            for number in range(options.rounds):
                for tool in reversed(tools) if number % 2 else tools:
                    url = server.create_database() if tool == POSTGRESQL else ""
                    folder = scratch / f"{kind}-{tool}-{number}"
                    done = run_round(folder, options.airports, tool, kind == "light", url)
                    results[tool].append(done)
                    if url:  # or its vacuum and checkpoint would slow the next build
                        server.drop_database(url)
                    print(f"{kind}, {tool}: first {done.first}; one row {done.change}", flush=True)
            pages = {done.pages for rounds in results.values() for done in rounds}
            assert len(pages) == 1, f"the tools wrote different numbers of pages: {pages}"
            print(f"Medians of {options.rounds} rounds, {pages.pop():,} {kind} pages each:")
            for ledger in tools[1:]:
                report(ledger, results[ledger], results[HUGO])


if __name__ == "__main__":
    main()
