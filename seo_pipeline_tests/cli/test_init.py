"""`init`."""

import pytest

from seo_pipeline_tests.support.commands import command


@pytest.mark.slow
def test_init_writes_a_project_that_plans_and_overwrites_nothing(tmp_path):
    folder = tmp_path / "my site"
    assert command(None, "init", folder).code == 0
    site = command(None, "plan", "--json", "--project", folder).site
    assert (site["added"], site["failed"], site["problems"]) == (3452, 0, [])
    (folder / "site.yaml").write_text("mine")
    again = command(None, "init", folder)
    assert again.code == 2
    assert "already has site.yaml" in again.err
    assert (folder / "site.yaml").read_text() == "mine"


def test_init_from_a_table_says_what_it_chose_and_writes_nothing_for_a_bad_one(tmp_path):
    table, folder = tmp_path / "shops.csv", tmp_path / "site"
    table.write_text('id,name\n1,"Mo')
    assert command(None, "init", folder, "--from", table).code == 2
    assert not folder.exists()
    table.write_text("id,name\n1,Mo\n")
    made = command(None, "init", folder, "--from", table)
    assert (made.code, "identified by 'id' and named by 'name'" in made.out) == (0, True)
    assert command(None, "init", folder, "--from", table).code == 2


def test_init_warns_of_a_weak_key_and_takes_what_its_messages_ask_for(tmp_path):
    table = tmp_path / "towns.csv"
    table.write_bytes("town;opened\nPlzeň;01/02/2024\n".encode("cp1250"))
    refused = command(None, "init", tmp_path / "a", "--from", table, "--encoding", "utf-8")
    assert (refused.code, "with init, that is --encoding" in refused.err) == (2, True)
    options = "--encoding", "cp1250", "--source", "day_first=true", "--language", "cs"
    made = command(None, "init", tmp_path / "a", "--from", table, *options)
    assert (made.code, "An edit to a row's 'town' makes it another page" in made.err) == (0, True)
    page = command(None, "render", "item/Plzeň", "--project", tmp_path / "a")
    assert ("<h1>Plzeň</h1>" in page.out, "1. února 2024" in page.out) == (True, True)
    assert command(None, "init", tmp_path / "b", "--key", "id").code == 2
