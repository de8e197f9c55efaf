"""The services and the project that other tests rely on do what they say."""

import csv
import os
from contextlib import closing

import psycopg2
import pytest
import yaml

from seo_pipeline_tests.support.services import require


@pytest.mark.parametrize(
    ("ci", "outcome"), [("", pytest.skip.Exception), ("true", pytest.fail.Exception)]
)
def test_a_missing_service_skips_except_in_ci(monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match="no such") as raised:
        require(False, "no such service")
    assert raised.type is outcome


def test_commands_see_the_database_under_test(database_url):
    assert os.environ.get("SEO_PIPELINE_DATABASE_URL") == database_url


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_a_restart_drops_connections_and_keeps_commits(postgres, mode):
    url = postgres.create_database()
    with closing(psycopg2.connect(url)) as connection:
        connection.cursor().execute("CREATE TABLE kept AS SELECT 7 AS number")
        connection.commit()
        postgres.restart(mode)
        with pytest.raises(psycopg2.OperationalError):
            connection.cursor().execute("SELECT 1")
    with closing(psycopg2.connect(url)) as connection, connection.cursor() as cursor:
        cursor.execute("SELECT number FROM kept")
        assert cursor.fetchall() == [(7,)]


def test_the_browser_lays_out_a_page(browser):
    page = browser.new_page()
    page.set_content('<h1 style="width: 120px">Hello</h1>')
    assert page.locator("h1").bounding_box()["width"] == 120


def test_a_project_saves_its_changes(project):
    project.rows[0]["motto"] = 'Größe, "über" alles'
    project.config["language"] = "de"
    project.save()
    table = project.directory / "towns.csv"
    rows = list(csv.DictReader(table.read_text(encoding="utf-8").splitlines()))
    assert [row["motto"] for row in rows] == ['Größe, "über" alles'] + [""] * 11
    assert yaml.safe_load((project.directory / "site.yaml").read_text()) == project.config

    project.rows.clear()
    project.save()
    assert table.read_text() == "id,name,region,population,notes,motto\n"
