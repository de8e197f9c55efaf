"""The airports site, at any size, for seo-pipeline and for Hugo."""

import csv
import gzip
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measurement import Measured, measure

FOLDER = Path(__file__).with_name("airports")
AIRPORTS = 73_623

_LISTS = """\
    lists:
      nearest:
        {type: airport, nearest: {latitude: latitude_deg, longitude: longitude_deg}, limit: 6}
      highest: {type: airport, match: iso_country, order_by: -elevation_ft, limit: 10}
"""


def write_table(file: Path, count: int) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("w", encoding="utf-8", newline="") as table:
        rows = _rows(count)
        first = next(rows)
        writer = csv.DictWriter(table, list(first), lineterminator="\n")
        writer.writeheader()
        writer.writerow(first)
        writer.writerows(rows)


def _rows(count: int) -> Iterator[dict[str, str]]:
    """Fewer than there are is an even sample. More are copies with their own names and places."""
    with gzip.open(FOLDER / "airports.csv.gz", "rt", encoding="utf-8", newline="") as table:
        real = list(csv.DictReader(table))
    for copy, start in enumerate(range(0, count, len(real))):
        wanted = min(len(real), count - start)
        for number in range(wanted):
            row = dict(real[number * len(real) // wanted])
            if copy:
                for column, gap in (("id", "-"), ("ident", "-"), ("name", " ")):
                    row[column] += f"{gap}{copy}"
                for column in ("latitude_deg", "longitude_deg"):
                    row[column] = f"{float(row[column]) + copy / 1000:.6f}"
            yield row


def change_one_row(file: Path, elevation: int) -> None:
    """An airport of the country that has most, and so of the largest hub and sitemap."""
    header, first, rest = file.read_text(encoding="utf-8").split("\n", 2)
    (row,) = csv.DictReader([header, first])
    assert row["iso_country"] == "US"
    with file.open("w", encoding="utf-8", newline="") as table:
        table.write(f"{header}\n")
        csv.writer(table, lineterminator="\n").writerow({**row, "elevation_ft": elevation}.values())
        table.write(rest)


def count_pages(site: Path) -> int:
    return sum(1 for _ in (site / "public").rglob("index.html"))


def _copy_site(tool: str, directory: Path, light: bool) -> None:
    shutil.copytree(FOLDER / tool, directory)
    if light:
        shutil.copytree(FOLDER / "light" / tool, directory, dirs_exist_ok=True)


class Ours:
    def __init__(self, directory: Path, airports: int, *, light: bool = False) -> None:
        self.directory, self.table = directory, directory / "airports.csv"
        _copy_site("ours", directory, light)
        write_table(self.table, airports)

    def command(self, *words: str) -> Measured:
        return measure([sys.executable, "-m", "seo_pipeline", *words, "--project", self.directory])

    def build(self) -> Measured:
        return self.command("run")


class WithLists(Ours):
    """Each airport also links to its six nearest, and to its country's ten highest."""

    def __init__(self, directory: Path, airports: int) -> None:
        super().__init__(directory, airports)
        with (directory / "site.yaml").open("a", encoding="utf-8") as settings:
            settings.write(_LISTS)
        with (directory / "templates" / "airport.html").open("a", encoding="utf-8") as template:
            template.write((FOLDER / "lists.html").read_text(encoding="utf-8"))


class Hugo:
    def __init__(self, directory: Path, airports: int, *, light: bool = False) -> None:
        self.directory, self.table = directory, directory / "assets" / "airports.csv"
        _copy_site("hugo", directory, light)
        write_table(self.table, airports)

    def build(self) -> Measured:
        return measure(["hugo", "--source", self.directory, "--cacheDir", self.directory / "cache"])
