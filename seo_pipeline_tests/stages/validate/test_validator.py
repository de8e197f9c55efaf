import pickle
import threading

import pytest
import sqlalchemy as sa

from seo_pipeline.config.project import load_site
from seo_pipeline.content.checks.quality import QualityChecks
from seo_pipeline.domain.content import Content, Revision
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.catalog import reviews
from seo_pipeline.ledger.db import schema
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.operations import review
from seo_pipeline.operations.redo import Redo, redo
from seo_pipeline.stages.validate import validator
from seo_pipeline.stages.validate.compute import Subject, examine
from seo_pipeline.stages.validate.twins import BUCKET_LIMIT
from seo_pipeline_tests.support.model_server import ModelServer
from seo_pipeline_tests.support.outcomes import on_sqlite

ESSAY = " ".join(f"word{number}" for number in range(200))


@pytest.fixture
def town(project):
    """The settings of towns, which show their notes and are reviewed when flagged."""
    settings = project.config["page_types"]["town"]
    settings.update(review="flagged", checks={"title_length": "off", "description_length": "off"})
    project.write(
        "templates/town.html",
        "<h1>{{ row.name }}</h1><p>{{ row.name }} of {{ row.region }} has {{ row.population }} "
        "people.</p>{{ row.notes | markdown }}",
    )
    project.save()
    return settings


def run(project, driver):
    project.save()
    driver.run()


def found(driver):
    """The findings on each town's latest revision."""
    pages, jobs = schema.pages, schema.jobs
    query = sa.select(pages.c.key, jobs.c.revision_id).where(
        jobs.c.page_id == pages.c.id,
        jobs.c.generation == pages.c.generation,
        pages.c.type == "town",
    )
    with driver.read() as tx:
        latest = dict(tx.rows(query))
        findings = reviews.findings_of(tx, latest.values())
    return {
        int(key): {one.check: one.message for one in findings[revision]}
        for key, revision in latest.items()
        if findings[revision]
    }


def count(driver, table):
    with driver.read() as tx:
        return tx.scalar(sa.select(sa.func.count()).select_from(table))


@pytest.mark.slow
def test_the_live_page_wins_and_an_approved_twin_stays_approved(project, driver, town):
    project.rows[8]["notes"] = ESSAY
    run(project, driver)
    assert found(driver) == {}
    project.rows[0]["notes"] = ESSAY
    project.rows[8]["population"] = 5  # its new revision is in the same batch as its copy's
    run(project, driver)
    assert found(driver) == {1: {"near_duplicate": "its text is 92% the same as that of town/9"}}
    assert driver.job("town/1").status == "ready_for_review"

    review.approve(driver.worker(), {driver.page("town/1").id: driver.job("town/1").revision_id})
    driver.run()
    project.rows[8]["population"] = 6
    run(project, driver)
    redo(driver.worker(), Scope(), Redo.VALIDATE)
    driver.run()
    assert set(found(driver)) == {1}
    assert driver.statuses() == {"succeeded": 15}
    assert count(driver, schema.signatures) == 15


@pytest.mark.slow
def test_a_title_is_free_once_its_page_is_renamed_or_removed(project, driver, town):
    project.rows[3]["name"] = "TOWN 1"
    run(project, driver)
    assert found(driver) == {
        4: {
            "duplicate_title": "town/1 has the same title",
            "duplicate_description": "town/1 has the same description",
        }
    }
    project.rows[0]["name"], project.rows[3]["name"] = "First", "Town 4"
    run(project, driver)
    project.rows[3]["name"], project.rows[4]["name"] = "Town 1", "Town 12"
    del project.rows[11]
    run(project, driver)
    assert found(driver) == {}


def test_a_page_that_fails_or_is_noindex_is_nobodys_twin(project, driver, town):
    town.update(title="Same", noindex="row.id | int > 2")
    town["checks"]["broken_link"] = "fail"
    project.rows[0]["notes"] = "[gone](/gone/)"
    run(project, driver)
    assert found(driver) == {1: {"broken_link": "nothing on the site is at /gone/"}}
    assert driver.statuses() == {"succeeded": 14, "failed": 1}


def test_of_two_workers_with_twins_one_passes(project, driver, town, monkeypatch):
    del project.rows[2:]
    for row in project.rows:
        row["notes"] = f"{ESSAY} {ESSAY.replace('word', 'term')}"
    project.save()
    driver.plan()
    driver.stage(Stage.DRAFT)
    both_examined = threading.Barrier(2, timeout=120)

    def examine_in_step(snapshot, folders, subjects):
        results = examine(snapshot, folders, subjects)
        if subjects[0].type == "town":
            both_examined.wait()
        return results

    monkeypatch.setattr(validator, "examine", examine_in_step)
    monkeypatch.setattr(validator.Validator, "batch_size", 1)
    workers = [threading.Thread(target=driver.stage, args=[Stage.VALIDATE]) for _ in range(2)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert not both_examined.broken
    [(loser, findings)] = found(driver).items()
    assert findings["near_duplicate"].endswith(f"town/{3 - loser}")


def test_a_crowd_of_twins_fills_no_bucket_and_names_the_original(project, driver, town):
    project.rows = [dict(project.rows[0], id=str(number)) for number in range(10, 70)]
    run(project, driver)
    town["checks"]["near_duplicate"] = {"similarity": 0.95}
    run(project, driver)
    named = {
        one.rpartition("town/")[2][:2] for own in found(driver).values() for one in own.values()
    }
    assert (len(found(driver)), named) == (59, {"10"})
    assert count(driver, schema.buckets) <= 10 * (BUCKET_LIMIT + 1)


@on_sqlite
def test_a_stricter_check_reports_on_live_pages_and_leaves_them_up(project, driver, town):
    project.rows[0]["notes"] = ESSAY
    run(project, driver)
    town["checks"]["thin_content"] = {"severity": "fail", "min_words": 50}
    run(project, driver)
    assert set(found(driver)) == set(range(2, 13))
    assert found(driver)[2] == {"thin_content": "7 of its 10 words are its own, and it needs 50"}
    assert driver.statuses() == {"succeeded": 15}
    assert (project.public / "region-2/town-2/index.html").exists()


@on_sqlite
def test_only_links_that_nothing_answers_are_broken(project, driver, town):
    project.config["base_url"] = "https://towns.example/guide"
    run(project, driver)
    project.rows[1]["name"] = "Moved"
    run(project, driver)
    del project.rows[11]
    sound = ["/", "/sitemap.xml", "/region-1", "/region-1/index.html?a#b", "/region-2/town-2/"]
    sound += ["https://towns.example/shop/", "https://other.example/guide/x/", "#top"]
    project.rows[0]["notes"] = " ".join(f"[a]({url})" for url in sound)
    project.rows[2]["notes"] = "[a](https://towns.example/guide/x/) [b](/region-3/town-12/)"
    run(project, driver)
    assert found(driver) == {
        3: {"broken_link": "nothing on the site is at /region-3/town-12/, /x/"}
    }


def test_bad_urls_and_rich_results_are_noted_and_published(project, driver, town):
    town["structured_data"] = {
        "@type": "{{ 'FAQPage' if row.name == 'Town 2' else 'City' }}",
        "mainEntity": "{{ row.name }}",
    }
    project.rows[0]["notes"] = "[a](www.example.com)"
    run(project, driver)
    assert found(driver) == {
        1: {"bad_url": "a link or image needs an http(s) URL or a path, not 'www.example.com'"},
        2: {"rich_results": "FAQPage.mainEntity must be an object of type Question, not 'Town 2'"},
    }
    assert driver.job("town/1").status == driver.job("town/2").status == "succeeded"


@pytest.mark.usefixtures("town")
def test_an_image_is_a_url_or_a_path_that_must_be_answered(project):
    checks = QualityChecks(load_site(project.directory).config, "town", {})

    def examined(url):
        content = Content("Town", "A town", "", noindex=True, image={"url": url})
        fields = [(one.check, one.field) for one in checks.findings(content, "", [], dict)]
        return fields, checks.links(content, "")

    assert examined("/it's%20a.png?v=1") == ([], {"/it's a.png"})
    assert examined(f"{project.base_url}/a.png") == ([], {"/a.png"})
    assert examined("https://other.example/a.png") == ([], set())
    assert examined("a.png") == ([("bad_url", "image")], set())


def test_model_text_is_held_to_its_row_and_prompt(project, driver, town):
    replies = {"Town 1.": "It has 2,500 people.", "Town 2.": "I can't help with that."}
    replies["Town 3."] = "Sure! It is small."
    with ModelServer() as server:
        server.script = lambda prompt, _: replies.get(prompt[-7:], "About 1,000, since 1850.")
        project.config["models"] = {
            "m": {"provider": "openai", "model": "m", "base_url": server.url}
        }
        town["sections"] = {"intro": {"model": "m", "prompt": "intro.txt"}}
        project.write("intro.txt", "All were founded in 1850. Introduce {{ row.name }}.")
        project.write("templates/town.html", "<h1>{{ row.name }}</h1>{{ sections.intro }}")
        run(project, driver)
    assert {key: list(own) for key, own in found(driver).items()} == {
        1: ["ungrounded_numbers"],
        2: ["model_refusal"],
        3: ["model_chatter"],
    }


OWN = """
from seo_pipeline.content.checks import Finding

def size(page, settings):
    if page.key == "1":
        yield f"{page.url} {page.text} {page.row['population'] + settings['more']}"
    if page.key == "2":
        yield Finding("size", "title", "note", page.title)
    if page.key == "3":
        raise KeyError("area")
    if page.key == "4":
        yield True
"""


def test_a_users_own_check(project, driver, town):
    project.config["queue"] = {"max_attempts": 2, "backoff": {"first": "1ms"}}
    town["checks"]["size"] = {"use": "house_rules:size", "more": 1}
    project.save()
    with pytest.raises(InputError, match=r"site.yaml:\d+: .*No module named 'house_rules'"):
        driver.plan()
    project.write("house_rules.py", OWN)
    driver.run()
    assert found(driver) == {
        1: {"size": "/region-1/town-1/ Town 1 Town 1 of Region 1 has 1001 people. 1002"},
        2: {"size": "Town 2"},
    }
    assert driver.statuses() == {"succeeded": 12, "ready_for_review": 1, "dead_lettered": 2}
    assert b"house_rules:size: KeyError: 'area'" in driver.job("town/3").errors
    assert b"not True" in driver.job("town/4").errors


def test_examining_takes_and_gives_what_can_be_pickled(project, driver, town):
    driver.plan()
    with driver.read() as tx:
        snapshot = tx.site.snapshot
    revision = Revision.of(Content("Ely", "Eels", '<h1>Ely</h1><a href="/x/">x</a>'))
    arguments = snapshot, (), [Subject("town", "1", "/ely/", revision, b"{}")]
    [result] = pickle.loads(pickle.dumps(examine(*pickle.loads(pickle.dumps(arguments)))))
    assert [result] == examine(*arguments)
    assert ([one.check for one in result.findings], result.links) == (["thin_content"], {"/x/"})
