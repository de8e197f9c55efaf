"""A plan that reads only the changed rows is the very plan that reading every row gives."""

import json
import random
from dataclasses import asdict

import pytest

from seo_pipeline.ledger.catalog import pages
from seo_pipeline.sources import Downloads
from seo_pipeline.sources.delimited import table as delimited
from seo_pipeline.stages.plan import diff
from seo_pipeline.stages.plan.guard import reasons_to_hold
from seo_pipeline.stages.plan.incremental import excerpt, row_index, shortcut
from seo_pipeline.stages.plan.reading import groups
from seo_pipeline.stages.plan.tally import tally
from seo_pipeline.stages.plan.writing import writer
from seo_pipeline_tests.support.outcomes import on_sqlite, town

CELLS = {
    "id": [*map(str, range(1, 50)), ""],
    "name": ["Ash", "Elm", "Oak", "Élm", "Two\nlines", 'A "B"', ""],
    "region": [*["Region 1", "Region 2"] * 3, "Region 3", "region 1", ""],
    "population": [7, 80, 900, 5000, 60000, "", "many"],
    "area": ["1.5", "2.25", "3", "4", "5", "1.234", "1,234", "1,5", ""],
    "founded": [*["2001-02-03"] * 4, "01/02/2003", "13/02/2003", "02/13/2003", ""],
    "twin": ["", "", "", "1", "2", "3", "45"],
    "tags": ["", "old", "old, port", "spa"],
    "notes": ["", "a", "b", "c", "village"],
}
_SOUND = {"area": "2.5", "founded": "2001-02-03", "twin": "", "tags": "old"}
_COMPARE = shortcut.compare


def outcome(ledger, site, found):
    """All that the guard and the writer take from a diff."""
    found.summary = type(found.summary)(**asdict(found.summary))
    tally(ledger, site, found)
    with ledger.read(site.config.name) as tx:
        held = reasons_to_hold(tx, found)
    writing = writer._Writer(found, None)
    changed = [
        [page.name, page.id, page.input_hash, page.path, page.wanted_path, page.row_number]
        + [
            page.errors,
            page.blocked,
            found.facts.name(page, "title"),
            page.id in found.known.published,
        ]
        + [other and other.name for other in (page.parent, *page.refs)]
        + [writing._partitions[page], page.errors or found.facts.payload_of(page)]
        for page in found.changed
    ]
    priorities = {page.name: priority for page, priority in writing._inherited.items()}
    others = found.removed, found.rechecked, found.rehashed, found.former_names
    return changed, priorities, others, found.summary, found.fingerprint, held


@pytest.fixture
def shortened(monkeypatch):
    """Checks each plan against the full one, and lists whether it was made from an excerpt."""
    compare, taken = shortcut.compare, []

    def checked(ledger, site, snapshot, downloads, index):
        found, indexer = compare(ledger, site, snapshot, downloads, index)
        taken.append(found.known.whole is not found.known)
        if taken[-1]:
            summary, full = found.summary, diff.compare(ledger, site, snapshot, Downloads())
            assert outcome(ledger, site, found) == outcome(ledger, site, full)
            found.summary = summary
        return found, indexer

    monkeypatch.setattr(shortcut, "compare", checked)
    return taken


def tangle(project, chance, source):
    """Give the site counted and listed groups, refs, conventions, and two types of one key."""
    types = project.config["page_types"]
    region, own = types["region"], types["town"]
    own["columns"] |= {"area": "number", "founded": "date", "tags": "list"}
    own |= {"where": "row.notes != 'village'", "priority": "row.population", "require": "name"}
    own["refs"] = {"twin": {"type": "town", "column": "twin", "wait": chance.random() < 0.3}}
    own["partition_by"] = chance.choice([None, "notes"])
    region |= {"order_by": "-population", "columns": {"population": "integer"}}
    region["title"] = chance.choice(["{{ row.region }}", "{{ row.region }} and {{ row.name }}"])
    types["tag"] = region | {"group_by": "tags", "columns": {"tags": "list"}, "order_by": []}
    types["tag"] |= {"url": "/{{ row.tags }}/", "template": "templates/tag.html"}
    types["village"] = own | {"where": "row.notes == 'village'"}
    for name in types:
        types[name]["source"] = source
    project.config |= {"destination": {"kind": "directory", "path": "public", "host": "cloudflare"}}
    project.write("templates/tag.html", "{{ rows | map(attribute='name') | join }}")
    project.write("templates/town.html", "{{ parent.title }} {{ refs.twin and refs.twin.title }}")
    project.rows = [
        town(n, region=f"Region {n % 2 + 1}", **_SOUND) | {"twin": "2" * (n % 5 == 0)}
        for n in range(1, 21)
    ]


def edit(rows, chance):
    at, column = chance.randrange(len(rows)), chance.choice(list(CELLS))
    match chance.choices(["cell", "mend", "add", "remove", "move", "copy"], [16, 8, 5, 4, 1, 1])[0]:
        case "cell":
            rows[at][column] = chance.choice(CELLS[column])
        case "mend":
            for row in rows:
                row |= {"population": 7} if row["population"] == "many" else {}
                row |= {"id": str(chance.randrange(100, 999))} if not row["id"] else {}
            rows[at] |= _SOUND
        case "add":
            cells = {name: chance.choice(CELLS[name]) for name in ("id", "name", "region", column)}
            rows.insert(at, town(0, **_SOUND) | cells)
        case "remove":
            del rows[at]
        case "move":
            rows.append(rows.pop(at))
        case "copy":
            rows.append(dict(rows[at]))


@pytest.mark.slow
@on_sqlite
@pytest.mark.parametrize(("seed", "source"), [(1, "towns.csv"), (2, "towns.json")])
def test_random_edits_give_the_full_plan(project, driver, shortened, monkeypatch, seed, source):
    for module in (groups, excerpt):
        monkeypatch.setattr(module, "KEPT_OF_COUNTED_GROUP", 6)
    tangle(project, chance := random.Random(seed), source)
    for step in range(24):
        project.save()
        project.write("towns.json", json.dumps(project.rows))
        if driver.plan().held and chance.random() < 0.5:
            driver.plan("ada")
        if step == 0:
            driver.work()
        for _ in range(chance.choice([1, 1, 2, 3])):
            edit(project.rows, chance)
    assert sum(shortened) >= 8


def plan_with(project, driver, **cells):
    project.rows[4] |= cells
    project.save()
    return driver.plan().summary


def test_one_changed_row_parses_and_loads_no_others(project, driver, shortened, monkeypatch):
    project.rows = [town(number) for number in range(300)]
    plan_with(project, driver)
    assert plan_with(project, driver, population=1).changed == 1
    assert shortened == [False, True]

    monkeypatch.setattr(shortcut, "compare", _COMPARE)
    monkeypatch.setattr(pages, "every", None)
    parsed, admit = set(), delimited.DelimitedTable._admit
    monkeypatch.setattr(delimited.DelimitedTable, "parse", None)
    monkeypatch.setattr(
        delimited.DelimitedTable,
        "_admit",
        lambda table, record: parsed.add(record.cells[0]) or admit(table, record),
    )
    assert plan_with(project, driver, population=2).changed == 1
    assert parsed == {"4", "0", "299"}  # the row, its hub's first row, and another of its children


@on_sqlite
def test_a_footer_and_currencies_give_the_full_plan(project, driver, shortened):
    for page_type in project.config["page_types"].values():
        page_type["source"] = {"path": "towns.csv", "stop_at": "total", "empty": "n/a"}
    project.rows = [town(number) for number in range(8)] + [town(8) | {"id": "Total"}]
    project.rows[2]["population"] = "$5"
    plan_with(project, driver)
    for cell in ("$7", "n/a", "€7"):
        plan_with(project, driver, population=cell)
    assert shortened == [False, True, True, False]


@on_sqlite
def test_many_changed_rows_are_all_read(project, driver, shortened, monkeypatch):
    for module in (delimited, excerpt):
        monkeypatch.setattr(module, "_FEW_ROWS", 0)
    plan_with(project, driver)
    for row in project.rows:
        row["notes"] = "new"
    assert (plan_with(project, driver).changed, shortened) == (15, [False, False])


@on_sqlite
def test_a_removed_page_is_no_witness_for_its_siblings(project, driver, shortened):
    project.write("templates/town.html", "{{ parent.row.notes }}")
    project.rows = [town(number) for number in range(5)]
    plan_with(project, driver)
    project.rows.pop()
    project.save()
    driver.plan()
    project.rows[0]["notes"] = project.rows[3]["notes"] = "new"
    project.save()
    summary = driver.plan().summary
    assert (summary.changed, shortened) == (5, [False, True, False])


@on_sqlite
def test_an_index_that_is_lost_torn_or_old_is_not_used(project, driver, shortened):
    file = row_index.file_of(driver.worker().project, "towns")
    plan_with(project, driver)
    old, first = file.read_bytes(), project.rows[4]["population"]
    plan_with(project, driver, population=1)
    file.write_bytes(old)
    assert plan_with(project, driver, population=first).changed == 2  # with its hub
    file.write_bytes(file.read_bytes()[:-9])
    assert plan_with(project, driver, population=2).changed == 2
    file.unlink()
    file.mkdir()  # so that it can be neither read nor written
    assert plan_with(project, driver, population=3).changed == 2
    assert shortened == [False, True, False, False, False]
