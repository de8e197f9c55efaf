"""A table that keeps changing, in ways whose end result does not depend on timing.

Only a URL that was written keeps a redirect, so a page moves only from a URL that is confirmed.
A page that is taken down loses its redirects, so only one that never moved comes back. No name
passes to another page. A page is merged only into a hub, since hubs are never removed.
"""

import csv
import io
from collections import Counter, defaultdict
from itertools import count

from seo_pipeline_tests.support.projects import TestProject

LEASE = 2.0
CHANGES = ("edit", "A-B-A edit", "move", "A-B-A move", "hub move", "removal", "A-B-A removal")
CHANGES += ("merge",)

_TOWNS_PER_REGION = 101  # so that hubs gain and lose their second page
_TOWN = """\
<h1>{{ row.name }}</h1>
<p>Town {{ row.id }} is at edition {{ row.edition }}.</p>
<p>Take the road to <a href="{{ row.road }}">a nearby place</a>.</p>
{% for next in lists.next %}<p><a href="{{ next.url }}">The next town</a></p>{% endfor %}
"""


def make_project(directory):
    project = TestProject(directory, towns=1)
    region, town = project.config["page_types"].values()
    # Only hubs are translated, and a German one never moves, as its URL may not be confirmed.
    project.config["locales"], town["locales"] = ["de"], ["en"]
    region["url"] = "/{{ row.area if page.locale == 'en' else row.region }}/"
    town["title"] = "{{ row.name }}, edition {{ row.edition // 2 }}"
    town["columns"] = {"edition": "integer"}
    town["lists"] = {"next": {"type": "town", "nearest": "id", "limit": 1}}
    town["partition_by"] = "region"
    town["aliases"] = ["{% if row.id.endswith('0') %}/t/{{ row.id }}/{% endif %}"]
    town["redirect_to"] = "row.into"
    project.config["redirects"] = "redirects.csv"
    project.write("redirects.csv", "from,to\n/oldest/,/old/\n/old/,region/r0\n")
    project.config["publishing"] = {"change_guard": dict.fromkeys(["removed", "moved", "noindex"])}
    # A job that is alone in hand at `max_attempts` deaths is rightly blamed for them.
    project.config["queue"] = {
        "lease": f"{LEASE}s",
        "max_attempts": 100,
        "backoff": {"first": "50ms", "max": "200ms"},
    }
    project.write("templates/town.html", _TOWN)
    project.save()
    return project


def put_table(project, text):
    project.write("towns.new", text).replace(project.directory / "towns.csv")


def path_of(row):
    return f"/{row['area']}/{row['name']}/"


class Source:
    def __init__(self, project, towns, chance):
        self._project = project
        self._chance = chance
        self._numbers = count(towns + 1)
        self._areas = {f"r{n}": f"area-{n}" for n in range(-(-towns // _TOWNS_PER_REGION))}
        self._rows = {}
        self._moved = set()
        self._removed = {}
        self._merged = {}
        self._before_edit = {}
        self._before_move = {}
        self.versions = []
        self.editions = defaultdict(list)
        """By town, what each version asked for. None stands for no page."""
        self.made = Counter()
        regions = list(self._areas)
        self._next_hub = regions[0]
        """Its towns keep their URLs until all are confirmed, so that it can move."""
        for number in range(1, towns + 1):
            self._add(number, regions[(number - 1) // _TOWNS_PER_REGION])
        self._save()

    def change(self, live, in_flight):
        """`live` has the towns' confirmed paths. `in_flight` are those that workers hold."""
        rows = self._rows
        settled = {key for key, row in rows.items() if live.get(key) == path_of(row)}
        self._edit(in_flight)
        resting = {key for key, row in rows.items() if row["region"] == self._next_hub}
        if len(self.versions) % 4 == 3 and resting <= settled:
            self._move_hub(resting)
        else:
            self._move(settled - resting)
        self._merge({key for key in settled - resting if live[key] == path_of(rows[key])})
        self._remove_and_restore()
        for region in self._open_regions(2):
            self._add(next(self._numbers), region)
        self._save()

    def _some(self, keys, most):
        return self._chance.sample(sorted(keys), min(most, len(keys)))

    def _open_regions(self, most):
        return self._some(self._areas.keys() - {self._next_hub}, most)

    def _add(self, number, region):
        area, key = self._areas[region], str(number)
        road = path_of(self._rows[self._some(self._rows, 1)[0]]) if number % 20 == 0 else "/"
        row = {"id": key, "name": f"town-{key}", "region": region, "area": area}
        self._rows[key] = {**row, "edition": 0, "road": road}

    def _edit(self, in_flight):
        rows = self._rows
        undone = self._some(self._before_edit.keys() & rows.keys(), len(self._before_edit) // 2)
        for key in undone:
            rows[key]["edition"] = self._before_edit[key]
        edited = sorted({*self._some(rows, 32), *(rows.keys() & in_flight)} - set(undone))
        self._before_edit = {key: rows[key]["edition"] for key in edited}
        for key in edited:
            rows[key]["edition"] = len(self.versions)
        self.made.update({"edit": len(edited), "A-B-A edit": len(undone)})

    def _move(self, settled):
        back = self._some(self._before_move.keys() & settled, 3)
        onward = self._some(settled - set(back), 6)
        for key in back:
            self._rows[key].update(self._before_move.pop(key))
        for key in onward:
            row = self._rows[key]
            self._before_move[key] = {"name": row["name"], "region": row["region"]}
            row["name"] = f"town-{key}-{len(self.versions)}"
            row["region"] = self._chance.choice([row["region"], *self._open_regions(1)])
        for key in back + onward:
            self._rows[key]["area"] = self._areas[self._rows[key]["region"]]
        self._moved.update(onward)
        self.made.update({"move": len(onward), "A-B-A move": len(back)})

    def _move_hub(self, towns):
        area = self._areas[self._next_hub] = f"area-{self._next_hub}-{len(self.versions)}"
        for key in towns:
            self._rows[key]["area"] = area
        self._moved.update(towns)
        self._next_hub = self._open_regions(1)[0]
        self.made["hub move"] += 1

    def _merge(self, settled):
        for key in self._some(settled, 2):
            row = self._rows.pop(key)
            self._merged[key] = {**row, "into": f"region/{row['region']}"}
            self.made["merge"] += 1

    def _remove_and_restore(self):
        gone = self._some(self._rows, 6)
        returnable = [
            key
            for key, row in self._removed.items()
            if key not in self._moved
            and row["area"] == self._areas[row["region"]]
            and row["region"] != self._next_hub  # else its towns might never all be confirmed
        ]
        for key in returnable[-4:]:
            self._rows[key] = self._removed.pop(key)
            self.made["A-B-A removal"] += 1
        for key in gone:
            self._removed[key] = self._rows.pop(key)
        self.made["removal"] += len(gone)

    def _save(self):
        for key in (*self._removed, *self._merged):
            self.editions[key].append(None)
        for key, row in self._rows.items():
            self.editions[key].append(row["edition"])
        text = io.StringIO()
        writer = csv.DictWriter(text, ["id", "name", "region", "area", "edition", "road", "into"])
        writer.writeheader()
        writer.writerows([*self._rows.values(), *self._merged.values()])
        self.versions.append(text.getvalue())
        put_table(self._project, self.versions[-1])
