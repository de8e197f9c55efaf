"""`init`."""

from seo_pipeline_tests.support.commands import command


def test_init_writes_a_project_that_plans_and_overwrites_nothing(tmp_path):
    folder = tmp_path / "my site"
    assert command(None, "init", folder).code == 0
    site = command(None, "plan", "--json", "--project", folder).site
    assert (site["added"], site["failed"], site["problems"]) == (3450, 0, [])
    (folder / "site.yaml").write_text("mine")
    again = command(None, "init", folder)
    assert again.code == 2
    assert "already has site.yaml" in again.err
    assert (folder / "site.yaml").read_text() == "mine"
