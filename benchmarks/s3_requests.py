"""Requests for each new page in a first build to a real S3 server, counted by a proxy.

    python -m benchmarks.s3_requests [--airports 20000] [--hubs countries one none] [--latency 30]

Every request of the whole command counts: the preflight, sitemaps and other files too. The floor
is what the links force. Pages that link to each other cannot all go out with their links, so each
hub is written again, and six pages of each family, or all but one of a smaller family.
"""

import argparse
import csv
import shutil
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from benchmarks.measurement import hardware
from benchmarks.sites import FOLDER, Ours
from seo_pipeline.ledger.outputs.neighbours import NEIGHBOURS
from seo_pipeline_tests.support.s3 import Proxy, Seaweed, use_test_credentials

HUBS = ("countries", "one", "none")


def arrange(site: Ours, hubs: str, destination: dict[str, str]) -> int:
    """Give the site its hubs and its bucket. Return how many pages must be written twice."""
    shutil.copytree(FOLDER / "light" / "ours", site.directory, dirs_exist_ok=True)
    config = yaml.safe_load((site.directory / "site.yaml").read_text(encoding="utf-8"))
    airport = config["page_types"]["airport"]
    with site.table.open(encoding="utf-8", newline="") as table:
        rows = list(csv.DictReader(table))
    if hubs != "countries":
        rows = [row | {"iso_country": "XX", "country_name": "All"} for row in rows]
        del airport["partition_by"]
    if hubs == "none":
        del config["page_types"]["country"], airport["parent"]
        airport["url"] = "/{{ row.name | slug }}/"
    with site.table.open("w", encoding="utf-8", newline="") as table:
        writer = csv.DictWriter(table, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    config["destination"] = destination
    (site.directory / "site.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    families = Counter(row["iso_country"] for row in rows).values()
    return sum(min(NEIGHBOURS, size - 1) + (hubs != "none") for size in families)


def build(server: Seaweed, hubs: str, airports: int, latency: float) -> str:
    methods: list[str] = []

    def count(request) -> None:
        methods.append(request.command)
        time.sleep(latency)

    with tempfile.TemporaryDirectory() as folder, closing(Proxy(server)) as proxy:
        proxy.before = count
        site = Ours(Path(folder) / "site", airports)
        twice = arrange(site, hubs, server.new_place().settings | {"endpoint_url": proxy.url})
        measured = site.build()
    pages = len({path for _, path in proxy.changes if path.endswith("/index.html")})
    kinds = ", ".join(f"{n:,} {method}" for method, n in sorted(Counter(methods).items()))
    return (
        f"{len(methods) / pages:.2f} requests a page (floor {2 + 2 * twice / pages:.2f}); "
        f"{pages:,} pages, {kinds}; {measured}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--airports", type=int, default=20_000)
    parser.add_argument("--hubs", nargs="+", choices=HUBS, default=HUBS[:1])
    parser.add_argument("--latency", type=float, default=0, help="milliseconds for each request")
    options = parser.parse_args()
    print(hardware())
    with pytest.MonkeyPatch.context() as environment:
        use_test_credentials(environment)
        server = Seaweed()
        try:
            for hubs in options.hubs:
                result = build(server, hubs, options.airports, options.latency / 1000)
                print(f"hubs: {hubs:10}{result}", flush=True)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
