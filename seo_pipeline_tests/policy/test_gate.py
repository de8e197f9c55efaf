"""The gate's answers, for each actor and each thing that can hold work back."""

import pytest

from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.control import controls, leases
from seo_pipeline.ledger.control.controls import Control, Mode
from seo_pipeline.ledger.db import schema
from seo_pipeline.policy import gate
from seo_pipeline.policy.gate import Actor, Answer
from seo_pipeline_tests.support.steps import write

GO, SLOW, WAIT = Answer.GO, Answer.SLOW, Answer.WAIT


@pytest.mark.parametrize(
    ("mode", "settings", "publishing", "deploying"),
    [
        (Mode.PAUSED, {}, WAIT, WAIT),
        (Mode.DEPLOYS_PAUSED, {}, GO, WAIT),
        (Mode.RAMPING, {"hold_deploys": True}, GO, WAIT),
        (Mode.RAMPING, {"ramp_until": 1e10}, SLOW, SLOW),
        (Mode.RAMPING, {"ramp_until": 1}, GO, GO),
        (Mode.RAMPING, {"canary": 2}, SLOW, WAIT),
    ],
)
def test_a_control_holds_the_pipeline_and_never_a_person(
    driver, mode, settings, publishing, deploying
):
    driver.plan()
    with write(driver) as tx:
        controls.save(tx, Control("towns", mode, "ada", tx.now, "a test", **settings))
        for stage, expected in ((Stage.PUBLISH, publishing), (Stage.DEPLOY, deploying)):
            assert gate.ask(tx, Actor.PIPELINE, stage).answer is expected
            started = gate.ask(tx, Actor.PIPELINE, stage, started=True)
            assert started.answer is (WAIT if expected is WAIT else GO)
            assert gate.ask(tx, Actor.PERSON, stage).answer is GO


def test_a_half_written_plan_is_waited_for_only_while_its_planner_lives(driver):
    driver.plan()
    with write(driver) as tx:
        tx.execute(schema.sites.update().values(half_planned=True))
        planner = leases.take(tx, leases.of_planner("towns"), 60)
    with write(driver) as tx:
        assert gate.require(tx, Actor.PIPELINE, Stage.DRAFT).answer is WAIT
        leases.release(tx, planner)
        with pytest.raises(gate.Paused, match="cut short"):
            gate.require(tx, Actor.PIPELINE, Stage.DRAFT)
        assert gate.require(tx, Actor.PERSON, Stage.PUBLISH).answer is GO


def test_a_person_with_the_breakers_name_keeps_their_pause_through_a_plan(project, driver):
    driver.plan()
    with write(driver) as tx:
        controls.save(tx, Control("towns", Mode.PAUSED, "the failure breaker", tx.now, "a test"))
    project.rows[0]["population"] = 1
    project.save()
    driver.plan()
    with driver.read() as tx:
        assert controls.mode(tx) == Mode.PAUSED
