"""A small project of regions and towns, to change and run as a user would."""

import csv
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import yaml

REGION_TEMPLATE = """\
<h1>Towns in {{ row.region }}</h1>
<p>{{ row.region }} has {{ rows | length }} towns.</p>
"""
TOWN_TEMPLATE = """\
<h1>{{ row.name }}</h1>
<p>{{ row.name }} lies in {{ row.region }} and is home to {{ row.population }} people.</p>
"""


class TestProject:
    """Saved when made. After changing `rows` or `config`, call `save`.

    Town 5 of three regions is the page `town/5` at `/region-2/town-5/`, under the page
    `region/Region%202`. Only its own page shows its `population`, and no page shows its `notes`.
    """

    __test__ = False
    program = (sys.executable, "-m", "seo_pipeline")

    def __init__(self, directory, towns=12, regions=3):
        self.directory = Path(directory)
        self.rows = [
            {
                "id": str(number),
                "name": f"Town {number}",
                "region": f"Region {(number - 1) % regions + 1}",
                "population": 1000 + number,
                "notes": "",
            }
            for number in range(1, towns + 1)
        ]
        self.config = {
            "name": "towns",
            "base_url": "https://towns.example",
            "title": "Town Guide",
            "page_types": {
                "region": {
                    "source": "towns.csv",
                    "group_by": "region",
                    "url": "/{{ row.region | slug }}/",
                    "title": "Towns in {{ row.region }}",
                    "description": "A guide to the towns of {{ row.region }}.",
                    "template": "templates/region.html",
                    "review": "none",
                },
                "town": {
                    "source": "towns.csv",
                    "key": "id",
                    "columns": {"population": "integer"},
                    "parent": {"type": "region", "column": "region"},
                    "url": "{{ parent.url }}{{ row.name | slug }}/",
                    "title": "{{ row.name }}",
                    "description": "Facts about {{ row.name }} in {{ row.region }}.",
                    "template": "templates/town.html",
                    "review": "none",
                },
            },
        }
        self._columns = ["id", "name", "region", "population", "notes"]
        self._started = []
        self.write("templates/region.html", REGION_TEMPLATE)
        self.write("templates/town.html", TOWN_TEMPLATE)
        self.save()

    @property
    def public(self):
        return self.directory / self.config.get("destination", {}).get("path", "public")

    @property
    def base_url(self):
        return self.config["base_url"].rstrip("/")

    def save(self):
        """Write `site.yaml` and `towns.csv`. With no rows, the table keeps its last header."""
        self.write("site.yaml", yaml.safe_dump(self.config, sort_keys=False, allow_unicode=True))
        columns = dict.fromkeys(column for row in self.rows for column in row)
        self._columns = list(columns) or self._columns
        with (self.directory / "towns.csv").open("w", encoding="utf-8", newline="") as table:
            writer = csv.DictWriter(table, self._columns)
            writer.writeheader()
            writer.writerows(self.rows)

    def write(self, name, text):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def cli(self, *args, env=None):
        """Run a command to its end. `env` adds to the environment."""
        return subprocess.run(
            self._command(args),
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )

    def start(self, *args, env=None):
        """Start a command in its own process group. Collect its output with `communicate`."""
        process = subprocess.Popen(
            self._command(args),
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            start_new_session=True,
        )
        self._started.append(process)
        return process

    def close(self):
        """Kill the commands that `start` began and that are still running."""
        for process in self._started:
            with process, suppress(ProcessLookupError):
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)

    def _command(self, args):
        options = [*map(str, args), "--project", str(self.directory)]
        return [*self.program, *options]
