"""No-op jobs a second on PostgreSQL: the ledger's worker loop, with its events, beside PgQueuer.

    python -m benchmarks.ledger_rate [--jobs 100000] [--rounds 3]

Each is one worker process, start-up included, on a server that syncs its commits.
"""

import argparse
import asyncio
import os
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks.measurement import hardware, measure

PEER_BATCHES = (100, 1000)
SITE = """
name: jobs
base_url: https://jobs.example
page_types:
  job: {source: jobs.csv, key: id, url: "/{{ row.id }}/", title: Job, description: Job,
        template: job.html}
"""


def our_worker(directory: str) -> None:
    from seo_pipeline.domain.jobs import Stage
    from seo_pipeline.ledger.queue import claims, jobs
    from seo_pipeline.ledger.queue.scope import Scope
    from seo_pipeline.operations.workspace import open_workspace
    from seo_pipeline.stages.loop import Handler, work

    class NoOp(Handler):
        stage = Stage.DRAFT

        def handle(self, batch, snapshot):
            with self.worker.write(self.lease) as tx:
                held = claims.still_leased(tx, self.lease, batch)
                jobs.record(tx, "unchanged", held)
                claims.succeed(tx, held)

    with open_workspace(Path(directory)) as workspace:
        work(workspace.worker(workspace.sites[0]), NoOp, Scope())


def peer_worker(url: str, batch_size: str) -> None:
    import asyncpg
    import uvloop
    from pgqueuer import PgQueuer
    from pgqueuer.domain.types import QueueExecutionMode

    async def drain() -> None:
        queuer = PgQueuer.from_asyncpg_connection(await asyncpg.connect(url))

        @queuer.entrypoint("no-op")
        async def no_op(job) -> None:
            pass

        await queuer.qm.run(batch_size=int(batch_size), mode=QueueExecutionMode.drain)

    uvloop.run(drain())


def _seconds(worker: str, *arguments: object) -> float:
    call = f"import sys; from benchmarks.ledger_rate import {worker}; {worker}(*sys.argv[1:])"
    return measure([sys.executable, "-c", call, *arguments]).seconds


def time_ours(url: str, count: int) -> float:
    from seo_pipeline_tests.support.driver import Driver

    os.environ["SEO_PIPELINE_DATABASE_URL"] = url
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "site.yaml").write_text(SITE)
        Path(scratch, "job.html").write_text("<h1>Job</h1>")
        Path(scratch, "jobs.csv").write_text("\n".join(["id", *map(str, range(count))]))
        driver = Driver(Path(scratch))
        driver.plan()
        seconds = _seconds("our_worker", scratch)
        assert driver.statuses() == {"succeeded": count}
        assert driver.events("job/0") == ["planned", "unchanged"]
        driver.close()
    return seconds


async def time_peer(url: str, count: int, batch_size: int) -> float:
    import asyncpg
    from pgqueuer import Queries

    connection = await asyncpg.connect(url)
    queries = Queries.from_asyncpg_connection(connection)
    await queries.install()
    await queries.enqueue(["no-op"] * count, [None] * count, [0] * count)
    seconds = _seconds("peer_worker", url, batch_size)
    assert not await queries.queue_size()
    await connection.close()
    return seconds


def main() -> None:
    from seo_pipeline_tests.support.postgres import Postgres

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print(hardware())
    server, rates = Postgres(durable=True), defaultdict(list)
    try:
        for _ in range(options.rounds):
            for batch_size in (None, *PEER_BATCHES):
                url = server.create_database()
                if batch_size:
                    seconds = asyncio.run(time_peer(url, options.jobs, batch_size))
                else:
                    seconds = time_ours(url, options.jobs)
                rates[batch_size].append(options.jobs / seconds)
                server.drop_database(url)
    finally:
        server.stop()
    ours = median(rates.pop(None))
    print(f"Medians of {options.rounds} rounds of {options.jobs:,} jobs:")
    print(f"The ledger: {ours:,.0f} a second")
    for batch_size, own in rates.items():
        peer = median(own)
        print(f"PgQueuer in batches of {batch_size}: {peer:,.0f}; the ledger is {ours / peer:.2f}x")


if __name__ == "__main__":
    main()
