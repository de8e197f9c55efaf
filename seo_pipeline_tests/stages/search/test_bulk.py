"""`search sync` with `search.source`."""

import csv
import json
import os
from datetime import date

import pyarrow
import pyarrow.parquet
import pytest
import sqlalchemy as sa

from seo_pipeline.domain.search import Origin, Query
from seo_pipeline.ledger.db import schema
from seo_pipeline.ledger.history import retention
from seo_pipeline.ledger.signals import traffic
from seo_pipeline.ledger.signals.state import Windows
from seo_pipeline.sources import streams
from seo_pipeline.stages.search import sync as syncing
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.figures import figures_of
from seo_pipeline_tests.support.table_server import TableServer
from seo_pipeline_tests.support.warehouse import COLUMNS, OTHER, TOWN, ago, export, stored

ROWS = [(ago(3), TOWN, 1, 10, 2.5), (ago(3), OTHER, 0, 4, 9.0), (ago(2), TOWN, 2, 1200, 3.0)]


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr(streams, "_ROWS_AT_ONCE", 2)


def sync(project, code=0):
    done = command(project, "search", "sync", "--json")
    assert done.code == code, done
    return done.site["sources"]["source"]


def versions(driver):
    with driver.read() as tx:
        return Windows.load(tx).version, {day: own.at for day, own in traffic.days(tx).items()}


def test_bigquerys_own_rows_are_added_up_in_any_order(project, driver):
    driver.plan()
    columns = "DATA_DATE, Url, query, search_type, clicks, impressions, sum_position, country"
    rows = [
        (ago(2), TOWN, "town one", "WEB", 1, 10, 0, "gbr"),
        (ago(40), TOWN, "long ago", "WEB", 5, 10, 10, "gbr"),
        (ago(2), None, None, "DISCOVER", 7, 70, 0, "gbr"),
        (ago(2), f"{TOWN}?a=1", None, "WEB", 2, 20, 80, "gbr"),
        (ago(2), TOWN, "picture", "IMAGE", 9, 90, 0, "gbr"),
        (ago(2), TOWN, "town\none", "web", "1", 10, 40, "deu"),
    ]
    export(project, rows, columns)
    assert sync(project)["counts"] == {"rows": 4, "days": 2}
    assert stored(driver) == [(ago(40), TOWN, 5, 10, 2.0), (ago(2), TOWN, 4, 40, 4.0)]
    town = figures_of(driver, "town/1")
    assert (town.clicks, town.clicks_before, town.position) == (4, 5, 4.0)
    assert town.queries == [Query("town one", 2, 20, 3.0)]
    assert figures_of(driver, "town/2").clicks == 0

    before = versions(driver)
    export(project, rows[::-1], columns)
    assert sync(project)["counts"] == {"rows": 4, "unchanged_days": 2}
    assert versions(driver) == before


def test_only_a_day_that_differs_is_replaced(project, driver):
    driver.plan()
    old = (ago(900), TOWN, 1, 1, 1)
    export(project, [old, *ROWS])
    assert sync(project)["counts"] == {"rows": 4, "days": 2}
    export(project, [old, (ago(3), OTHER, 5, 6, 7.0), ROWS[2]])
    assert sync(project)["counts"] == {"rows": 3, "days": 1, "unchanged_days": 1}
    assert stored(driver) == [(ago(3), OTHER, 5, 6, 7.0), ROWS[2]]

    with syncing.recording(driver.worker()) as recorder:
        recorder.day(date.fromisoformat(ago(2)), [], Origin.CONSOLE, is_whole=True, is_final=True)
    export(project, ROWS[2:])  # the query's window has moved on
    assert sync(project)["counts"] == {"rows": 1, "days": 1}
    assert stored(driver) == [(ago(3), OTHER, 5, 6, 7.0), ROWS[2]]


@pytest.mark.parametrize("folder", ["", "/guide"])
def test_a_path_is_one_on_the_sites_host(project, driver, folder):
    project.config["base_url"] = f"https://towns.example{folder}"
    export(project, [(ago(2), f"{folder}/region-1/town-1/?a=1", 3, 9, 1)])
    driver.plan()
    sync(project)
    assert figures_of(driver, "town/1").clicks == 3


def test_loading_an_old_export_keeps_the_latest_queries(project, driver):
    driver.plan()
    for age, query in ((2, "now"), (100, "then")):
        export(project, [(ago(age), TOWN, 1, 2, 3, query)], f"{COLUMNS}, query")
        sync(project)
    assert figures_of(driver, "town/1").queries == [Query("now", 1, 2, 3)]


@pytest.mark.slow
def test_a_url_gives_the_same_and_its_address_is_not_shown(project, driver, monkeypatch):
    project.config["search"] = {"source": {"url_env": "EXPORT_URL"}}
    project.save()
    driver.plan()
    lines = [COLUMNS, *(",".join(map(str, row)) for row in ROWS)]
    for last, code in (("", 0), (f"{ago(2)},{TOWN},ADDRESS,1,1", 2)):
        with TableServer(b"") as server:
            monkeypatch.setenv("EXPORT_URL", url := f"{server.origin}/hunter2hunter2.csv")
            server.body = "\n".join([*lines, last.replace("ADDRESS", url)]).encode()
            assert "hunter2" not in str(sync(project, code))
        assert stored(driver) == sorted(ROWS)


def test_a_bad_row_is_placed_and_its_day_is_never_taken_for_zero(project, driver):
    driver.plan()
    export(project, ROWS)
    sync(project)
    for row, cause in {
        (ago(3), OTHER, None, 4, 9): "clicks is empty",
        (ago(3), OTHER, 0, "many", 9): "impressions: 'many' is not an integer",
        (ago(3), OTHER, -1, 4, 9): "clicks: -1 is not between 0 and",
        (ago(3), OTHER, 0, 4, 0.5): "position: 0.5 is not between 1 and",
        (ago(3), OTHER, 0, 4, None): "position is empty",
        (ago(3), OTHER, 0, 4, float("inf")): "position: 'inf' is not a number",
        (ago(3), " ", 0, 4, 9): "url is empty",
        (ago(3), "town 2", 0, 4, 9): "url must start with https://",
        ("soon", OTHER, 0, 4, 9): "date: 'soon' is not a date",
        (None, OTHER, 0, 4, 9): "date is empty",
        (ago(-900), OTHER, 0, 4, 9): f"date: {ago(-900)} is in the future",
    }.items():
        export(project, [ROWS[0], ROWS[2], row])
        assert f"query of export: row 3: {cause}" in sync(project, 2)["error"]
        assert stored(driver) == sorted(ROWS)

    new = (ago(1), TOWN, 0, 0, None)
    export(project, [*ROWS, (ago(4), TOWN, 1, 1, 1), (ago(4), OTHER, None, 1, 1), new])
    assert sync(project, 2)["error"].endswith(f"their days were not stored: {ago(4)}")
    assert stored(driver) == [*sorted(ROWS), (ago(1), TOWN, 0, 0, 0)]
    assert figures_of(driver, "town/3").impressions is None

    export(project, [], "date, url, clicks, impressions, rank")
    assert "there is no column 'position' or 'sum_position'" in sync(project, 2)["error"]


@pytest.mark.parametrize("name", ["export.csv", "export.jsonl", "export.parquet"])
def test_a_file_gives_the_same(project, driver, name):
    project.config["search"] = {"source": name}
    project.save()
    driver.plan()
    file, header = project.directory / name, COLUMNS.title().split(", ")
    records = [dict(zip(header, row, strict=True)) for row in ROWS]
    if name.endswith("csv"):
        with file.open("w", encoding="utf-8-sig", newline="") as table:
            rows = [[*row[:3], f"{row[3]:,}", row[4]] for row in ROWS]
            csv.writer(table).writerows([header, *rows])
    elif name.endswith("jsonl"):
        file.write_text("\n".join(map(json.dumps, records)))
    else:
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), file)
    sync(project)
    assert stored(driver) == sorted(ROWS)


@pytest.mark.slow
def test_postgresqls_own_types_are_read_and_its_password_is_kept_nowhere(project, driver, postgres):
    query = f"""SELECT '{ago(2)}'::date AS date, '{TOWN}' AS url, sum(1::bigint) AS clicks,
        count(*) AS impressions, 2.5 AS position FROM generate_series(1, 3) n GROUP BY n"""
    project.config["search"] = {"source": {"database_url_env": "WAREHOUSE_URL", "query": query}}
    project.save()
    driver.plan()
    url = sa.make_url(postgres.create_database()).set(password="hunter2hunter2")
    os.environ["WAREHOUSE_URL"] = url.render_as_string(hide_password=False)
    sync(project)
    assert stored(driver) == [(ago(2), TOWN, 3, 3, 2.5)]

    os.environ["WAREHOUSE_URL"] = url.set(database=url.password).render_as_string(False)
    failed = command(project, "search", "sync")
    assert 'database "***" does not exist' in failed.err
    with driver.read() as tx:
        rows = [tx.rows(sa.select(table)) for table in schema.metadata.tables.values()]
    assert "hunter2" not in f"{failed}{[list(map(tuple, own)) for own in rows]}"


def test_an_unexpected_fault_stops_no_other_source(project, driver, monkeypatch):
    def broken(recorder, outcome):
        raise RuntimeError("hunter2")

    monkeypatch.setattr(syncing, "_READERS", {"logs": broken, "source": syncing._READERS["source"]})
    project.config["search"] = {"logs": "access.log"}
    export(project, ROWS)
    driver.plan()
    done = command(project, "search", "sync")
    assert done.code == 1
    assert "logs: it stopped on an unexpected RuntimeError, at " in done.err
    assert "hunter2" not in done.err
    assert figures_of(driver, "town/1").clicks == 3


def test_figures_outlast_pruning_a_restore_and_a_rename(project, driver, tmp_path):
    export(project, ROWS)
    driver.run()
    sync(project)
    figures = figures_of(driver, "town/1")
    with driver.worker().write() as tx:
        retention.prune_pages(tx, tx.now + 1, 0)
        retention.prune_site(tx, tx.now + 1)
    assert command(project, "ledger", "backup", tmp_path / "backup").code == 0
    export(project, [(ago(2), f"{TOWN}lost/", 1, 1, 1)])
    sync(project)
    assert command(project, "ledger", "restore", tmp_path / "backup", "--replace").code == 0
    project.config |= {"name": "places", "renamed_from": "towns"}
    project.save()
    driver.plan(confirm_as="ann")
    assert figures_of(driver, "town/1") == figures

    new = (ago(1), f"{TOWN}new/", 1, 1, 1)  # it needs an id that no restored URL has
    export(project, [*ROWS, new])
    assert sync(project)["counts"] == {"rows": 4, "days": 1, "unchanged_days": 2}
    assert stored(driver) == sorted([*ROWS, new])


@pytest.mark.slow
def test_unless_a_rule_fires_new_figures_change_nothing(project, with_sections):
    def traces():
        files = {f: f.stat().st_mtime_ns for f in project.public.rglob("*") if f.is_file()}
        with driver.read() as tx:
            tables = schema.revisions, schema.publications, schema.sections, schema.deploys
            return files, [tx.rows(sa.select(table)) for table in tables]

    def sync_and_run(clicks):
        days = [(ago(2), clicks), (ago(40), 10)]
        rows = [(day, f"{project.base_url}/region-1/", n, 99, 3, f"q{n}") for day, n in days]
        export(project, rows, f"{COLUMNS}, query")
        sync(project)
        assert command(project, "run").code == 0

    server = with_sections(project)
    project.write("intro.txt", "Introduce {{ row.region }}. {{ search.queries | join }}")
    project.config["page_types"]["region"]["search"] = {
        "priority": "search.clicks",
        "refresh": "search.clicks < 0.5 * search.clicks_before",
    }
    export(project, [])
    driver = Driver(project.directory)
    driver.run()
    before, calls = traces(), len(server.calls)
    for clicks in (9, 20):
        sync_and_run(clicks)
        assert (traces(), len(server.calls)) == (before, calls)
    sync_and_run(1)
    assert len(server.calls) == calls + 1
    driver.close()
