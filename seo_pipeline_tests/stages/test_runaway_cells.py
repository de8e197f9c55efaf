"""A cell that sends a template past a limit fails its own page, at whichever stage."""

from seo_pipeline_tests.support.outcomes import on_sqlite
from seo_pipeline_tests.support.projects import TOWN_TEMPLATE
from seo_pipeline_tests.support.steps import configure_towns, published_towns, set_column, why


@on_sqlite
def test_the_other_pages_go_out(project, driver):
    for number, column in enumerate(("in_where", "in_template", "in_layout"), 1):
        set_column(project, column, {number: "999999999"}, default="1")
    project.write("templates/town.html", TOWN_TEMPLATE + "{{ 10 ** (row.in_template | int) > 5 }}")
    project.write("layout.html", "{{ content }}{{ '' | center(page.row.in_layout | int) }}")
    project.config["layout"] = "layout.html"
    configure_towns(project, where="'a' * (row.in_where | int)")
    driver.run()
    assert published_towns(driver) == set(range(4, len(project.rows) + 1))
    limits = ["10,000,000 characters", "10,000 digits", "10,000,000 characters"]
    for number, limit in enumerate(limits, 1):
        assert f"over the limit of {limit}" in why(driver, f"town/{number}")
