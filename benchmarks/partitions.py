"""What one more partition costs `seo-pipeline run`, beside four materializations in bare Dagster.

    python -m benchmarks.partitions [--airports 1000] [--rounds 1] [--only sqlite | postgresql]

Each cost is a difference between two whole processes. Ours build the same rows in a few partitions
and in one for each page. Dagster's, unpatched on its default storage, log a few events and many.
"""

import argparse
import os
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median
from unittest.mock import patch

from benchmarks.measurement import Measured, hardware, measure
from benchmarks.sites import Ours

_ASSETS = ("draft", "validated", "published", "sitemap")
_FEW, _MANY = 10, 310
_SPLITS = {"page": "`partition_by: page`", "ident": "a column, so with a sitemap each"}
_DATABASE = "SEO_PIPELINE_DATABASE_URL"


def bare_dagster(home: str, partitions: str) -> None:
    """The cheapest that Dagster offers: one op, no metadata, and no events for what it plans."""
    import dagster as dg

    @dg.op
    def log(context: dg.OpExecutionContext) -> None:
        for asset in _ASSETS:
            for key in range(int(partitions)):
                context.log_event(dg.AssetMaterialization(asset, partition=str(key)))

    @dg.job
    def bare() -> None:
        log()

    quiet = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    with dg.DagsterInstance.local_temp(home, {"telemetry": {"enabled": False}}) as instance:
        bare.execute_in_process(quiet, instance)


def _bare(home: Path, partitions: int) -> Measured:
    home.mkdir()
    call = "import sys; from benchmarks.partitions import bare_dagster; bare_dagster(*sys.argv[1:])"
    with patch.dict(os.environ, DAGSTER_EVENT_BATCH_SIZE="0"):
        return measure([sys.executable, "-c", call, home, partitions])


def _build(directory: Path, airports: int, split: str, url: str) -> tuple[Measured, int]:
    """Return the cost and the number of partitions, all of which Dagster must show as done."""
    import dagster as dg

    from seo_pipeline.config.project import load_project
    from seo_pipeline.launcher.instance import open_instance

    site, settings = Ours(directory, airports), directory / "site.yaml"
    text = settings.read_text(encoding="utf-8")
    settings.write_text(text.replace("by: continent", f"by: {split}"), encoding="utf-8")
    with patch.dict(os.environ, {_DATABASE: url}):
        took = site.build()
        with open_instance(load_project(directory)) as instance:
            keys = set(instance.get_dynamic_partitions("airports_pages"))
            for asset in ("plan", *_ASSETS):
                done = instance.get_materialized_partitions(dg.AssetKey(["airports", asset]))
                assert done == keys
    return took, len(keys)


def _each(few: Measured, many: Measured, more: int) -> tuple[float, float]:
    return (many.seconds - few.seconds) / more, (many.cpu_seconds - few.cpu_seconds) / more


def compare(airports: int, rounds: int, databases: dict[str, Callable[[], str]]) -> None:
    bare: list[tuple[float, float]] = []
    ours = defaultdict(list)
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as scratch:
            Ours(Path(scratch, "warm-up"), 10).build()
            logs = [_bare(Path(scratch, f"bare-{count}"), count) for count in (_FEW, _MANY)]
            bare.append(_each(*logs, _MANY - _FEW))
            for database, new_url in databases.items():
                built = {}
                for split in ("continent", *_SPLITS):
                    folder = Path(scratch, f"{database}-{split}")
                    took, count = built[split] = _build(folder, airports, split, new_url())
                    print(f"{database}, {count:,} partitions by {split}: {took}", flush=True)
                few, least = built.pop("continent")
                for split, (many, count) in built.items():
                    ours[database, split].append(_each(few, many, count - least))
    base, base_cpu = map(median, zip(*bare, strict=True))
    print(f"Four bare materializations: {base * 1e3:.1f} ms; {base_cpu * 1e3:.1f} ms of CPU")
    for (database, split), costs in ours.items():
        wall, cpu = map(median, zip(*costs, strict=True))
        said = f"{wall * 1e3:.1f} ms, {wall / base:.2f}x"
        if database == "sqlite":  # a server's processor time is not counted
            said += f"; {cpu * 1e3:.1f} ms of CPU, {cpu / base_cpu:.2f}x"
        print(f"One more partition on {database}, by {_SPLITS[split]}: {said}")


def main() -> None:
    from seo_pipeline_tests.support.postgres import Postgres

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--airports", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--only", choices=["sqlite", "postgresql"])
    options = parser.parse_args()
    print(hardware())
    databases: dict[str, Callable[[], str]] = {}
    if options.only != "postgresql":
        databases["sqlite"] = str
    server = None if options.only == "sqlite" else Postgres(durable=True)
    try:
        if server:
            databases["postgresql"] = server.create_database
        compare(options.airports, options.rounds, databases)
    finally:
        if server:
            server.stop()


if __name__ == "__main__":
    main()
