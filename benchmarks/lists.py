"""What a nearest list and a top ten on every page cost, and how soon `dev` shows a saved template.

python -m benchmarks.lists [--airports 73623] [--rounds 1] [--only build | dev]
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks.measurement import hardware
from benchmarks.sites import AIRPORTS, Hugo, Ours, WithLists, change_one_row, count_pages
from seo_pipeline.operations.first_site.scaffold import write_example
from seo_pipeline_tests.support import chromium

_NEW_ELEVATION = 12
"""This is in no top ten. A row that enters one rightly rewrites every page of its country."""
_SAVES = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--airports", type=int, default=AIRPORTS)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--only", choices=["build", "dev"])
    options = parser.parse_args()
    print(hardware())
    with tempfile.TemporaryDirectory() as scratch:
        if options.only != "dev":
            builds(Path(scratch), options.airports, options.rounds)
        if options.only != "build":
            write_example(example := Path(scratch, "example"))
            saves(example, "templates/airport.html", "/europe/norway/oslo-airport-gardermoen/")
            large = WithLists(Path(scratch, "dev"), options.airports).directory
            saves(large, "templates/airport.html", "/united-states/total-rf-heliport/")
            saves(large, "templates/country.html", "/united-states/")


def builds(scratch: Path, airports: int, rounds: int) -> None:
    if not shutil.which("hugo"):
        raise SystemExit("hugo is not on PATH")
    WithLists(scratch / "warm-up", 10).build()
    seconds: dict[str, list[float]] = defaultdict(list)
    pages = {}
    sites = [
        ("hugo", Hugo, airports),
        ("plain", Ours, airports),
        ("lists", WithLists, airports),
        ("tenth", WithLists, airports // 10),
    ]
    for number in range(rounds):
        for name, tool, size in sites[:: -1 if number % 2 else 1]:
            site = tool(scratch / f"{name}-{number}", size)
            seconds[name].append((first := site.build()).seconds)
            pages[name] = count_pages(site.directory)
            print(f"{name}: {first}", flush=True)
            if name == "lists":
                change_one_row(site.table, _NEW_ELEVATION)
                seconds["change"].append((change := site.build()).seconds)
                (changed,) = site.directory.glob("public/united-states/total-rf-*/index.html")
                html = changed.read_text(encoding="utf-8")
                assert f"is {_NEW_ELEVATION} ft" in html
                assert html.count("</a>: ") == 16, "its lists are not all links"
                print(f"one changed row: {change}", flush=True)
    took = {name: median(times) for name, times in seconds.items()}
    growth = took["lists"] / pages["lists"] / (took["tenth"] / pages["tenth"])
    print(f"First build, against that without lists: {took['lists'] / took['plain']:.2f}x")
    print(f"One changed row, against Hugo's full build: {took['change'] / took['hugo']:.2f}x")
    print(f"Each page, against that of a tenth of the rows: {growth:.2f}x")


def saves(project: Path, template: str, path: str) -> None:
    """Time each save from the write until a browser that was on the page shows it."""
    command = [sys.executable, "-m", "seo_pipeline", "dev", "--port", "0", "--project", project]
    began, text, took = time.perf_counter(), (project / template).read_text("utf-8"), []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1].removesuffix("/")
            started = time.perf_counter() - began
            with chromium.launched() as browser:
                page = browser.new_page()
                assert page.goto(url + path).ok
                for number in range(_SAVES):
                    time.sleep(0.7)
                    began = time.perf_counter()
                    (project / template).write_text(f'{text}<p id="save-{number}">.</p>', "utf-8")
                    while not _has(page, f"save-{number}"):
                        time.sleep(0.02)
                    took.append(time.perf_counter() - began)
        finally:
            server.terminate()
    shown = f"a save shows in {median(took):.2f} s, and at worst {max(took):.2f} s"
    print(f"{path}: dev starts in {started:.1f} s; {shown}", flush=True)


def _has(page, element_id: str) -> bool:
    from playwright.sync_api import Error

    try:
        return page.evaluate("id => !!document.getElementById(id)", element_id)
    except Error:  # it is reloading
        return False


if __name__ == "__main__":
    main()
