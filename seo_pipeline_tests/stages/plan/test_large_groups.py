"""A large group's page depends on its members only as far as its templates read them."""

from seo_pipeline_tests.support.outcomes import html, on_sqlite, publish, town

MEMBERS = 130


@on_sqlite
def test_a_group_that_is_only_counted_changes_with_its_size_and_first_row(project, driver):
    project.config["page_types"]["region"]["order_by"] = "name"
    project.write("templates/region.html", "<h1>{{ row.name }} of {{ rows | length }}</h1>")
    project.rows = [town(number) for number in reversed(range(100, 100 + MEMBERS))]
    publish(project, driver)
    assert f"Town 100 of {MEMBERS}" in html(project, "/region-1/")
    project.rows[5]["population"] = 1
    assert publish(project, driver).summary.changed == 1
    project.rows.insert(70, town(1, "Abbey"))
    publish(project, driver)
    assert f"Abbey of {MEMBERS + 1}" in html(project, "/region-1/")


@on_sqlite
def test_a_group_that_is_read_keeps_every_row(project, driver):
    total = "{{ rows | length }}: {{ rows | map(attribute='population') | map('int') | sum }}"
    project.write("templates/region.html", f"<h1>{total}</h1>")
    project.rows = [town(number) for number in range(MEMBERS)]
    publish(project, driver)
    assert f"{MEMBERS}: {MEMBERS * 1000}" in html(project, "/region-1/")
