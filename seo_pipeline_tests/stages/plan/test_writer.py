"""Plans that take several transactions, and the partitions they fill."""

import pytest

from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.queue import jobs
from seo_pipeline.policy.gate import Paused
from seo_pipeline.stages.plan.writing import partitioner, writer
from seo_pipeline_tests.support.outcomes import fresh_build, on_sqlite, publish, timeless, town


def plan_in_part(project, driver, chunks, confirm_as=None):
    """Write this many chunks of five pages, and stop."""
    project.save()
    enqueue, allowed = jobs.enqueue, iter(range(chunks))

    def enqueue_or_stop(*args, **detail):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        return enqueue(*args, **detail)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(writer, "CHUNK", 5)
        patch.setattr(jobs, "enqueue", enqueue_or_stop)
        driver.plan(confirm_as)


@pytest.mark.parametrize("chunks", [0, 2])
def test_a_half_written_plan_starts_no_work_and_is_finished_later(project, driver, chunks):
    project.config["page_types"]["town"]["refs"] = {"twin": {"type": "town", "column": "notes"}}
    project.rows[0]["notes"] = "9"
    plan_in_part(project, driver, chunks)
    with pytest.raises(Paused, match="cut short"):
        driver.stage("draft")
    publish(project, driver)
    assert driver.statuses() == {"succeeded": 15}
    assert timeless(project.public) == fresh_build(project)


@on_sqlite
def test_a_half_written_removal_is_confirmed_once_or_undone(project, driver):
    project.rows = rows = [town(number) for number in range(30)]
    publish(project, driver)
    for then in (rows, rows[:2]):
        project.rows = rows[:2]
        assert publish(project, driver).held
        plan_in_part(project, driver, 2, "ada")
        project.rows = then
        assert not publish(project, driver).held
        assert timeless(project.public) == fresh_build(project)


@on_sqlite
def test_a_half_written_return_to_a_destination_still_removes_what_left(project, driver):
    def go_to(path):
        project.config["destination"] = {"path": path}
        project.save()
        assert driver.plan().held

    publish(project, driver)
    del project.rows[0]
    go_to("www")
    driver.plan("ada")
    driver.run()
    go_to("public")
    plan_in_part(project, driver, 1, "ada")
    publish(project, driver)
    assert timeless(project.public) == fresh_build(project)


@on_sqlite
def test_pages_stay_in_their_batches_and_parents_come_first(project, driver, monkeypatch):
    def partitions():
        with driver.read() as tx:
            keys = {one.id: one.key for one in pages.all_partitions(tx)}
            return list(keys.values()), {p.name: keys[p.partition_id] for p in pages.every(tx)}

    monkeypatch.setattr(partitioner, "BATCH_SIZE", 5)
    project.config["page_types"] = dict(reversed(project.config["page_types"].items()))
    publish(project, driver)
    keys, before = partitions()
    assert keys == ["region/0000", "town/0000", "town/0001", "town/0002"]
    project.rows = [town(0), *({**row, "population": 1} for row in project.rows[1:])]
    publish(project, driver)
    assert before.items() < partitions()[1].items()
