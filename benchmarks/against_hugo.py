"""A first build, a rebuild for one changed row, and peak memory, beside Hugo 0.146 or newer.

python -m benchmarks.against_hugo [--airports 73623] [--rounds 3]
"""

import argparse
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks.measurement import Measured, hardware
from benchmarks.sites import AIRPORTS, Hugo, Ours, change_one_row, count_pages

_NEW_ELEVATION = 31_337


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--airports", type=int, default=AIRPORTS)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if not shutil.which("hugo"):
        raise SystemExit("hugo is not on PATH")
    print(hardware())
    results: dict[tuple[str, type], list[Measured]] = defaultdict(list)
    # Nothing is deleted until the end: a disk that is freeing blocks slows whoever writes next.
    with tempfile.TemporaryDirectory() as scratch:
        Ours(Path(scratch, "warm-up"), 10).build()
        for number in range(options.rounds):
            pages = set()
            for tool in (Ours, Hugo) if number % 2 else (Hugo, Ours):
                site = tool(Path(scratch, f"{tool.__name__}-{number}"), options.airports)
                results["first", tool].append(first := site.build())
                change_one_row(site.table, _NEW_ELEVATION)
                results["change", tool].append(change := site.build())
                (changed,) = site.directory.glob("public/united-states/total-rf-*/index.html")
                assert f"{_NEW_ELEVATION} ft" in changed.read_text(encoding="utf-8")
                pages.add(count_pages(site.directory))
                print(f"{tool.__name__}: first {first}; one row {change}", flush=True)
            assert len(pages) == 1, f"the tools wrote different numbers of pages: {pages}"
    print(f"\nMedians of {options.rounds} rounds, {pages.pop():,} pages each:")
    for title, build, unit in (
        ("First build", "first", "seconds"),
        ("One changed row", "change", "seconds"),
        ("Peak memory", "first", "megabytes"),
    ):
        ours, hugo = (
            median(getattr(one, unit) for one in results[build, tool]) for tool in (Ours, Hugo)
        )
        print(f"{title}: {ours:,.1f} against {hugo:,.1f} {unit}, {ours / hugo:.2f}x")


if __name__ == "__main__":
    main()
