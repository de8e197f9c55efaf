"""How long the console's screens take on a large site, on both databases.

    python -m benchmarks.console [--airports 100000] [--rounds 7] [--keep DIR]

The real stages build the ledger on SQLite, and PostgreSQL gets its backup. Each time is of a whole
request to `seo-pipeline console` over loopback, after one that is not counted.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median

import httpx2

from benchmarks.measurement import hardware
from benchmarks.sites import write_table
from seo_pipeline.ledger.catalog import reviews
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.postgres import Postgres

SITE = """
name: airports
base_url: https://airports.example
page_types:
  country:
    source: airports.csv
    group_by: iso_country
    url: "/{{ row.country_name | slug }}/"
    title: "Airports in {{ row.country_name }}"
    description: "Every airport in {{ row.country_name }}, with its position and its elevation."
    template: country.html
    review: none
  airport:
    source: airports.csv
    key: ident
    columns: {elevation_ft: integer}
    require: [elevation_ft]
    parent: {type: country, column: iso_country}
    url: "{{ parent.url }}{{ row.name | slug }}/"
    title: "{{ row.name }} ({{ row.ident }})"
    description: "The position of {{ row.name }} in {{ row.country_name }}."
    template: airport.html
    partition_by: continent
    review: flagged
    checks: {near_duplicate: off}
"""
AIRPORT = """<h1>{{ row.name }}</h1>
{% if row.flaw != "thin" %}
<p>{{ row.name }} ({{ row.ident }}), {{ row.country_name }}, lies at
{{ row.latitude_deg }}, {{ row.longitude_deg }} and {{ row.elevation_ft }} ft.</p>{% endif %}
{% if row.flaw == "link" %}<a href="/nowhere/">More</a>{% endif %}
"""
COLUMNS = [
    "ident",
    "name",
    "iso_country",
    "country_name",
    "continent",
    "latitude_deg",
    "longitude_deg",
]


def build(directory: Path, airports: int) -> None:
    """Publish the site, with some pages pending, failed and in review, and then change one."""
    table = directory / "airports.csv"
    write_table(table, airports)
    with table.open(encoding="utf-8", newline="") as file:
        rows = [{name: row[name] for name in COLUMNS} for row in csv.DictReader(file)]
    for n, row in enumerate(rows):
        row["elevation_ft"] = "" if n % 50 == 1 else "high" if n % 200 == 2 else n % 9000
        row["flaw"] = "link" if n >= len(rows) - 5 else "thin" if n % 25 == 3 else ""
    (directory / "site.yaml").write_text(SITE)
    (directory / "airport.html").write_text(AIRPORT)
    (directory / "country.html").write_text("<h1>Airports in {{ row.country_name }}</h1>")
    with closing(Driver(directory)) as driver:
        for elevation in (1, 2):
            rows[0]["elevation_ft"] = elevation
            with table.open("w", encoding="utf-8", newline="") as file:
                writer = csv.DictWriter(file, list(rows[0]))
                writer.writeheader()
                writer.writerows(rows)
            driver.run()


def screens(directory: Path) -> dict[str, str]:
    with (directory / "airports.csv").open(encoding="utf-8", newline="") as file:
        key = next(csv.DictReader(file))["ident"]
    with closing(Driver(directory)) as driver, driver.read() as tx:
        changed, (held,) = driver.page(f"airport/{key}"), reviews.waiting(tx, None, limit=1)
        statuses = driver.statuses()
        print(statuses, reviews.causes(tx), flush=True)
    return {
        "Search: a common word": "pages?q=airport",
        "Search: a rare word": "pages?q=heathrow",
        "Search: two words": "pages?q=regional+airport",
        "Search: a prefix": "pages?q=int",
        "Search: one letter": "pages?q=a",
        "Search: a URL, and its page": f"pages?q=airports.example{changed.path}",
        "Search: the start of a URL": "pages?q=/united-states/a",
        "Search: no hit": "pages?q=zzzzqq",
        "Search with all filters": "pages?q=airport&type=airport&status=succeeded"
        "&finding=description_length",
        "Pages: all": "pages",
        "Pages: the last screenful": f"pages?start={sum(statuses.values()) - 50}",
        "Pages: a type": "pages?type=country",
        "Pages: succeeded": "pages?status=succeeded",
        "Pages: pending": "pages?status=pending",
        "Pages: failed": "pages?status=failed",
        "Pages: a rare finding": "pages?finding=broken_link",
        "Overview": "",
        "Review list": "review",
        "Review: a rare cause": "review?check=broken_link",
        "Review: one page": f"review/{held.page_id}",
        "Review: its preview": f"revision/{held.page_id}?revision={held.revision_id}",
        "History, with a diff": f"pages/{changed.id}",
    }


def command(directory: Path, *words: object) -> list[str]:
    return [sys.executable, "-m", "seo_pipeline", *map(str, words), "--project", str(directory)]


@contextmanager
def console(directory: Path, env: dict[str, str]) -> Iterator[httpx2.Client]:
    started = command(directory, "console", "--port", 0)
    with subprocess.Popen(started, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = f"{process.stdout.readline().split()[-1].rstrip('/')}/sites/airports/"
            with httpx2.Client(base_url=url, follow_redirects=True, trust_env=False) as client:
                yield client
        finally:
            process.terminate()


def milliseconds(client: httpx2.Client, path: str, rounds: int) -> float:
    times = []
    for _ in range(rounds + 1):
        began = time.perf_counter()
        client.get(path, timeout=60).raise_for_status()
        times.append(time.perf_counter() - began)
    return median(times[1:]) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--airports", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--keep", type=Path, help="Build the site here, or use the one that is.")
    options = parser.parse_args()
    print(hardware())
    os.environ.pop("SEO_PIPELINE_DATABASE_URL", None)
    with tempfile.TemporaryDirectory() as scratch:
        site, copy = options.keep or Path(scratch, "site"), Path(scratch, "copy")
        if not (site / "site.yaml").exists():
            site.mkdir(exist_ok=True)
            build(site, options.airports)
        paths, backup, columns = screens(site), Path(scratch, "backup"), []
        subprocess.run(command(site, "ledger", "backup", backup), check=True)
        copy.mkdir()
        for file in filter(Path.is_file, site.iterdir()):
            (copy / file.name).write_bytes(file.read_bytes())
        server = Postgres()
        try:
            remote = os.environ | {"SEO_PIPELINE_DATABASE_URL": server.create_database()}
            subprocess.run(command(copy, "ledger", "restore", backup), env=remote, check=True)
            for directory, env in ((site, dict(os.environ)), (copy, remote)):
                with console(directory, env) as client:
                    columns.append(
                        [milliseconds(client, p, options.rounds) for p in paths.values()]
                    )
        finally:
            server.stop()
    print(f"| Median of {options.rounds}, in ms | SQLite | PostgreSQL |\n|---|---|---|")
    for name, *times in zip(paths, *columns, strict=True):
        print(f"| {name} | {times[0]:.0f} | {times[1]:.0f} |")


if __name__ == "__main__":
    main()
