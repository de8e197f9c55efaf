"""What Dagster loads, and what it remembers of `run`."""

import runpy
from datetime import timedelta
from pathlib import Path

import pytest
import yaml
from dagster import (
    AssetKey,
    AssetRecordsFilter,
    DagsterInvalidConfigError,
    DagsterRunStatus,
    Definitions,
    validate_run_config,
)

from seo_pipeline.config.project import load_project
from seo_pipeline.launcher.instance import open_instance
from seo_pipeline.operations.redo import Redo
from seo_pipeline.orchestration.definitions import definitions_of
from seo_pipeline_tests.support.commands import command

STAGES = ["draft", "validated", "published", "sitemap"]


def test_the_workspace_loads_the_example_as_a_chain_of_assets():
    workspace = yaml.safe_load((Path(__file__).parents[2] / "workspace.yaml").read_text())
    defs = runpy.run_module(workspace["load_from"][0]["python_module"]["module_name"])["defs"]
    Definitions.validate_loadable(defs)
    upstream = AssetKey(["airports", "sources", "airports_csv"])
    for name in ["plan", *STAGES, "deploy", "audit"]:
        asset = defs.resolve_asset_graph().get(AssetKey(["airports", name]))
        assert asset.parent_keys == {upstream}
        assert asset.is_partitioned == (name not in ("deploy", "audit"))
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
    assert said["town/Region 1"]["page_table"].records[0].data["page"] == "town/1"
    assert said["town/Region 2"]["source_version"]


def test_everything_has_a_description_and_redo_is_a_choice(project, with_sections):
    with_sections(project)
    project.config["page_types"]["region"]["refresh_after"] = "9d"
    project.config["page_types"]["town"]["source"] = {"url_env": "TOWNS_URL"}
    project.save()
    defs = definitions_of(load_project(project.directory))
    graph = defs.resolve_asset_graph()
    things = [
        *map(graph.get, graph.get_all_asset_keys()),
        *map(graph.get_check_spec, graph.asset_check_keys),
        *(job for job in defs.resolve_all_job_defs() if job.name != "__ASSET_JOB"),
        *defs.sensors,
        *defs.schedules,
    ]
    assert len(things) > 35
    assert [thing for thing in things if not thing.description] == []

    def with_redo(what):
        config = {"resources": {"seo_selection": {"config": {"redo": what}}}}
        return validate_run_config(defs.resolve_job_def("towns_pages"), config)

    assert all(with_redo(what) for what in (None, *map(str, Redo)))
    with pytest.raises(DagsterInvalidConfigError, match="RedoChoice"):
        with_redo("everything")


@pytest.mark.parametrize(
    ("cron", "hours"),
    [("0 5 * * *", 24), ("*/15 9-17 * * 1-5", 63.25), ("0 0,1 * * *", 23), ("0 0 1 * *", 31 * 24)],
)
def test_what_a_schedule_or_a_poll_makes_has_a_freshness_policy(
    project, with_sections, cron, hours
):
    def windows():
        project.save()
        graph = definitions_of(load_project(project.directory)).resolve_asset_graph()
        policies = {
            key.path[-1]: graph.get(key).freshness_policy for key in graph.get_all_asset_keys()
        }
        return {name: own.fail_window.to_timedelta() for name, own in policies.items() if own}

    project.config["schedules"] = {"audit": False}
    assert windows() == {}
    with_sections(project)
    project.config["schedules"] = {"audit": cron, "refresh": cron}
    project.config["page_types"]["region"]["refresh_after"] = "9d"
    project.config["page_types"]["town"]["source"] = {"url_env": "TOWNS_URL", "poll": "1h"}
    two_turns = timedelta(hours=2 * hours, minutes=10)
    polls = timedelta(hours=2, minutes=10)
    assert windows() == {"audit": two_turns, "refresh": two_turns, "TOWNS_URL": polls}
