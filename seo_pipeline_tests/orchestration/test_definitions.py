"""What Dagster loads, and what it remembers of `run`."""

import runpy
from pathlib import Path

import yaml
from dagster import AssetKey, AssetRecordsFilter, DagsterRunStatus, Definitions

from seo_pipeline.config.project import load_project
from seo_pipeline.launcher.instance import open_instance
from seo_pipeline.orchestration.definitions import definitions_of
from seo_pipeline_tests.support.commands import command

STAGES = ["draft", "validated", "published", "sitemap"]


def test_the_workspace_loads_the_example_as_a_chain_of_assets():
    workspace = yaml.safe_load((Path(__file__).parents[2] / "workspace.yaml").read_text())
    defs = runpy.run_module(workspace["load_from"][0]["python_module"]["module_name"])["defs"]
    Definitions.validate_loadable(defs)
    upstream = AssetKey(["airports", "sources", "airports_csv"])
    for name in [*STAGES, "deploy"]:
        asset = defs.resolve_asset_graph().get(AssetKey(["airports", name]))
        assert asset.parent_keys == {upstream}
        assert asset.is_partitioned == (name != "deploy")
        upstream = asset.key


def test_loading_a_project_writes_nothing(project):
    defs = definitions_of(load_project(project.directory))
    Definitions.validate_loadable(defs)
    assert defs.resolve_job_def("towns_publish").tags["stage"] == "publish"
    assert not (project.directory / ".seo-pipeline").exists()


def test_run_materializes_each_partition_with_its_own_metadata(project, database_url):
    project.config["page_types"]["town"]["partition_by"] = "region"
    project.config["page_types"]["town"]["require"] = ["population"]
    project.rows[0]["population"] = ""
    project.save()
    run_ids = command(project, "run", "--json").site["run_ids"]
    keys = ["region/0000", "town/Region 1", "town/Region 2", "town/Region 3"]
    with open_instance(load_project(project.directory)) as instance:
        runs = {run.run_id: run.status for run in instance.get_runs()}
        assert runs == dict.fromkeys(run_ids, DagsterRunStatus.SUCCESS)
        assert instance.get_dynamic_partitions("towns_pages") == keys
        for name in STAGES:
            assert instance.get_materialized_partitions(AssetKey(["towns", name])) == set(keys)
        of_published = AssetRecordsFilter(AssetKey(["towns", "published"]))
        records = instance.fetch_materializations(of_published, 99, ascending=True).records
        said = {
            one.partition_key: {k: v.value for k, v in one.asset_materialization.metadata.items()}
            for one in records
        }
        assert instance.get_latest_materialization_event(AssetKey(["towns", "deploy"]))
    assert [said[key]["succeeded"] for key in keys] == [3, 3, 4, 4]
    assert list(said["town/Region 1"]["needs_attention"]) == ["town/1"]
    assert said["town/Region 2"]["source_version"]
