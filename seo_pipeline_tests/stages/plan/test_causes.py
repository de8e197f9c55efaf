"""What a page's history says has changed."""

import pytest

from seo_pipeline.ledger.history import events
from seo_pipeline_tests.support.steps import configure_towns, town


def cause(driver, name):
    driver.plan()
    page = driver.page(name)
    with driver.read() as tx:
        return events.of_page(tx, page.id)[-1].detail.get("cause")


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ({"population": ""}, "population: 1005 → (empty)"),
        (
            {"name": "A\nB", "notes": "x" * 99},
            f'name: "Town 5" → "A\\nB"; notes: (empty) → "{"x" * 39}…',
        ),
        ({"region": "Region 1"}, 'region: "Region 2" → "Region 1"; its parent region/Region 1'),
        ({"population": "many"}, "unusable: population"),
    ],
)
def test_cells_are_named_with_their_values(driver, project, cells, said):
    assert cause(driver, "town/5") is None
    town(project, 5).update(cells)
    project.save()
    assert cause(driver, "town/5") == said


def test_a_group_names_its_changed_cell_or_its_size(driver, project):
    project.write(
        "templates/region.html", "<h1>{{ rows | sum(attribute='notes', start=0) if false }}</h1>"
    )
    driver.plan()
    town(project, 5)["population"] = 1
    project.save()
    assert cause(driver, "region/Region 2") == 'population: "1005" → "1"'
    project.rows.pop()
    project.save()
    assert cause(driver, "region/Region 3") == "rows: 4 → 3"
    assert cause(driver, "town/12") == "no row makes it"


def test_templates_sections_and_settings_are_named(driver, project, with_sections):
    project.write("templates/town.html", "<h1>{{ site.vars.a }}</h1>{% include 'part.html' %}")
    project.write("part.html", "one")
    project.config["vars"] = {"a": 1}
    with_sections(project)
    driver.plan()
    project.write("part.html", "two")
    project.write("intro.txt", "Praise {{ row.region }}.")
    assert cause(driver, "town/5") == "template part.html"
    assert cause(driver, "region/Region 1") == "section intro (intro.txt)"
    configure_towns(project, title="{{ row.name }}!")
    assert cause(driver, "town/5") == "setting title"
    project.config["vars"] = {"a": 2}
    project.save()
    assert cause(driver, "town/5") == "site settings"


def test_a_long_cell_is_shown_around_its_change(driver, project):
    town(project, 5)["notes"] = f"{'a' * 50} old {'z' * 50}"
    project.save()
    driver.plan()
    town(project, 5)["notes"] = f"{'a' * 50} new {'z' * 50}"
    project.save()
    before, after = (f"…{'a' * 11} {word} {'z' * 24}…" for word in ("old", "new"))
    assert cause(driver, "town/5") == f"notes: {before} → {after}"
