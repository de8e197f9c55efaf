"""Which pages a table makes, and what a bad row costs."""

import pytest

from seo_pipeline_tests.support.first_run import start_published
from seo_pipeline_tests.support.outcomes import html, listed, on_sqlite, publish, town, writes


@on_sqlite
def test_the_key_is_the_identity_and_the_name_is_not(project, driver):
    project.config["page_types"]["town"]["url"] = "/towns/{{ row.id }}/"
    project.rows = [town(1, "Riverside"), town(2, "Riverside")]
    publish(project, driver)
    page_id = driver.page("town/2").id
    project.rows[1]["name"] = "Lakeside"
    summary = publish(project, driver).summary
    assert (summary.added, summary.removed) == (0, 0)
    assert driver.page("town/2").id == page_id
    assert "<h1>Lakeside</h1>" in html(project, "/towns/2/")
    assert "<h1>Riverside</h1>" in html(project, "/towns/1/")


@on_sqlite
def test_composite_keys_that_join_alike_are_two_pages(project, driver):
    project.config["page_types"]["town"]["key"] = ["id", "notes"]
    project.rows = [town("a/b", "One", notes="c"), town("a", "Two", notes="b/c")]
    publish(project, driver)
    assert driver.page("town/a%2Fb/c").path == "/region-1/one/"
    assert driver.page("town/a/b%2Fc").path == "/region-1/two/"


@on_sqlite
def test_where_takes_a_page_down_and_lets_it_return(project, driver):
    project.config["page_types"]["town"]["where"] = "row.notes != 'closed'"
    publish(project, driver)
    project.rows[0]["notes"] = "closed"
    assert publish(project, driver).summary.removed == 1
    assert not (project.public / "region-1/town-1").exists()
    project.rows[0]["notes"] = ""
    assert publish(project, driver).summary.added == 1
    assert "/region-1/town-1/" in listed(project)


def test_an_empty_required_cell_waits_and_unpublishes_nothing(project, driver):
    project.config["page_types"]["town"]["require"] = ["population"]
    project.rows[0]["population"] = ""
    publish(project, driver)
    assert driver.job("town/1").status == "pending"
    assert "/region-1/town-1/" not in listed(project)
    project.rows[0]["population"], project.rows[1]["population"] = 0, ""
    publish(project, driver)
    assert "home to 0 people" in html(project, "/region-1/town-1/")
    assert driver.job("town/2").status == "pending"
    assert "home to 1002 people" in html(project, "/region-2/town-2/")


@pytest.mark.parametrize(("order_by", "expected"), [(None, "b;a;c;"), ("population", "a;b;c;")])
@on_sqlite
def test_a_group_is_never_in_the_files_order(project, driver, order_by, expected):
    region = project.config["page_types"]["region"]
    region |= {"columns": {"population": "integer"}} | ({"order_by": order_by} if order_by else {})
    project.write(
        "templates/region.html", "<h1>R</h1><p>{% for one in rows %}{{ one.name }};{% endfor %}</p>"
    )
    project.rows = [
        town(3, "c", population=""),
        town(1, "b", population=10),
        town(2, "a", population=9),
    ]
    publish(project, driver)
    assert expected in html(project, "/region-1/")
    project.rows.reverse()
    assert publish(project, driver).summary.changed == 0


def test_a_tree_waits_only_where_a_parent_is_missing_or_in_a_cycle(project, driver):
    del project.config["page_types"]["region"]
    project.config["page_types"]["town"] |= {
        "parent": {"type": "town", "column": "notes"},
        "url": "{{ parent.url if parent else '/' }}{{ row.id }}/",
    }
    parents = {"a": "b", "b": "c", "c": "", "orphan": "nobody", "x": "y", "y": "x"}
    project.rows = [town(key, notes=parent) for key, parent in parents.items()]
    publish(project, driver)
    assert set(listed(project)) == {"/", "/c/", "/c/b/", "/c/b/a/"}
    assert b"no row makes town/nobody" in driver.job("town/orphan").errors
    assert b"cycle" in driver.job("town/x").errors
    project.rows[-1]["notes"] = "orphan"
    project.rows.append(town("nobody"))
    publish(project, driver)
    assert "/nobody/orphan/y/x/" in listed(project)


@pytest.mark.parametrize(
    "spoiled",
    [
        pytest.param("5,Town 5,Region 2,1005,\n5,Twin,Region 2,7,", id="duplicate key"),
        pytest.param(",Town 5,Region 2,1005,", id="empty key"),
        pytest.param("5,Town, 5,Region 2,1005,", id="extra cell"),
        pytest.param("x,5,Town 5,Region 2,1005,", id="slipped key"),
        pytest.param("Town 5,Region 2,1005", id="lost key"),
        pytest.param("5,Town 5", id="cut short"),
        pytest.param("5,Town 5,Region 2,many,", id="wrong type"),
        pytest.param("5,Town 5,,1005,", id="empty parent"),
    ],
)
@on_sqlite
def test_a_bad_row_is_reported_and_unpublishes_nothing(project, driver, spoiled):
    project.rows[4]["region"] = "Region 2"
    start_published(project, driver)
    before = set(listed(project))
    table = project.directory / "towns.csv"
    text = table.read_text().replace("5,Town 5,Region 2,1005,", spoiled)
    table.write_text(text.replace("1006", "66"))
    summary = driver.run().summary
    assert summary.failed or summary.problems
    assert set(listed(project)) == before
    assert "home to 1005 people" in html(project, "/region-2/town-5/")
    assert "home to 66 people" in html(project, "/region-3/town-6/")
    assert publish(project, driver).summary.problems == []
    assert set(driver.statuses()) == {"succeeded"}
    assert set(listed(project)) == before


@on_sqlite
def test_an_unrelated_bad_row_does_not_stop_a_removal(project, driver):
    project.rows.append(town("", "Total", population=12078))
    publish(project, driver)
    del project.rows[0]
    assert publish(project, driver).summary.removed == 1


@on_sqlite
def test_a_parent_with_a_bad_row_keeps_its_children(project, driver):
    project.write("regions.csv", "region\nRegion 1\nRegion 2\nRegion 3\n")
    project.write("templates/region.html", "<h1>{{ row.region }}</h1>")
    region = project.config["page_types"]["region"]
    region |= {"source": "regions.csv", "key": region.pop("group_by")}
    publish(project, driver)
    before = writes(project)
    for table in ("Region 1\nRegion 1\nRegion 2\nRegion 3\n", "Region 2\nRegion 3\n"):
        project.write("regions.csv", f"region\n{table}")
        publish(project, driver)
        assert writes(project) == before
