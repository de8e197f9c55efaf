"""Whether twice the draft workers do twice the work, and whether killing half of them loses any.

Run it from the checkout: `python -m benchmarks.scale_out`. It starts PostgreSQL, Redis, a slow
model server and every process type, and takes one site from its table to a deploy. On the way it
goes from two draft workers to four, kills two with SIGKILL, and starts two others.

It also samples the database's connections and each process type's memory. The exit code is 1 if
anything was lost, doubled or bought twice needlessly.
"""

import argparse
import csv
import os
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx2
import psutil
import psycopg2
import sqlalchemy as sa
import yaml
from dagster import DagsterRunStatus, RunsFilter

from benchmarks.model_quota import STORING_SECONDS, Call, calls_at, started
from seo_pipeline.config.bundled import default_dagster_yaml
from seo_pipeline.config.project import load_project
from seo_pipeline.config.variables import BROKER_VARIABLE, DATABASE_VARIABLE
from seo_pipeline.launcher import connection_budget
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.db import schema
from seo_pipeline.ledger.outputs import deploys
from seo_pipeline.orchestration import names
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.cluster import Cluster, Member
from seo_pipeline_tests.support.postgres import Postgres
from seo_pipeline_tests.support.redis_server import RedisServer
from seo_pipeline_tests.support.services import free_port

BASE_URL = "https://towns.example"
CAP = 4
CALLS_IN_ALL = 32
LATENCY = 2.0, 4.0


def write_project(directory: Path, model_url: str, pages: int, calls_per_worker: int) -> None:
    town = {
        "source": "towns.csv",
        "key": "id",
        "url": "/town-{{ row.id }}/",
        "title": "Town {{ row.id }}",
        "description": "Facts about town {{ row.id }}.",
        "template": "town.html",
        "sections": {"intro": {"model": "writer", "prompt": "intro.txt", "max_tokens": 300}},
        "review": "none",
    }
    limits = {
        "concurrent_requests": CALLS_IN_ALL,
        "concurrent_requests_per_worker": calls_per_worker,
    }
    writer = {"provider": "openai", "model": "m", "base_url": model_url, "limits": limits}
    site = {
        "name": "towns",
        "base_url": BASE_URL,
        "page_types": {"town": town},
        "models": {"writer": writer},
        "deploy": {"max_wait": "1m"},
    }
    dagster = yaml.safe_load(default_dagster_yaml().read_text())
    for cap in dagster["concurrency"]["runs"]["tag_concurrency_limits"]:
        if cap.get("value") == "draft":
            cap["limit"] = CAP
    directory.mkdir()
    (directory / "dagster.yaml").write_text(yaml.safe_dump(dagster))
    (directory / "site.yaml").write_text(yaml.safe_dump(site))
    (directory / "intro.txt").write_text("Describe town {{ row.id }}.")
    (directory / "town.html").write_text("<h1>Town {{ row.id }}</h1>\n{{ sections.intro }}\n")
    with (directory / "towns.csv").open("w", newline="") as table:
        csv.writer(table).writerows([("id",), *((number,) for number in range(pages))])


@contextmanager
def repeating(action: Callable[[], object], every: float) -> Iterator[None]:
    """On another thread. A fault there is raised here, at the end."""
    done, faults = threading.Event(), []

    def repeat() -> None:
        try:
            while not done.wait(every):
                action()
        except Exception as error:
            faults.append(error)

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    if faults:
        raise faults[0]


class Peaks:
    """The most connections seen at once, and the most memory of each process type."""

    def __init__(self, database: Any) -> None:
        database.autocommit = True
        self._cursor = database.cursor()
        self.connections = 0
        self.types: dict[Member, str] = {}
        self.megabytes: Counter[str] = Counter()

    def count_connections(self) -> None:
        self._cursor.execute(
            "SELECT count(*) FROM pg_stat_activity "
            "WHERE datname = current_database() AND backend_type = 'client backend'"
        )
        self.connections = max(self.connections, self._cursor.fetchone()[0])

    def weigh(self) -> None:
        """By proportional set size, which counts a page that processes share once."""
        for member, kind in list(self.types.items()):
            sizes = {}
            for process in list(member.processes()):
                with suppress(psutil.Error):
                    sizes[process] = process.memory_full_info().pss >> 20
                    if "spawn_main" in " ".join(process.cmdline()):
                        self._note("one run's process, within the daemon", sizes[process])
            self._note(kind, sum(sizes.values()))

    def _note(self, kind: str, megabytes: int) -> None:
        self.megabytes[kind] = max(self.megabytes[kind], megabytes)


class Trial:
    def __init__(self, cluster: Cluster, peaks: Peaks, model_url: str, pages: int) -> None:
        self.cluster, self.peaks, self.model_url, self.pages = cluster, peaks, model_url, pages
        self.is_sound = True

    def report(self, what: str, figure: object, is_right: bool = True) -> None:
        self.is_sound &= is_right
        print(f"{what}: {figure}{'' if is_right else ', which is wrong'}", flush=True)

    def start(self, kind: str, *args: object) -> Member:
        member = self.cluster.start(*args)
        self.peaks.types[member] = kind
        return member

    def add_drafters(self, in_all: int) -> list[Member]:
        added = [self.start("draft worker", "worker", "--stage", "draft") for _ in range(2)]
        self.cluster.wait(f"{in_all} slots in use", lambda: len(self.slots()) == in_all, 0.5)
        return added

    def slots(self) -> list[Any]:
        with self.cluster.driver.read() as tx:
            return [row for name, row in leases.live(tx).items() if name.startswith("slot:draft:")]

    def draft_runs(self) -> set[str]:
        """Those that hold a place under Dagster's tag limit."""
        which = RunsFilter(statuses=[DagsterRunStatus.STARTED], tags={names.STAGE_TAG: "draft"})
        return set(self.cluster.instance.get_run_ids(which))

    def count(self, table: sa.Table, *conditions: Any) -> int:
        with self.cluster.driver.read() as tx:
            return int(tx.scalar(sa.select(sa.func.count()).select_from(table).where(*conditions)))

    def throughput(self, seconds: float) -> float:
        """Drafts committed to the ledger each second."""
        time.sleep(3 * LATENCY[1])  # until the newest worker's first replies are in
        before, began = self.count(schema.revisions), time.monotonic()
        time.sleep(seconds)
        after = self.count(schema.revisions)
        if after >= self.pages:
            sys.exit("the pages ran out during a measurement; raise --pages")
        return (after - before) / (time.monotonic() - began)

    def double(self, seconds: float) -> list[Member]:
        self.add_drafters(2)
        two = self.throughput(seconds)
        self.report("Drafts a second, two workers", f"{two:.2f}")
        added = self.add_drafters(4)
        four = self.throughput(seconds)
        self.report("Drafts a second, four workers", f"{four:.2f}")
        self.report("Gain", f"{four / two:.2f}x")
        repeated = repeats(calls_at(self.model_url)).total()
        self.report("Calls bought twice so far", repeated, not repeated)
        return added

    def kill(self, doomed: list[Member]) -> tuple[float, float]:
        """Returns the times between which they died."""
        wait = self.cluster.wait
        pids = {process.pid for member in doomed for process in member.processes()}
        lost = {slot.run_id for slot in self.slots() if slot.pid in pids}
        if len(lost) != len(doomed):
            sys.exit("the workers to kill are not all drafting; raise --pages")
        killed_at = time.time()
        for member in doomed:
            member.signal(signal.SIGKILL)
        wait("their steps to die", lambda: not any(one.processes() for one in doomed), 0.01)
        dead_at = time.time()
        wait("their slots", lambda: lost.isdisjoint(slot.run_id for slot in self.slots()))
        self.report("Seconds until their slots are free", f"{time.time() - killed_at:.1f}")
        self.add_drafters(CAP)
        self.report("Seconds until new workers have their steps", f"{time.time() - killed_at:.1f}")
        carried_on = lost <= self.draft_runs()
        self.report("Their runs carried on", carried_on, carried_on)
        return killed_at, dead_at

    def is_deployed(self) -> bool:
        statuses = self.cluster.driver.statuses()
        moving = any(statuses.get(one) for one in ("pending", "eligible", "reserved", "running"))
        with self.cluster.driver.read() as tx:
            return not (moving or deploys.waiting(tx).requests or deploys.unfinished(tx))

    def judge(self, killed_at: float, dead_at: float) -> None:
        public, events = self.cluster.directory / "public", schema.events
        listed = sum("/town-" in url for url in crawl.sitemap_entries(public, BASE_URL))
        self.report("Pages in the sitemaps", f"{listed} of {self.pages}", listed == self.pages)
        faults = crawl.problems(public, BASE_URL)
        self.report("Faults that a crawl finds", len(faults), not faults)
        for what, amount in {
            "Revisions": self.count(schema.revisions),
            "Publications": self.count(events, events.c.kind == "published"),
        }.items():
            self.report(what, amount, amount == self.pages)
        calls = calls_at(self.model_url)
        in_flight = Counter(
            call["prompt"]
            for call in calls
            if call["time"] < dead_at and call["answered"] > killed_at - STORING_SECONDS
        )
        again = repeats(calls)
        self.report("Calls in flight at the kill, and made again", (again & in_flight).total())
        needless = (again - in_flight).total()
        self.report("Other calls bought twice", needless, not needless)
        bound = connection_budget.demand(load_project(self.cluster.directory)).total
        seen = self.peaks.connections
        self.report("Most connections seen, and their bound", f"{seen} of {bound}", seen <= bound)
        for kind, megabytes in self.peaks.megabytes.items():
            self.report(f"Most MB: {kind}", megabytes)


def repeats(calls: list[Call]) -> Counter[str]:
    bought = Counter(call["prompt"] for call in calls)
    return bought - Counter(set(bought))


def browse(ui_port: int, console_port: int) -> None:
    """As one person and one Prometheus would, so that both servers hold their connections."""
    query = "{ runsOrError(limit: 10) { ... on Runs { results { status stepStats { status } } } } }"
    with httpx2.Client(trust_env=False, timeout=60) as client, suppress(httpx2.ConnectError):
        ui = client.post(f"http://127.0.0.1:{ui_port}/graphql", json={"query": query})
        ui.raise_for_status()
        client.get(f"http://127.0.0.1:{console_port}/metrics").raise_for_status()


def run(pages: int, seconds: float, calls_per_worker: int) -> bool:
    with ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "project"
        postgres = Postgres()
        stack.callback(postgres.stop)
        redis = RedisServer()
        stack.callback(redis.stop)
        database = postgres.create_database()
        os.environ.update({DATABASE_VARIABLE: database, BROKER_VARIABLE: redis.url})
        model = started("seo_pipeline_tests.support.model_server", "--latency", *LATENCY)
        model_url = stack.enter_context(model).stdout.readline().strip()
        write_project(directory, model_url, pages, calls_per_worker)
        cluster = stack.enter_context(closing(Cluster(directory)))
        cluster.driver.plan()
        peaks = Peaks(stack.enter_context(closing(psycopg2.connect(database))))
        trial = Trial(cluster, peaks, model_url, pages)
        ui_port, console_port = free_port(), free_port()
        trial.start("daemon, with its runs", "serve", "daemon")
        trial.start("webserver", "serve", "webserver", "--port", ui_port)
        trial.start("console", "console", "--port", console_port)
        for stage in ("validate", "publish", "sitemap", "deploy"):
            trial.start(f"{stage} worker", "worker", "--stage", stage)
        with (
            repeating(peaks.count_connections, 0.05),
            repeating(peaks.weigh, 2),
            repeating(lambda: browse(ui_port, console_port), 15),
        ):
            deaths = trial.kill(trial.double(seconds))
            cluster.wait("the last deploy", trial.is_deployed, 2)
        trial.judge(*deaths)
        return trial.is_sound


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=2000)
    parser.add_argument("--seconds", type=float, default=45, help="each measurement's length")
    parser.add_argument(
        "--calls-per-worker", type=int, default=8, help=f"of the model's {CALLS_IN_ALL} at once"
    )
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    if not run(options.pages, options.seconds, options.calls_per_worker):
        sys.exit(1)


if __name__ == "__main__":
    main()
