"""The site in `whole_site/`, which uses the features together, and the servers that it reads."""

import csv
import io
import os
import shutil
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

import yaml

from seo_pipeline.config.bundled import example_directory
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.model_server import ModelServer
from seo_pipeline_tests.support.projects import TestProject
from seo_pipeline_tests.support.search_files import log_line
from seo_pipeline_tests.support.table_server import TableServer

FILES = Path(__file__).parents[1] / "whole_site"
COUNTRIES = ("AT", "BE", "CH", "DE", "DK", "LU", "NL")
"""Each has a page that waits for review, and so has its translation. Denmark has none."""

_SERVED = "served/airports.csv"
_COLUMNS = [
    *("ident", "name", "municipality", "iata_code", "iso_country"),
    *("elevation_ft", "longest_runway_ft", "latitude_deg", "longitude_deg"),
]


class WholeSite(TestProject):
    """`rows` are the example's 61 airports of seven countries. `save` puts them on the server.

    With `is_new` false, the folder has such a site already, perhaps as an earlier release left it.
    """

    def __init__(self, directory, model, table, is_new):
        self.directory, self.model, self._table, self._started = Path(directory), model, table, []
        if is_new:
            shutil.copytree(FILES, self.directory)
            self.write("access.log", "")
        source = example_directory() / "airports.csv" if is_new else self.directory / _SERVED
        with source.open(encoding="utf-8", newline="") as file:
            self.rows = [row for row in csv.DictReader(file) if row["iso_country"] in COUNTRIES]
        self.config = yaml.safe_load((self.directory / "site.yaml").read_text())
        self.config["models"]["writer"]["base_url"] = model.url
        self.save()

    def save(self):
        self.write("site.yaml", yaml.safe_dump(self.config, sort_keys=False))
        text = io.StringIO()
        writer = csv.DictWriter(text, _COLUMNS, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(self.rows)
        self._table.body = self.write(_SERVED, text.getvalue()).read_bytes()

    def airport(self, ident):
        return next(row for row in self.rows if row["ident"] == ident)

    def change_airports(self):
        """Move Bremen, remove Mannheim, and give Innsbruck a new elevation."""
        self.airport("EDDW")["name"] = "Bremen Hans Koschnick Airport"
        self.rows.remove(self.airport("EDFM"))
        self.airport("LOWI")["elevation_ft"] = 1911
        self.save()

    def write_figures(self):
        """Of the published pages, Graz is no longer seen, and Linz has lost most of its clicks."""
        now = datetime.now(UTC)
        before, latest = (now.date() - timedelta(days) for days in (40, 3))
        lines = ["date,url,clicks,impressions,position,query"]
        for url in crawl.sitemap_entries(self.public, self.base_url):
            lines.append(f"{before},{url},10,100,5,")
            if "/austria/graz" not in url:
                lines.append(f"{latest},{url},{2 if '/austria/linz' in url else 10},100,12,parking")
        lines.append(f"{latest},{self.base_url}/airport/zrh.php,50,100,12,")  # an alias
        lines.append(f"{latest},{self.base_url}/lost/,5,100,12,")
        between = (latest - timedelta(days) for days in range(1, (latest - before).days))
        lines += [f"{day},{self.base_url}/lost/,0,1,12," for day in between]  # so, no gap
        self.write("traffic.csv", "\n".join(lines) + "\n")
        self.write("access.log", log_line("/austria/", now.timestamp() - 60))


def country_pages(*left_out):
    names = [f"country/{code}{locale}" for code in COUNTRIES for locale in ("", "@de")]
    return [name for name in names if name not in ("country/DK@de", *left_out)]


@contextmanager
def whole_site(directory, is_new=True):
    with (
        ModelServer() as model,
        TableServer() as table,
        patch.dict(os.environ, AIRPORTS_URL=table.url),
    ):
        yield WholeSite(directory, model, table, is_new)
