"""Edits and decisions on pages that have a model's text, through the commands."""

import json
from dataclasses import replace

import pytest

from seo_pipeline.ledger.catalog import reviews, revisions
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.model_server import ModelServer
from seo_pipeline_tests.support.outcomes import html, on_sqlite, publish, town
from seo_pipeline_tests.support.written_site import (
    FAULTY,
    SEO,
    by_first_word,
    findings,
    towns,
    with_faulty_intros,
    with_section,
)

PAGE = "/region-1/town-1/"
BOTH = {"model_refusal", "ungrounded_numbers"}


@pytest.fixture
def server(project):
    with ModelServer() as server:
        with_faulty_intros(project, server)
        yield server


def shown(project, page="town/1"):
    return json.loads(command(project, "review", "show", page, "--json").out)


def edit(project, *args):
    result = command(project, "review", "edit", "town/1", "--by", "ada", "--json", *args)
    assert result.code == 0, result
    return result.site


def body_with(project, *replacement):
    return "--body", shown(project)["content"]["body"].replace(*replacement)


def holds(driver):
    return {found.check for found in findings(driver, "town/1") if found.severity == "review"}


def is_live(project):
    return (project.public / PAGE.strip("/")).exists()


@on_sqlite
@pytest.mark.parametrize(
    ("field", "old", "new", "left"),
    [
        ("body", "<h1>Town 1", "<h1>The town", BOTH),
        ("body", "It has 95,000 people", "Population: <b>95,000</b>", BOTH),
        ("body", "95,000", "300", {"model_refusal"}),
        ("section", "It is a town.", "It is small.", BOTH),
        ("section", "I cannot provide more details.", "", {"ungrounded_numbers"}),
        ("section", FAULTY, "It had 300 people in 1900.", set()),
    ],
)
def test_model_text_that_remains_is_still_checked(project, driver, server, field, old, new, left):
    driver.run()
    section = "--section", f"intro={FAULTY.replace(old, new)}"
    told = edit(project, *(body_with(project, old, new) if field == "body" else section))
    driver.run()
    assert (holds(driver), is_live(project)) == (left, not left)
    assert (told["outcome"], len(server.calls)) == ("review" if left else "publishes", 1)


@on_sqlite
def test_a_judges_finding_stands_until_its_words_go_and_is_not_paid_for_again(
    project, driver, server
):
    towns(project)["checks"]["ungrounded_claims"] = {"severity": "review", "model": "writer"}
    project.save()
    ruling = json.dumps({"1": {"words": "not a town", "verdict": "unsupported"}})
    server.script = lambda prompt, number: ruling if prompt[0] == "{" else "It is not a town."
    driver.run()
    assert edit(project, *body_with(project, "Town 1", "The town"))["outcome"] == "review"
    driver.run()
    assert holds(driver) == {"ungrounded_claims"}
    edit(project, *body_with(project, "not a town", "small"))
    driver.run()
    assert (is_live(project), len(server.calls)) == (True, 2)


@on_sqlite
@pytest.mark.parametrize(
    "order", ["together", "body first", "body first, drafted", "body last", "an older body last"]
)
def test_a_section_and_the_body_both_apply(project, driver, server, order):
    driver.run()
    heading, section = ("Town 1", "The town"), ("--section", "intro=It is *small*.")
    if order == "together":
        edit(project, *body_with(project, *heading), *section)
    elif order == "an older body last":
        body = body_with(project, *heading)
        edit(project, *section)
        edit(project, *body)
    elif order == "body last":
        edit(project, *section)
        edit(project, *body_with(project, *heading))
    else:
        edit(project, *body_with(project, *heading))
        if order.endswith("drafted"):
            driver.run()
        edit(project, *section)
    driver.run()
    assert "<h1>The town</h1><p>It is <em>small</em>.</p>" in html(project, PAGE)
    assert "95,000" not in html(project, PAGE)


@on_sqlite
@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--section", "intro=It is small."], "make this change in the body"),
        (["--title", " "], "the title must not be empty"),
        (["--keep"], "no edit of town/1 has been set aside"),
    ],
)
def test_an_edit_that_cannot_apply_is_refused_whole(project, driver, server, args, cause):
    driver.run()
    edit(project, *body_with(project, "95,000", "300"))
    before = shown(project)
    result = command(project, "review", "edit", "town/1", "--description", "New.", *args)
    assert (result.code, shown(project)) == (2, before)
    assert cause in result.err


@on_sqlite
def test_a_body_that_writes_over_an_edited_section_says_so(project, driver, server):
    driver.run()
    edit(project, "--section", "intro=It is small.")
    told = edit(project, "--body", "<h1>Town 1</h1><p>All new.</p>")
    assert "It writes over ada's edit of sections.intro" in told["next_step"]
    assert "edit_set_aside" in driver.events("town/1")
    stale = command(project, "review", "edit", "town/1", "--body", "<h1>Mine</h1>", "--by", "bob")
    assert "It writes over ada's edit of body" in stale.out


@on_sqlite
def test_words_that_the_body_has_lost_hold_nothing(project, driver, server):
    server.script = lambda prompt, number: "It is a town.\n\nIt has 95,000 people."
    driver.run()
    section = "--section", "intro=It is small.\n\nIt has 95,000 people."
    edit(project, *body_with(project, "<p>It has 95,000 people.</p>", ""), *section)
    driver.run()
    assert "It is small." in html(project, PAGE) and "95,000" not in html(project, PAGE)


@on_sqlite
def test_a_body_edit_as_an_earlier_release_stored_it_makes_the_same_revision(
    project, driver, server
):
    towns(project)["description"] = "{{ sections.intro }}"
    publish(project, driver)
    edit(project, "--body", "<h1>Town 1</h1><p>All new.</p>")
    with driver.worker().write() as tx:
        (saved,) = reviews.edits_of(tx, [driver.page("town/1").id]).values()
        reviews.save_edits(tx, [replace(saved, unedited={}, sources=[])])
    driver.run()
    with driver.read() as tx:
        (revision,) = revisions.load(tx, [driver.job("town/1").revision_id]).values()
    assert (revision.content.sections, holds(driver)) == (None, BOTH)  # the description has them


@on_sqlite
def test_a_generated_title_is_checked_for_as_long_as_its_words_show(project, driver, server):
    with_section(project, "seo", "Title {{ row.name }}", fields=SEO)
    towns(project).update(label="{{ row.name }}", title="{{ sections.seo.title }}")
    towns(project)["description"] = "{{ sections.seo.description }}"
    seo = {"title": "A town of 95,000", "description": "A town."}
    server.script = by_first_word(Introduce="It is a town.", Title=seo)
    publish(project, driver)
    assert edit(project, "--title", "The town of 95,000")["outcome"] == "review"
    assert edit(project, "--title", "The town")["outcome"] == "publishes"
    edit(project, *body_with(project, "Town 1", "Here"))
    edit(project, "--section", "seo.description=Mine.")
    driver.run()
    assert all(text in html(project, PAGE) for text in ("<title>The town", '"Mine."', "<h1>Here"))


@on_sqlite
@pytest.mark.slow
def test_text_that_new_facts_set_aside_is_shown_and_can_be_kept(project, driver, server):
    towns(project)["review"] = "all"
    publish(project, driver)
    edit(project, "--section", "intro=It is a town by the mill.")
    driver.run()
    project.rows[0]["population"] = 7
    publish(project, driver)
    assert "by the mill" not in shown(project)["content"]["body"]
    assert "intro: It is a town by the mill." in command(project, "review", "show", "town/1").out
    assert driver.events("town/1").count("edit_set_aside") == 1

    edit(project, "--keep")
    driver.run()
    assert shown(project)["edit"]["set_aside"] == {}
    assert command(project, "review", "approve", "town/1").code == 0
    driver.run()
    assert "by the mill" in html(project, PAGE)


@on_sqlite
def test_an_edit_can_be_tried_and_shows_before_it_is_drafted(project, driver, server):
    project.rows.append(town(4))
    server.script = lambda prompt, number: prompt.replace("Introduce", "This is")
    publish(project, driver)
    job = driver.job("town/1")
    result = command(project, "review", "edit", "town/1", "--title", "Town 4", "--dry-run")
    assert "+title: Town 4" in result.out and "town/4 has the same title" in result.out
    assert "If it is saved, it will wait for review (duplicate_title)" in result.out
    assert driver.job("town/1") == job

    assert command(project, "pause", "--reason", "a test").code == 0
    edit(project, "--title", "The first town")
    page = shown(project)
    assert (page["revision"], page["content"]["title"]) == (None, "The first town")
    assert "once the site is resumed" in page["next_step"]


@on_sqlite
def test_approving_one_cause_leaves_the_pages_that_others_hold(project, driver, server):
    project.rows += [town(4), town(7)]
    server.script = lambda prompt, number: FAULTY if "Town 1" in prompt else f"{prompt} Or 95,000."
    publish(project, driver)
    result = command(project, "review", "approve", "--check", "ungrounded_numbers")
    assert (result.code, result.out) == (0, "towns: 2 approved\n")
    assert "1 page left alone: it stays in review for model_refusal" in result.err
    driver.run()
    assert not is_live(project)
    command(project, "review", "approve", "--check", "ungrounded_numbers", "--all-causes")
    driver.run()
    assert is_live(project)


@pytest.mark.parametrize(
    ("first", "second", "code", "told"),
    [
        (["approve"], ["approve"], 0, "it has passed already (ada approved it at 20"),
        (["approve"], ["reject", "--reason", "no"], 2, "(ada approved it at 20"),
        (["reject", "--reason", "no"], ["approve"], 2, "(ada rejected it at 20"),
        (["edit", "--title", "Mine"], ["edit", "--title", "No, mine"], 2, "(ada edited it at 20"),
    ],
)
def test_the_second_to_decide_is_told_who_was_first(
    project, driver, server, first, second, code, told
):
    driver.run()
    seen = "town/1", "--revision", shown(project)["revision"]
    assert command(project, "review", *first, *seen, "--by", "ada").code == 0
    result = command(project, "review", *second, *seen, "--by", "bob")
    assert (result.code, result.out.split()[1]) == (code, "none")
    assert told in result.err
