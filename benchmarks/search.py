"""How fast search figures load, against the database's own bulk insert, and how fast they show.

    python -m benchmarks.search [--rows 50000] [--days 90] [--rounds 7] [--keep DIR]

The site has a page for each of a day's rows. The load is a whole `search sync` process, which reads
an export in a SQLite file. The peer has the same rows in memory, in the order of its key, and only
inserts them, a day in each transaction: by `executemany` on SQLite, and by `COPY` on PostgreSQL.
"""

import argparse
import csv
import io
import os
import random
import shutil
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from unittest.mock import patch

import psutil
import psycopg2
import sqlalchemy as sa

from benchmarks.console import build, command, console, milliseconds
from benchmarks.measurement import hardware, measure
from seo_pipeline.ledger.db import schema
from seo_pipeline.operations.signals.report import search_report
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.postgres import Postgres

COLUMNS = "date date, url text, clicks integer, impressions integer, position double precision"
KEYS = {"keyed by date and url": ", PRIMARY KEY (date, url)", "with no key": ""}
SEARCH = "search: {source: {database_url_env: WAREHOUSE_URL, query: SELECT * FROM export}}\n"

Rows = list[tuple[str, str, int, int, float]]


def write_export(file: Path, paths: Sequence[str], days: int) -> None:
    """One URL in a hundred matches no page. A day's rows come in no order."""
    chance, today = random.Random(1), datetime.now(UTC).date()
    urls = [f"https://airports.example{p}{'old/' * (n % 100 == 1)}" for n, p in enumerate(paths)]
    usual = {url: (chance.paretovariate(1.2) * 3, chance.uniform(1, 60)) for url in urls}
    with closing(sqlite3.connect(file)) as export, export:
        export.execute(f"CREATE TABLE export ({COLUMNS})")
        for age in range(days):
            day, rows = str(today - timedelta(2 + age)), []
            for url in chance.sample(urls, len(urls)):
                seen = 1 + int(usual[url][0] * chance.uniform(0.5, 1.5))
                position = usual[url][1] + chance.random()
                rows.append((day, url, int(seen * chance.random() / position), seen, position))
            export.executemany("INSERT INTO export VALUES (?, ?, ?, ?, ?)", rows)


def days_of(file: Path, size: int) -> Iterator[Rows]:
    with closing(sqlite3.connect(file)) as export:
        (count,) = export.execute("SELECT count(*) FROM export").fetchone()
        for start in range(count - size, -1, -size):
            day = "SELECT * FROM export WHERE rowid > ? LIMIT ?"
            yield sorted(export.execute(day, (start, size)))


def sqlite_peer(file: Path, key: str, days: Iterator[Rows]) -> tuple[float, float]:
    """Return the seconds of wall time and of CPU. It has the ledger's own settings."""
    wall = cpu = 0.0
    with closing(sqlite3.connect(file)) as peer:
        peer.executescript(f"""
            PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -65536;
            PRAGMA wal_autocheckpoint = 10000; CREATE TABLE peer ({COLUMNS}{key})
        """)
        for rows in days:
            began = time.perf_counter(), time.process_time()
            with peer:
                peer.executemany("INSERT INTO peer VALUES (?, ?, ?, ?, ?)", rows)
            wall, cpu = wall + time.perf_counter() - began[0], cpu + time.process_time() - began[1]
    file.unlink()
    return wall, cpu


def postgresql_peer(url: str, key: str, days: Iterator[Rows]) -> tuple[float, float]:
    """The text for `COPY` is made off the clock, and the CPU is the server's."""
    wall = 0.0
    with closing(psycopg2.connect(url)) as peer, peer.cursor() as cursor:
        cursor.execute(f"CREATE TABLE peer ({COLUMNS}{key})")
        for rows in days:
            csv.writer(text := io.StringIO(), delimiter="\t", lineterminator="\n").writerows(rows)
            text.seek(0)
            began = time.perf_counter()
            cursor.copy_expert("COPY peer FROM STDIN", text, 1 << 20)
            peer.commit()
            wall += time.perf_counter() - began
        cpu = sum(psutil.Process(peer.get_backend_pid()).cpu_times()[:2])
        cursor.execute("DROP TABLE peer")
        peer.commit()
    return wall, cpu


def server_cpu(url: str | None) -> float:
    """Return the CPU seconds of the PostgreSQL server's processes that have ended."""
    if not url:
        return 0.0
    with closing(psycopg2.connect(url)) as connection:
        time.sleep(0.5)  # for the last one to be reaped
        return float(sum(psutil.Process(connection.get_backend_pid()).parent().cpu_times()[2:4]))


def screens(site: Path, page_id: int, rounds: int) -> dict[str, float]:
    paths = {
        "The Search screen": "search",
        "A page's history": f"pages/{page_id}",
        "Overview": "",
        "Pages": "pages",
    }
    with console(site, dict(os.environ)) as client:
        found = {name: milliseconds(client, path, rounds) for name, path in paths.items()}
    times = []
    with closing(Driver(site)) as driver:
        for _ in range(rounds + 1):
            began = time.perf_counter()
            with driver.read() as tx:
                search_report(tx, "", None, 10)
            times.append(time.perf_counter() - began)
    return found | {"`search report`, less Python's start": median(times[1:]) * 1000}


def load(site: Path, export: Path, size: int, days: int, url: str | None) -> None:
    before = server_cpu(url)
    ours = measure(command(site, "search", "sync"))
    in_server = f", and {server_cpu(url) - before:.1f} s of CPU in the server" if url else ""
    print(f"  search sync: {ours}{in_server}")
    with closing(Driver(site)) as driver, driver.read() as tx:
        assert tx.scalar(sa.select(sa.func.sum(schema.search_days.c.urls))) == size * days
    for name, key in KEYS.items():
        rows = days_of(export, size)
        wall, cpu = (
            postgresql_peer(url, key, rows) if url else sqlite_peer(site / "peer", key, rows)
        )
        ratio = f"ours is {ours.seconds / wall:.1f} times that"
        print(f"  the peer, {name}: {wall:.1f} s, {cpu:.1f} s of CPU; {ratio}", flush=True)
    print(f"  search sync, with nothing new: {measure(command(site, 'search', 'sync'))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000)
    parser.add_argument("--days", type=int, default=90)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--keep", type=Path, help="Build the site here, or use the one that is.")
    options = parser.parse_args()
    print(hardware())
    os.environ.pop("SEO_PIPELINE_DATABASE_URL", None)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        built, backup, export = options.keep or scratch / "site", scratch / "b", scratch / "e.db"
        if not (built / "site.yaml").exists():
            built.mkdir(exist_ok=True)
            build(built, options.rows * 21 // 20)  # some of its rows are bad, and have no page
        with closing(Driver(built)) as driver, driver.read() as tx:
            pages = sa.select(schema.pages.c.id, schema.pages.c.path).order_by("id")
            named = [page for page in tx.rows(pages) if page.path][: options.rows]
        write_export(export, [page.path for page in named], options.days)
        os.environ["WAREHOUSE_URL"] = f"sqlite:///{export}"
        subprocess.run(command(built, "ledger", "backup", backup), check=True, capture_output=True)
        server = Postgres(durable=True)
        try:
            for name, url in (("SQLite", None), ("PostgreSQL", server.create_database())):
                (site := scratch / name).mkdir()
                for file in filter(Path.is_file, built.iterdir()):
                    shutil.copy(file, site)
                with (site / "site.yaml").open("a") as settings:
                    settings.write(SEARCH)
                with patch.dict(os.environ, {"SEO_PIPELINE_DATABASE_URL": url} if url else {}):
                    measure(command(site, "ledger", "restore", backup))
                    print(f"{name}, {options.days} days of {len(named):,} rows", flush=True)
                    load(site, export, len(named), options.days, url)
                    for screen, ms in screens(site, named[-1].id, options.rounds).items():
                        print(f"  {screen}: {ms:.0f} ms")
                    print(f"  `search report`: {measure(command(site, 'search', 'report'))}")
        finally:
            server.stop()


if __name__ == "__main__":
    main()
