"""What production and staging share in one ledger, and what each keeps to itself."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.catalog import approvals, reviews, sections
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.history import runs
from seo_pipeline.ledger.queue import claims
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.operations import review
from seo_pipeline.operations.pages.explain import explain
from seo_pipeline.operations.stale_sections import refresh
from seo_pipeline.stages.maintenance import approval_sharer, maintain
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.environments import EditedFolder, StagingDriver, add_staging
from seo_pipeline_tests.support.figures import give
from seo_pipeline_tests.support.model_server import ModelServer
from seo_pipeline_tests.support.outcomes import on_sqlite
from seo_pipeline_tests.support.projects import TOWN_TEMPLATE

DAY = 86400
TOWN_1 = "region-1/town-1/index.html"
ADDRESSES = """<p><a href="{{ page.canonical }}">{{ site.base_url }}</a>
<a href="https://share.example/?u={{ page.canonical | urlencode }}">Share</a>
<a href="https://towns.example/">The live site</a></p>"""


@pytest.fixture
def staging(project, driver):
    add_staging(project)
    staging = StagingDriver(project.directory, clock=driver.clock)
    yield staging
    staging.close()


@pytest.fixture(params=["from staging", "from production"])
def both(request, driver, staging):
    return (staging, driver) if request.param == "from staging" else (driver, staging)


@pytest.fixture
def reviewed(project):
    quiet = dict.fromkeys(["thin_content", "near_duplicate"], "off")
    project.config["page_types"]["town"].update(review="all", checks=quiet)
    project.write("templates/town.html", TOWN_TEMPLATE + ADDRESSES)
    project.save()


@pytest.fixture
def model(project):
    with ModelServer() as server:
        writer = {"provider": "openai", "model": "small", "base_url": server.url}
        section = {"model": "writer", "prompt": "intro.txt", "max_tokens": 100}
        project.config["models"] = {"writer": writer}
        region = project.config["page_types"]["region"]
        region.update(sections={"intro": section}, refresh_after="30d")
        project.write("intro.txt", "Introduce {{ row.region }}.")
        project.write("templates/region.html", "<h1>{{ row.region }}</h1>{{ sections.intro }}")
        project.save()
        yield server


def decide(driver, decision, *args, towns=(1,)):
    worker = driver.worker()
    worker.by = "ada"
    targets = {driver.page(f"town/{town}").id: None for town in towns}
    assert decision(worker, targets, *args).done == len(towns)


def text(driver, path=TOWN_1):
    file = driver.directory / driver.worker().site.config.destination.path / path
    return file.read_text() if file.exists() else ""


def approvals_in_history(driver):
    page = driver.page("town/1")
    with driver.read() as tx:
        history = explain(tx, page)["history"]
    return [step["detail"] for step in history if step["event"] == "approved"]


@on_sqlite
def test_text_is_paid_for_once(model, both):
    first, second = both
    first.run()
    assert len(model.calls) == 3
    with second.ledger.write() as tx:
        sections.prune(tx, tx.now + DAY)  # the other's pages still use them
    second.run()
    assert len(model.calls) == 3
    assert second.statuses() == {"succeeded": 15}


def test_only_production_prunes_text_that_no_page_uses(driver, staging):
    with driver.ledger.write() as tx:
        sections.save(tx, [("key", "paid for", 10, 2)])
    for one, left in ((staging, ["key"]), (driver, [])):
        with one.ledger.write() as tx:
            sections.prune(tx, tx.now + DAY)
            assert list(sections.load(tx, ["key"])) == left


def test_text_is_paid_for_once_when_both_draft_at_once(model, driver, staging):
    answer = threading.Event()
    model.script = lambda prompt, _: answer.wait(30) and f"About {prompt}"
    driver.plan(), staging.plan()
    with ThreadPoolExecutor(2) as threads:
        drafts = [threads.submit(one.stage, Stage.DRAFT) for one in (driver, staging)]
        while not all(one.statuses().get("running") == 3 for one in (driver, staging)):
            assert not any(draft.done() for draft in drafts)
        driver.clock.sleep(0.3)
        answer.set()
        assert [draft.result() for draft in drafts] == [15, 15]
    assert len(model.calls) == 3


@on_sqlite
@pytest.mark.slow
def test_a_refresh_in_staging_does_not_leave_production_with_old_text(model, driver, staging):
    driver.run(), staging.run()
    driver.pass_time(31 * DAY)
    model.script = lambda prompt, _: f"Newly written. {prompt}"
    for one in (staging, driver):
        assert refresh(one.worker()) == 3
        one.run()
        assert "Newly written" in text(one, "region-1/index.html")
        assert refresh(one.worker()) == 0
    assert len(model.calls) == 6


@on_sqlite
@pytest.mark.slow
@pytest.mark.parametrize("already_waiting", [False, True])
def test_an_approval_holds_in_the_other(project, reviewed, both, already_waiting):
    first, second = both
    first.run()
    if already_waiting:
        second.run()
    decide(first, review.approve, "reads well")
    second.run()
    assert second.statuses() == {"succeeded": 4, "ready_for_review": 11}
    assert f">{second.worker().site.config.base_url}</a>" in text(second)
    where = first.ledger.environment or "production"
    credit = {"reviewer": "ada", "environment": where, "reason": "reads well"}
    assert approvals_in_history(second) == [credit]
    with second.read() as tx:
        assert reviews.causes(tx) == {"review_all": 11}
        assert not approvals.any_unseen(tx)

    project.rows[0]["population"] = 2
    project.save()
    second.run()
    assert second.job("town/1").status == "ready_for_review"
    assert "1001 people" in text(second)


def test_a_long_queue_is_released_in_several_transactions(reviewed, driver, staging, monkeypatch):
    monkeypatch.setattr(approval_sharer, "_BATCH", 4)
    driver.run(), staging.run()
    for towns, left in (((2, 12), 10), ((1, 3, 4, 5, 11), 5)):
        decide(staging, review.approve, towns=towns)
        maintain(driver.worker())
        assert driver.statuses()["ready_for_review"] == left


@on_sqlite
def test_other_content_is_not_approved(project, reviewed, driver, staging):
    project.write("templates/town.html", TOWN_TEMPLATE + "<p>Call {{ site.vars.phone }}.</p>")
    project.config["vars"] = {"phone": "555 0100"}
    add_staging(project, vars={"phone": "nobody"})
    driver.run(), staging.run()
    decide(staging, review.approve)
    driver.run()
    assert driver.statuses()["ready_for_review"] == 12


@on_sqlite
@pytest.mark.slow
def test_a_rejection_wins_where_it_was_given_and_nowhere_else(project, reviewed, driver, staging):
    driver.run()
    decide(driver, review.reject, "wrong")
    staging.run()
    decide(staging, review.approve)
    project.rows[0]["notes"] = "this has the page drafted again, with the same content"
    project.save()
    driver.run(), staging.run()
    assert driver.job("town/1").status == "canceled"
    assert (bool(text(driver)), bool(text(staging))) == (False, True)


@pytest.mark.slow
def test_leave_to_overwrite_is_neither_given_nor_taken(project, reviewed, driver, staging):
    kind = f"{EditedFolder.__module__}:{EditedFolder.__name__}"
    project.config["destination"] = {"kind": kind, "path": "public"}
    project.save()
    driver.run()
    decide(driver, review.approve)
    driver.run(), staging.run()
    for folder in ("public", "stage"):
        (project.directory / folder / TOWN_1).write_text("by hand")
    project.rows[0]["population"] = 2
    project.save()
    driver.run()
    decide(driver, review.approve)
    driver.run(), staging.run()
    for one in (driver, staging):
        assert (one.job("town/1").stage, one.job("town/1").status) == (
            "publish",
            "ready_for_review",
        )

    decide(staging, review.approve, towns=(1, 2))
    driver.run(), staging.run()
    assert "to 2 people" in text(staging)
    assert text(driver) == "by hand"
    page = driver.page("town/1")
    with driver.read() as tx:
        assert approvals.given_elsewhere(tx, [page.id]) == []


@on_sqlite
def test_an_edit_stays_in_its_environment(project, reviewed, driver, staging):
    staging.run()
    edited = command(project, "review", "edit", "town/1", "--title", "Mine", "--env", "staging")
    assert "the edit stays in staging" in edited.err
    staging.run()
    decide(staging, review.approve)
    driver.run(), staging.run()
    assert "<title>Mine" in text(staging)
    assert driver.job("town/1").status == "ready_for_review"


@on_sqlite
def test_a_redirect_may_lead_to_a_url_that_only_production_had(project, driver, staging):
    driver.run()
    project.config["page_types"]["town"]["url"] = "/t/{{ row.id }}/"
    project.config["publishing"] = {"change_guard": {"moved": None}}
    del project.rows[1]
    project.save()
    driver.run()
    project.config["redirects"] = "redirects.csv"
    lines = "from,to\n/moved/,/region-1/town-1/\n/removed/,/region-2/town-2/\n"
    project.write("redirects.csv", lines)
    project.save()
    (problem,) = staging.run().summary.problems
    assert problem.endswith("row 3: town/2 has been removed")
    assert driver.plan().summary.problems == [problem]
    assert "/moved/ /t/1/ 301" in text(staging, "_redirects")
    project.write("redirects.csv", lines + "/typo/,/nowhere/\n")
    with pytest.raises(InputError, match="nothing on the site is at '/nowhere/'"):
        staging.plan()


@on_sqlite
def test_each_has_its_own_pauses(project, both):
    first, second = both
    paused, other = (["--env", one.ledger.environment or "production"] for one in both)
    first.plan()
    assert command(project, "pause", "--reason", "look", *paused).code == 0
    second.run()
    assert second.statuses() == {"succeeded": 15}
    assert command(project, "resume", *other).code == 0
    assert command(project, "status", "--json", *paused).site["mode"] == "paused"
    assert command(project, "resume", "--ramp", "0s", *paused).code == 0
    first.run()
    assert first.statuses() == {"succeeded": 15}


def test_slots_are_shared_and_other_leases_are_not(driver, staging):
    driver.plan(), staging.plan()
    live, stage = driver.worker(), staging.worker()
    for name in (leases.of_site_writer("towns"), leases.of_planner("towns"), leases.UP):
        with live.lease_any([name], 60) as lease, stage.lease_any([name], 60):
            with stage.write() as tx:
                leases.revoke(tx, name)
                assert name not in leases.live(tx)
            with live.read() as tx:
                assert leases.live(tx)[name].token == lease.token
    with live.lease_any(["slot:draft:0"], 60):
        assert stage.keeper.take(["slot:draft:0"], 60) is None
        with stage.read() as tx:  # production's work does not make staging look busy
            assert not runs.any_under_way(tx)


def test_each_rescues_only_its_own_jobs_whoever_reaps_the_lease(driver, staging):
    driver.plan(), staging.plan()
    for one, term in ((driver, 600), (staging, 60)):
        with one.worker().write() as tx:
            claims.claim(tx, leases.take(tx, "towns:urgent", term), Stage.DRAFT, Scope(), 5)
    driver.pass_time(100)
    with driver.ledger.write() as tx:
        assert len(leases.reap(tx)) == 1
    maintain(driver.worker())
    assert (driver.statuses()["reserved"], staging.statuses()["reserved"]) == (5, 5)
    maintain(staging.worker())
    assert (driver.statuses()["reserved"], staging.statuses().get("reserved")) == (5, None)


@pytest.mark.slow
def test_a_rules_refresh_has_staging_buy_nothing_again(project, model, driver, staging):
    project.config["page_types"]["region"]["search"] = {"refresh": "search.clicks > 0"}
    project.write("intro.txt", "Introduce {{ row.region }}. {{ search.queries | join }}")
    project.save()
    driver.run(), staging.run()
    model.calls.clear()
    seen = {"/region-1/": (1, 1, 1), "/region-2/": (1, 1, 1)}
    give(project, driver, seen, queries={"/region-1/": ["inns"]})
    driver.run()
    project.write("templates/region.html", "<h1>{{ row.region }}!</h1>{{ sections.intro }}")
    staging.run()
    prompts = sorted(call.prompt for call in model.calls)
    assert prompts == ["Introduce Region 1. inns", "Introduce Region 2."]
