"""A copy of the example site, with as much of its table as a picture needs."""

import csv
import shutil
from collections.abc import Collection
from pathlib import Path

from seo_pipeline.config.bundled import example_directory

Row = dict[str, str]

HEATHROW = "EGLL"
_TABLE = "airports.csv"


def copy_to(site: Path) -> None:
    shutil.copytree(example_directory(), site, ignore=shutil.ignore_patterns(".*", "public"))


def airports_in(countries: Collection[str]) -> list[Row]:
    with (example_directory() / _TABLE).open(newline="", encoding="utf-8") as table:
        return [row for row in csv.DictReader(table) if row["iso_country"] in countries]


def write_table(site: Path, rows: list[Row]) -> None:
    with (site / _TABLE).open("w", newline="", encoding="utf-8") as table:
        writer = csv.DictWriter(table, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
