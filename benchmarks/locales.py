"""What a page costs in a site of four locales, against a site of one with its rows or its size.

python -m benchmarks.locales [--airports 18405] [--rounds 1]
"""

import argparse
import csv
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

import yaml

from benchmarks.measurement import Measured, hardware
from benchmarks.sites import AIRPORTS, FOLDER, Ours, count_pages

_NAMES = {"de": "Flugplatz {}", "ja": "{} 飛行場", "ar": "مطار {}"}
_COUNTRIES = {"de": "Land {}", "ja": "{} 国", "ar": "دولة {}"}


class InOneLocale(Ours):
    """Its template marks its messages and formats a number, as that of the four does."""

    def __init__(self, directory: Path, airports: int) -> None:
        super().__init__(directory, airports)
        shutil.copytree(FOLDER / "locales", directory, dirs_exist_ok=True)


class InFourLocales(InOneLocale):
    """Every row is in all four, so each page has every alternate and most are written twice."""

    def __init__(self, directory: Path, airports: int) -> None:
        super().__init__(directory, airports)
        settings = yaml.safe_load((directory / "site.yaml").read_text("utf-8"))
        types, settings["locales"] = settings["page_types"], list(_NAMES)
        types["country"]["localized"] = ["country_name"]
        types["airport"].update(localized=["name", "country_name"], require=["name"])
        (directory / "site.yaml").write_text(yaml.safe_dump(settings, sort_keys=False), "utf-8")
        with self.table.open(encoding="utf-8", newline="") as table:
            rows = list(csv.DictReader(table))
        for row in rows:
            for code in _NAMES:
                row[f"name_{code}"] = _NAMES[code].format(row["name"])
                row[f"country_name_{code}"] = _COUNTRIES[code].format(row["country_name"])
        with self.table.open("w", encoding="utf-8", newline="") as table:
            writer = csv.DictWriter(table, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--airports", type=int, default=AIRPORTS // 4)
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    print(hardware())
    sites = [
        ("the same rows", InOneLocale, options.airports),
        ("four locales", InFourLocales, options.airports),
        ("as many pages", InOneLocale, options.airports * 4),
    ]
    costs: dict[str, list[Measured]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        InFourLocales(Path(scratch, "warm-up"), 10).build()
        for number in range(options.rounds):
            for name, kind, size in sites[:: -1 if number % 2 else 1]:
                site = kind(Path(scratch, f"{name}-{number}"), size)
                took, pages = site.build(), count_pages(site.directory)
                costs[name].append(Measured(*(amount / pages for amount in took)))
                print(f"{name}: {pages:,} pages in {took}", flush=True)
                if kind is InFourLocales:
                    html = next(site.directory.glob("public/de/*/flugplatz-*/index.html"))
                    assert html.read_text("utf-8").count('rel="alternate"') == 5
    usual = {name: [*map(median, zip(*own, strict=True))] for name, own in costs.items()}
    four = usual.pop("four locales")
    for name, one in usual.items():
        time, cpu, _ = (ours / theirs for ours, theirs in zip(four, one, strict=True))
        print(f"A page, against one locale with {name}: {time:.2f}x, and {cpu:.2f}x of CPU")


if __name__ == "__main__":
    main()
