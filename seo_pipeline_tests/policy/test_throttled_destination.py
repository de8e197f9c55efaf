import pytest

from seo_pipeline.destinations.directory import DirectoryDestination
from seo_pipeline.destinations.protocol import Refused
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.control import pressure
from seo_pipeline.ledger.control.pressure import ThrottleWindow
from seo_pipeline.ledger.history import events
from seo_pipeline.operations import rollback
from seo_pipeline.policy.gate import Paused
from seo_pipeline.stages.worker import POLL
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.first_run import start_published
from seo_pipeline_tests.support.hooks import edit


class Throttle:
    """Answers 429 for the paths in `refused`. A step's waits pass on the ledger's clock."""

    def __init__(self, driver, monkeypatch):
        self.driver, self.refused, self.times = driver, "town-", []
        put = DirectoryDestination.put

        def throttling(destination, documents):
            if not any(self.refused in one.path for one in documents):
                return put(destination, documents)
            self.times.append(driver.clock.offset)
            return [Refused("HTTP 429", transient=True, retry_after=3)] * len(documents)

        monkeypatch.setattr(DirectoryDestination, "put", throttling)
        driver.clock.sleep = self.sleep

    def sleep(self, seconds):
        assert self.driver.clock.offset < 1000, "the step never ends"
        self.driver.pass_time(5 if seconds == POLL else 0)


@pytest.fixture
def edited(project, driver):
    start_published(project, driver)
    edit(project, 1)
    driver.plan()
    driver.stage(Stage.DRAFT, Stage.VALIDATE)


def test_endless_throttling_slows_a_small_site_and_then_pauses_it(
    project, driver, edited, monkeypatch
):
    throttle = Throttle(driver, monkeypatch)
    with pytest.raises(Paused, match=r"throttled writes for \d+ s and took no page: .*HTTP 429"):
        driver.stage(Stage.PUBLISH)
    first, second, *_, last_but_one, last = throttle.times
    assert last - last_but_one > 2 * (second - first)
    assert (driver.job("town/1").status, driver.job("town/1").attempts) == ("pending", 0)
    with driver.read() as tx:
        slowed = events.of_site(tx, ["slowed"], 1)
    assert "throttled" in slowed[0].detail["reason"]

    throttle.refused = "nothing"
    driver.pass_time(60)
    assert command(project, "resume", "--ramp", "0s").code == 0
    driver.stage(Stage.PUBLISH)
    assert driver.statuses() == {"succeeded": 15}


def test_a_page_that_gets_through_ends_the_window(driver, edited, monkeypatch):
    throttle, windows = Throttle(driver, monkeypatch), []

    def relent(seconds):
        with driver.read() as tx:
            windows.append(pressure.current(tx).throttled)
        throttle.refused = "nothing"
        driver.pass_time(5)

    driver.clock.sleep = relent
    driver.stage(Stage.PUBLISH)
    with driver.read() as tx:
        assert (windows[0].rounds, pressure.current(tx).throttled) == (1, None)


def test_a_rollback_gives_up_on_endless_throttling(driver, edited, monkeypatch):
    driver.run()
    page = driver.page("town/1")
    with driver.read() as tx:
        wanted = rollback.previous_revision(tx, page)
    Throttle(driver, monkeypatch)
    result = rollback.restore(driver.worker(), wanted, "rollback")
    assert result.restored == 0
    assert "HTTP 429" in result.unfinished[0]["reason"]


def test_a_window_that_was_left_off_starts_afresh():
    window = ThrottleWindow(0, 0)
    for now in (0, 10, 20, 30, 86400):
        window.refused(now, "HTTP 429")
        window.waits_until(now, now + 10)
    assert (window.rounds, window.fault) == (1, None)
