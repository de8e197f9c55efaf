"""How the cost of a build, of `status` and of `pause` grows with the site.

python -m benchmarks.growth                  # 2,000, 20,000 and 200,000 airports
python -m benchmarks.growth --only 1000000   # one build, with its memory and its ledger's size
"""

import argparse
import sqlite3
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks.measurement import hardware
from benchmarks.sites import Ours, change_one_row

SMALL, MEDIUM, LARGE = 2_000, 20_000, 200_000
_REPEATS = 7


def build(scratch: str, airports: int) -> tuple[Ours, float]:
    """The site, and the seconds that each of its pages took."""
    site = Ours(Path(scratch, str(airports)), airports)
    measured = site.build()
    ledger = site.directory / ".seo-pipeline" / "ledger.db"
    with closing(sqlite3.connect(ledger)) as database:
        query = "SELECT count(*), max(at) - min(at) FROM seo_events WHERE kind = 'published'"
        pages, publishing = database.execute(query).fetchone()
    assert pages > airports
    print(
        f"{pages:,} pages: {measured}; {measured.seconds / pages * 1000:.2f} ms each, "
        f"published at {pages / publishing:,.0f} a second; "
        f"a ledger of {ledger.stat().st_size / 1e6:,.0f} MB",
        flush=True,
    )
    return site, measured.seconds / pages


def compare_commands(small: Ours, large: Ours) -> None:
    seconds = defaultdict(list)
    for _ in range(_REPEATS):
        for site in (small, large):
            seconds["status", site].append(site.command("status").seconds)
            seconds["pause", site].append(site.command("pause", "--reason", "timing").seconds)
            site.command("resume", "--ramp", "0s")
    for name in ("status", "pause"):
        few, many = median(seconds[name, small]), median(seconds[name, large])
        print(f"{name}: {many:.2f} s at {LARGE:,}, {few:.2f} s at {SMALL:,}, {many / few:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", type=int, metavar="AIRPORTS")
    options = parser.parse_args()
    print(hardware())
    with tempfile.TemporaryDirectory() as scratch:
        if options.only:
            site, _ = build(scratch, options.only)
            change_one_row(site.table, 1)
            print(f"One changed row: {site.build()}", flush=True)
            return
        (small, _), (_, medium_page), (large, large_page) = (
            build(scratch, size) for size in (SMALL, MEDIUM, LARGE)
        )
        print(
            f"Time for each page at {LARGE:,} against {MEDIUM:,}: {large_page / medium_page:.2f}x"
        )
        compare_commands(small, large)


if __name__ == "__main__":
    main()
