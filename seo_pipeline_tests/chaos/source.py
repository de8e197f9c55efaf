"""Tables that keep changing, in ways whose end result does not depend on timing.

Only a URL that was written keeps a redirect, so a page moves only from a URL that is confirmed in
both environments. A page that is taken down loses its redirects, so only one that never moved comes
back, at the URL that it had. No URL passes to another page. A page is merged only into a hub, since
hubs are never removed. A guide never returns to earlier content, whose approval may have lapsed.
A rule's `noindex` lasts until the content changes, so a note never changes.

It also works out what each version should make of each page and declared redirect.
"""

import csv
import io
from collections import Counter, defaultdict
from itertools import count

from seo_pipeline_tests.chaos.storm_site import PER_PAGE, TOP, UNFIT
from seo_pipeline_tests.support.warehouse import ago

CHANGES = (
    *("edit", "A-B-A edit", "move", "A-B-A move", "hub move", "removal", "A-B-A removal", "merge"),
    *("list change", "translation", "lost translation", "translation's move"),
    *("new redirect", "changed redirect", "dropped redirect", "unfit guide", "ignored note"),
)
DAYS = [ago(age) for age in (4, 3, 2)]

_REGIONS, _GUIDES, _OLD_URLS = 3, 4, 6
_TOWNS = _REGIONS * (PER_PAGE + 1)  # so that hubs gain and lose their second page
_TAGS = ["", "", "a", "a", "a", "a;b", "b", "b", "c", "d"]
_ROADS = ["/old-0/", "/old-1/"]
"""Pages link to these. A link to a URL that nothing declares any more would stay as written."""
_PREFIXES = {"en": "", "de": "/de"}
_NAMES = {"en": "name", "de": "name_de"}
_COLUMNS = ["id", "name", "name_de", "region", "area", "edition", "spot", "tags", "road", "into"]


class Source:
    def __init__(self, chance):
        self._chance = chance
        self._numbers = count(1)
        self._areas = {f"r{n}": f"area-{n}" for n in range(_REGIONS)}
        self._next_hub = "r0"
        """Its towns keep their URLs until all are confirmed, so that it can move."""
        self._rows, self._removed, self._merged = {}, {}, {}
        self._before_edit, self._before_move = {}, {}
        self._guides = {n: {"id": n, "edition": 0, "remark": "Fit."} for n in range(_GUIDES)}
        self._is_ignored = {0: False, 1: False}
        self._lines = {"/old-0/": "region/r0", "/old-1/": "/old-0/"}
        self._confirmed, self._moved, self._last_paths = set(), set(), {}
        self.versions = []
        """Each is the text of every table."""
        self.paths = {}
        """By name, the pages of the latest version."""
        self.owners = {}
        """By path, the page that has or had it."""
        self.history = defaultdict(list)
        """By page or old URL, what each version asked it to show. None stands for nothing."""
        self.clicks = {}
        """By the position that marks a version's figures, each path's clicks on each day."""
        self.made = Counter()
        for number in range(_TOWNS):
            self._add(f"r{number % _REGIONS}")
        self._save()

    def change(self, live, in_flight):
        """`live` has the (name, path) that are confirmed. `in_flight` are towns in hand."""
        self._confirmed = {name for name, path in self.paths.items() if (name, path) in live}
        self._edit(in_flight)
        self._change_lists()
        self._move_hub()
        self._move()
        self._translate()
        self._merge()
        self._remove_and_restore()
        for _ in range(max(1, _TOWNS - len(self._rows))):
            sizes = Counter(row["region"] for row in self._rows.values())
            self._add(min(self._open_regions(), key=sizes.__getitem__))
        self._change_redirects()
        for guide in self._some(self._guides, 2):
            self._edit_guide(guide, is_fit=self.made["unfit guide"] > len(self.versions) / 2)
        if len(self.versions) % 2:
            self._is_ignored[len(self._is_ignored) - 2] = True
            self._is_ignored[len(self._is_ignored)] = False
            self.made["ignored note"] += 1
        self._save()

    def settle(self):
        """Make a last version, which leaves nothing waiting for review."""
        for guide in self._guides:
            self._edit_guide(guide, is_fit=True)
        self._save()

    def _some(self, keys, most):
        return self._chance.sample(sorted(keys), min(most, len(keys)))

    def _open_regions(self):
        return sorted(self._areas.keys() - {self._next_hub})

    def _paths_of(self, row):
        ends = {code: row[column] for code, column in _NAMES.items() if row[column]}
        area = self._areas[row["region"]]
        return {f"town/{row['id']}@{c}": f"{_PREFIXES[c]}/{area}/{ends[c]}/" for c in ends}

    def _try(self, change, row, **cells):
        """Put in the changed row, unless timing could then decide which URLs redirect."""
        new = row | cells
        for name, path in self._paths_of(new).items():
            if self.paths.get(name) == path:
                continue
            if name in self.paths:
                is_safe = name in self._confirmed
            else:
                is_safe = self._last_paths.get(name, path) == path and name not in self._moved
            if not is_safe or self._next_hub in (row["region"], new["region"]):
                return False
        self._rows[row["id"]] = new
        self.made[change] += 1
        return True

    def _new_spot(self):
        """They are so far apart that no two distances tie."""
        return self._chance.randrange(10**12)

    def _add(self, region):
        number, choose = next(self._numbers), self._chance.choice
        roads = [*self._some(self.owners, 1), choose(_ROADS)]
        self._rows[str(number)] = {
            "id": str(number),
            "name": f"town-{number}",
            "name_de": choose(["", f"stadt-{number}"]),
            "region": region,
            "edition": 0,
            "spot": self._new_spot(),
            "tags": choose(_TAGS),
            "road": choose(roads) if number % 4 == 0 else "/",
        }

    def _edit(self, in_flight):
        rows = self._rows
        undone = self._some(self._before_edit.keys() & rows.keys(), len(self._before_edit) // 2)
        for key in undone:
            rows[key]["edition"] = self._before_edit[key]
        edited = sorted({*self._some(rows, 6), *(rows.keys() & in_flight)} - set(undone))
        self._before_edit = {key: rows[key]["edition"] for key in edited}
        for key in edited:
            rows[key]["edition"] = len(self.versions)
        self.made.update({"edit": len(edited), "A-B-A edit": len(undone)})

    def _change_lists(self):
        for key in self._some(self._rows, 2):
            tags = self._chance.choice(_TAGS)
            self._try("list change", self._rows[key], spot=self._new_spot(), tags=tags)

    def _move_hub(self):
        hub, towns = self._next_hub, self._rows.values()
        names = {name for row in towns if row["region"] == hub for name in self._paths_of(row)}
        names |= {f"region/{hub}@{code}" for code in _PREFIXES}
        if names <= self._confirmed and self.made["hub move"] * 4 < len(self.versions):
            self._areas[hub] = f"area-{hub}-{len(self.versions)}"
            self._next_hub = self._chance.choice(self._open_regions())
            self.made["hub move"] += 1

    def _move(self):
        rows, version = self._rows, len(self.versions)
        for key in self._some(self._before_move.keys() & rows.keys(), 4):
            row = rows[key]
            if self._is_spare(row) and self._try("A-B-A move", row, **self._before_move[key]):
                del self._before_move[key]
        for key in self._some([key for key in rows if rows[key]["region"] != self._next_hub], 3):
            row, region = rows[key], self._chance.choice(self._open_regions())
            if self._is_spare(row) and self._try(
                "move", row, name=f"town-{key}-{version}", region=region
            ):
                self._before_move[key] = {"name": row["name"], "region": row["region"]}

    def _translate(self):
        for key in self._some(self._rows, 5):
            row = self._rows[key]
            if not row["name_de"]:
                self._try("translation", row, name_de=f"stadt-{key}")
            elif self.made["translation's move"] < self.made["lost translation"]:
                self._try("translation's move", row, name_de=f"stadt-{key}-{len(self.versions)}")
            else:
                self._try("lost translation", row, name_de="")

    def _is_spare(self, row):
        """A hub must keep a town."""
        return sum(other["region"] == row["region"] for other in self._rows.values()) > TOP

    def _merge(self):
        for key in self._some(self._rows, 1):
            row = self._rows[key]
            ever = {f"town/{key}@{code}" for code in _PREFIXES} & self._last_paths.keys()
            is_settled = ever == self._paths_of(row).keys() and ever <= self._confirmed
            is_settled &= self._paths_of(row).items() <= self.paths.items()
            if is_settled and self._is_spare(row):
                into = f"region/{row['region']}"
                self._merged[key] = self._rows.pop(key) | {"into": into, "tags": ""}
                self.made["merge"] += 1

    def _remove_and_restore(self):
        gone = self._some(self._rows, 3)
        for key in list(self._removed)[-3:]:
            if self._try("A-B-A removal", self._removed[key]):
                del self._removed[key]
        for key in gone:
            if self._is_spare(self._rows[key]):
                self._removed[key] = self._rows.pop(key)
                self.made["removal"] += 1

    def _change_redirects(self):
        """A line leads to a page that is live, or to an earlier line, so it is never left out."""
        lines = self._lines
        pages = [*(f"town/{key}" for key in self._rows), *(f"region/{r}" for r in self._areas)]
        live = [page for page in pages if f"{page}@en" in self._confirmed]
        for number in {1, *self._some(range(2, _OLD_URLS), 3)} if live else ():
            old = f"/old-{number}/"
            may_go = old in lines and old not in _ROADS
            if may_go and self.made["dropped redirect"] < self.made["changed redirect"]:
                del lines[old]
                self.made["dropped redirect"] += 1
            else:
                self.made["changed redirect" if old in lines else "new redirect"] += 1
                earlier = [line for line in lines if line < old]
                lines[old] = self._chance.choice([*self._some(live, 2), *self._some(earlier, 1)])
        for old, to in lines.items():
            if to not in pages and to not in lines:
                lines[old] = "/old-0/"

    def _edit_guide(self, key, is_fit):
        self._guides[key] |= {"edition": len(self.versions), "remark": "Fit." if is_fit else UNFIT}
        self.made["unfit guide"] += not is_fit

    def _pages(self):
        """Yield each page's name and path, and what it should show."""
        tags = Counter(tag for row in self._rows.values() for tag in row["tags"].split(";") if tag)
        for code, prefix in _PREFIXES.items():
            towns = [row for row in self._rows.values() if row[_NAMES[code]]]
            for row in towns:
                others = sorted((abs(row["spot"] - to["spot"]), to["id"]) for to in towns)[1:2]
                name = f"town/{row['id']}@{code}"
                shown = " ".join([f"{row['edition']} near", *(key for _, key in others)])
                yield name, self._paths_of(row)[name], shown
            for region, area in self._areas.items():
                own = sorted((r for r in towns if r["region"] == region), key=lambda r: -r["spot"])
                shown = " ".join(["top", *(f"{row['id']}:{row['edition']}" for row in own[:TOP])])
                yield f"region/{region}@{code}", f"{prefix}/{area}/", shown
            for tag, rows in tags.items():
                yield f"tag/{tag}@{code}", f"{prefix}/tags/{tag}/", f"{rows} towns"
            for key, is_ignored in self._is_ignored.items():
                shown = "itself, noindex" if is_ignored and code == "en" else "itself"
                yield f"note/{key}@{code}", f"{prefix}/notes/{key}/", shown
        for key, row in self._guides.items():
            name = f"guide/{key}@en"
            shown = self.history[name][-1] if row["remark"] == UNFIT else str(row["edition"])
            yield name, f"/guides/{key}/", shown

    def _end_of(self, old):
        return self._end_of(self._lines[old]) if old in self._lines else f"{old}@en"

    def _figures(self):
        """Search knows some of the towns' URLs, past and present, and all the notes'."""
        towns = [path for path, name in self.owners.items() if name.startswith("town/")]
        clicks = {path: self._chance.randint(1, 9) for path in self._some(towns, 30)}
        clicks |= {f"/notes/{n}/": int(not ignored) for n, ignored in self._is_ignored.items()}
        self.clicks[position := len(self.versions) + 1] = clicks
        return [
            {"date": day, "url": path, "clicks": n, "impressions": 10, "position": position}
            for day in DAYS
            for path, n in clicks.items()
        ]

    def _save(self):
        pages = list(self._pages())
        self.paths = {name: path for name, path, _ in pages}
        self._moved |= {
            n for n, path in self.paths.items() if self._last_paths.get(n, path) != path
        }
        self._last_paths |= self.paths
        self.owners |= {path: name for name, path in self.paths.items()}
        shown = {name: own for name, _, own in pages} | {o: self._end_of(o) for o in self._lines}
        for name in self.history.keys() | shown.keys():
            self.history[name].append(shown.get(name))
        towns = [*self._rows.values(), *self._merged.values()]
        tables = {
            "towns.csv": _csv([r | {"area": self._areas[r["region"]]} for r in towns], _COLUMNS),
            "guides.csv": _csv(list(self._guides.values())),
            "notes.csv": _csv([{"id": key} for key in self._is_ignored]),
            "redirects.csv": _csv([{"from": old, "to": to} for old, to in self._lines.items()]),
            "figures.csv": _csv(self._figures()),
        }
        self.versions.append(tables)


def _csv(rows, columns=None):
    text = io.StringIO()
    writer = csv.DictWriter(text, columns or list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
