"""A site whose page types read named tables, from plan to published pages."""

import json
from unittest.mock import patch

import jsonschema
import pyarrow
import pyarrow.parquet
import pytest

from seo_pipeline.config.json_schema import site_schema
from seo_pipeline.config.project import load_site
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.config.sources import Source
from seo_pipeline.domain.errors import InputError
from seo_pipeline.operations.file_watch import stats_of
from seo_pipeline.operations.pages.explain import explain
from seo_pipeline.orchestration.source_assets import source_specs
from seo_pipeline.sources import open_table
from seo_pipeline.stages.plan import inputs, planner
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.table_server import SECRET, TableServer

QUERY = (
    "SELECT *, rank() OVER (ORDER BY population DESC) AS place "
    "FROM towns LEFT JOIN mayors USING (id)"
)


@pytest.fixture
def mayors(project):
    """Regions read a file as a table. Towns are a query over that and a polled URL."""
    with TableServer(b"id,mayor\n5,Ann\n") as server:
        project.config["tables"] = {
            "towns": {"path": "towns.csv", "columns": {"population": "integer", "notes": "list"}},
            "mayors": {"url": server.url, "poll": "10m"},
            "unused": "missing.csv",
        }
        region, town = project.config["page_types"].values()
        region |= {"source": {"table": "towns"}, "columns": {"notes": "text"}}
        town |= {"source": {"query": QUERY}, "columns": {}}
        project.write(
            "templates/town.html", "<h1>{{ row.name }}</h1>{{ row.place }} {{ row.mayor }}"
        )
        project.save()
        yield server


def test_a_change_of_either_table_is_noticed_and_nothing_else_runs_the_query(
    project, mayors, driver
):
    page = project.public / "region-2/town-5/index.html"
    with patch.object(inputs, "open_table", wraps=open_table) as opening:
        driver.run()
    assert opening.call_count == 2
    assert "8 Ann" in page.read_text()
    with driver.read() as tx:
        source = explain(tx, driver.page("region/Region 2"))["source"]
    assert (source["path"], source["row"], bool(source["version"])) == ("towns.csv", 12, True)

    worker = driver.worker()
    with patch.object(inputs, "open_table", side_effect=AssertionError):
        assert not driver.plan().is_new
        mayors.body = mayors.body.replace(b"Ann", b"Bob")
        assert planner.is_planned(worker.ledger, worker.project, worker.site)
        assert not planner.plan(worker, resting=["table:mayors"]).is_new
    assert driver.run().summary.changed == 1
    assert "8 Bob" in page.read_text()

    stats, published = stats_of(worker.site, []), crawl.snapshot(project.public)
    project.rows[0]["population"] = "many"
    project.save()
    assert not planner.is_planned(worker.ledger, worker.project, worker.site)
    assert stats_of(worker.site, []) != stats
    with pytest.raises(InputError, match="row 2, column 'population'"):
        driver.run()
    assert crawl.snapshot(project.public) == published


def test_stored_settings_load_again_and_keep_no_secret(project, mayors):
    config = load_site(project.directory).config
    assert config.page_types["region"].columns == {"population": "integer", "notes": "text"}
    stored = config.model_dump_json()
    assert SECRET not in stored
    assert SiteConfig.model_validate(json.loads(stored)).model_dump_json() == stored
    jsonschema.validate(project.config, site_schema())


def test_a_site_without_tables_stores_no_key_for_them(project):
    assert '"table' not in load_site(project.directory).config.model_dump_json()


def test_each_table_that_is_read_is_a_source_asset(project, mayors):
    project.config["tables"]["towns"]["asset"] = "warehouse/towns"
    project.save()
    towns, polled = source_specs(load_site(project.directory).config)
    assert towns.description == "towns.csv: the rows of region, town pages."
    assert [dep.asset_key.path for dep in towns.deps] == [["warehouse", "towns"]]
    assert polled.freshness_policy and not towns.freshness_policy


def test_native_lists_are_read_as_written_ones_are(tmp_path):
    rows = [{"id": "1", "tags": [" a", "b", "a", None]}, {"id": "2", "tags": []}]
    (tmp_path / "t.json").write_text(json.dumps(rows))
    (tmp_path / "t.csv").write_text("id,tags\n1, a|b|a\n2,\n")
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "t.parquet")
    for name in ("t.json", "t.csv", "t.parquet"):
        read = open_table(Source(path=name), tmp_path).rows({"tags": "list"})
        assert [row.values["tags"] for row in read] == [["a", "b"], None]
