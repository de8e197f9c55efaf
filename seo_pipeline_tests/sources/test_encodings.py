"""A guessed code page, as the user of a command meets it."""

import json

import pytest

from seo_pipeline.config.project import load_project
from seo_pipeline.sources import Downloads
from seo_pipeline.stages.plan.inputs import open_tables, take_snapshot
from seo_pipeline_tests.support.commands import command

TABLE = "id;name\r\n1;Plzeň\r\n2;Třebíč\r\n".encode("cp1250")


@pytest.mark.parametrize(
    ("names", "encoding"), [("Málaga Córdoba León", "cp1252"), ("Омск Казань Пермь", "cp1251")]
)
def test_init_names_its_guess_and_the_key_that_overrides_it(tmp_path, names, encoding):
    rows = "".join(f"{number};{name}\n" for number, name in enumerate(names.split(), 1))
    (tmp_path / "t.csv").write_bytes(f"id;name\n{rows}".encode(encoding))
    result = command(None, "init", tmp_path / "site", "--from", tmp_path / "t.csv")
    (warning,) = result.err.splitlines()
    assert result.code == 0
    assert all(part in warning for part in ("t.csv", encoding, names.split()[0], "`encoding`"))

    (site,) = (project := load_project(tmp_path / "site")).sites.values()
    (table,) = open_tables(site, take_snapshot(project, site), Downloads()).values()
    assert [row.values["name"] for row in table.rows({})] == names.split()


def test_tables_and_templates_are_read_in_the_code_page_of_the_language(tmp_path):
    (tmp_path / "t.csv").write_bytes(TABLE)
    directory = tmp_path / "site"
    command(None, "init", directory, "--from", tmp_path / "t.csv")
    with (directory / "site.yaml").open("a") as file:
        file.write("language: cs\n")
    template = "<h1>Město {{ row.name }}</h1>"
    (directory / "templates/item.html").write_bytes(template.encode("cp1250"))
    project = load_project(directory)

    result = command(project, "plan", "--json")
    assert json.loads(result.out)
    of_template, of_table = result.err.splitlines()
    assert "item.html: read as cp1250, a guess that gives 'Město'" in of_template
    assert "t.csv: read as cp1250, a guess that gives 'Plzeň'" in of_table

    (site,) = project.sites.values()
    snapshot = take_snapshot(project, site)
    assert snapshot.files["templates/item.html"] == template
    rows = open_tables(site, snapshot, Downloads())["item"].rows({})
    assert [row.values["name"] for row in rows] == ["Plzeň", "Třebíč"]
