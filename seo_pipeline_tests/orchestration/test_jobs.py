"""Backfills' run config, and the control jobs."""

import pytest

from seo_pipeline.domain.clock import SYSTEM_CLOCK
from seo_pipeline.ledger.control import controls
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.partitions import register_partitions


@pytest.fixture
def keys(bench):
    bench.settle()
    return register_partitions(bench.instance, bench.driver.worker())


def selecting(**config):
    return {"resources": {"seo_selection": {"config": config}}}


def control(bench, name, **config):
    return bench.execute(f"seo_{name}", {"ops": {f"seo_{name}_op": {"config": config}}})


@pytest.mark.slow
def test_a_backfill_queues_a_redo_once_however_it_is_split(bench, keys):
    for job, part in [("draft", keys[1:2]), ("draft", keys[2:3]), ("publish", keys[1:3])]:
        tags = {**names.range_tags(part), names.BACKFILL_TAG: "abc"}
        assert bench.execute(f"towns_{job}", selecting(redo="render"), tags).success
    assert [bench.driver.job(f"town/{n}").generation for n in (1, 2, 3)] == [2, 2, 1]
    tags[names.BACKFILL_TAG] = "another"
    bench.execute("towns_pages", selecting(redo="render", pages=["town/1", "town/3"]), tags)
    assert [bench.driver.job(f"town/{n}").generation for n in (1, 2, 3)] == [3, 2, 1]


def test_while_paused_a_backfill_waits_and_other_runs_give_no_output(bench, keys, monkeypatch):
    assert control(bench, "pause", reason="audit", by="ada").success
    result = bench.execute("towns_pages", selecting(redo="publish"), names.range_tags(keys))
    assert result.success
    assert not result.get_asset_materialization_events()

    waits = []

    def resume_meanwhile(_seconds):
        waits.append(bench.driver.job("town/1").status)
        with bench.driver.ledger.write() as tx:
            controls.lift(tx, controls.WHOLE_PROJECT)

    monkeypatch.setattr(SYSTEM_CLOCK, "sleep", resume_meanwhile)
    tags = {**names.range_tags(keys), names.BACKFILL_TAG: "abc"}
    result = bench.execute("towns_publish", None, tags)
    assert len(result.get_asset_materialization_events()) == len(keys)
    assert waits in (["pending"], ["eligible"])
    assert bench.driver.statuses() == {"succeeded": 15}

    assert control(bench, "pause", reason="audit", only_deploy=True).success
    result = bench.execute("towns_deploy", None, {names.BACKFILL_TAG: "abc"})
    assert (len(waits), bench.shown.records("deploy")[-1].run_id) == (2, result.run_id)


def test_pause_and_resume_take_their_options(bench, keys):
    def mode():
        with bench.driver.read() as tx:
            return controls.mode(tx)

    assert control(bench, "pause", reason="audit", site="towns", only_deploy=True).success
    assert not control(bench, "resume", ramp="soon").success
    assert not control(bench, "resume", site="cities").success
    assert mode() == "deploys_paused"
    assert control(bench, "resume", ramp="0s").success
    assert mode() == "active"


def test_pause_works_while_the_settings_are_broken(bench, keys, project):
    project.write("site.yaml", "name: towns\nbase_url: [")
    assert control(bench, "pause", reason="a bad edit").success
    with bench.driver.ledger.read("towns") as tx:
        assert controls.mode(tx) == "paused"


def test_confirm_releases_the_held_plan(bench, keys, project):
    del project.rows[1:]
    project.save()
    assert bench.carry_out(*bench.tick_when_quiet().run_requests).success
    assert "confirm" in bench.tick("plan").skip_message
    assert not bench.tick("work").run_requests
    assert control(bench, "confirm").success
    assert bench.tick("work").run_requests
