"""An editor at work in a browser, on pages that are held for what a model wrote."""

import pytest
from playwright.sync_api import expect

from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.model_server import ModelServer
from seo_pipeline_tests.support.outcomes import html, on_sqlite, publish, town
from seo_pipeline_tests.support.written_site import FAULTY, with_faulty_intros

pytestmark = [pytest.mark.slow, on_sqlite]
PAGE = "/region-1/town-1/"


@pytest.fixture
def server(project, driver):
    with ModelServer() as server:
        with_faulty_intros(project, server)
        driver.run()
        yield server


@pytest.fixture
def tab(server, driver, serve, browser):
    tab = browser.new_page(base_url=str(serve().base_url))
    tab.goto(f"/sites/towns/review/{driver.page('town/1').id}")
    return tab


def field(tab, name):
    return tab.locator(f"#edit textarea[name='{name}']")


def retype(tab, name, old, new):
    field(tab, name).fill(field(tab, name).input_value().replace(old, new))


def save(tab, label):
    with tab.expect_navigation():
        tab.get_by_role("button", name=label, exact=True).click()


def preview(tab):
    return tab.frame_locator("[name=preview]")


def test_an_editor_sees_the_evidence_and_the_result_before_saving(tab, project, driver):
    expect(preview(tab).locator("mark")).to_have_text(["95,000", "I cannot provide"])
    expect(tab.locator(".told pre")).to_have_text("Introduce Town 1, home to 1001.")

    with tab.expect_popup() as opened:
        preview(tab).get_by_role("link", name="Its region").click()
    expect(opened.value.locator("h1")).to_have_text("Towns in Region 1")
    expect(preview(tab).locator("h1")).to_have_text("Town 1")
    tab.keyboard.press("e")
    field(tab, "description").fill("Typed and canceled.")
    tab.get_by_role("button", name="Cancel").click()

    tab.keyboard.press("e")
    field(tab, "title").fill(" ")
    expect(tab.locator("[data-outcome]")).to_contain_text("the title must not be empty")
    field(tab, "title").fill("Town 1")
    retype(tab, "body", "<h1>Town 1", "<h1>The town")
    result = tab.frame_locator("#edit iframe")
    expect(result.locator("h1")).to_have_text("The town")
    expect(result.locator("mark")).to_have_count(2)
    save(tab, "Save for review")
    expect(tab.get_by_role("status")).to_contain_text("Saved. Next, it will wait for review")
    expect(tab.get_by_role("status")).to_contain_text("Nothing is running now")
    expect(preview(tab).locator("h1")).to_have_text("The town")
    driver.run()
    expect(tab.get_by_role("button", name="Approve")).to_be_visible()
    assert not (project.public / PAGE.strip("/")).exists()

    tab.keyboard.press("e")
    field(tab, "sections.intro").fill("It is small.")
    retype(tab, "body", "Its region", "Around it")
    expect(result.locator("main")).to_contain_text("It is small.")
    save(tab, "Save and publish")
    driver.run()
    page = html(project, PAGE)
    assert all(text in page for text in ("<h1>The town", "It is small.", "Around it"))
    assert "Typed and canceled" not in page and "95,000" not in page


def test_typed_text_outlives_a_conflict_and_a_changed_fact(tab, project, driver):
    tab.keyboard.press("e")
    field(tab, "sections.intro").fill("It is by the mill. It has 95,000 people.")
    command(project, "review", "edit", "town/1", "--title", "The town of Bob", "--by", "bob")
    with tab.expect_navigation():
        tab.keyboard.press("Control+Enter")
    expect(tab.get_by_role("alert")).to_contain_text("bob edited it at")
    expect(tab.get_by_role("alert").locator("textarea")).to_have_count(1)
    tab.get_by_role("button", name="Edit with this text").click()
    expect(field(tab, "title")).to_have_value("The town of Bob")
    save(tab, "Save for review")
    driver.run()

    project.rows[0]["population"] = 7
    publish(project, driver)
    tab.reload()
    expect(preview(tab).locator("main")).not_to_contain_text("by the mill")
    expect(tab.get_by_label("The edited sections.intro")).to_contain_text("by the mill")
    tab.get_by_role("button", name="Edit with this text").click()
    expect(tab.locator("[data-findings]")).to_contain_text("95,000")
    retype(tab, "sections.intro", "95,000", "7")
    save(tab, "Save and publish")
    driver.run()
    assert "by the mill" in html(project, PAGE) and "The town of Bob" in html(project, PAGE)


def test_decisions_on_a_cause_and_by_two_people_and_a_twin(tab, server, project, driver):
    project.rows += [town(4), town(7, "Town 4")]
    server.script = lambda prompt, number: FAULTY.splitlines()[0]
    publish(project, driver)
    tab.goto(f"/sites/towns/review/{driver.page('town/7').id}")
    twin = tab.get_by_role("region", name="Its twin")
    expect(twin.get_by_role("link")).to_have_text("town/4")
    expect(twin.frame_locator("iframe").locator("h1")).to_have_text("Town 4")
    own = tab.get_by_role("region", name="This page")
    assert twin.bounding_box()["y"] == own.bounding_box()["y"]

    command(project, "review", "approve", "town/7", "--by", "bob")
    tab.keyboard.press("a")
    expect(tab.get_by_role("alert")).to_contain_text("passed already (bob approved it at")

    for includes, told in (
        (False, "it stays in review for model_refusal"),
        (True, "Approved 1 page."),
    ):
        tab.goto("/sites/towns/review?check=ungrounded_numbers")
        tab.locator("[name=scope]").select_option("all")
        tab.keyboard.press("a")
        tab.get_by_label("Include the pages").set_checked(includes)
        tab.get_by_role("dialog").get_by_role("button", name="Approve").click()
        expect(tab.locator("main")).to_contain_text(told)
        driver.run()
        assert (project.public / PAGE.strip("/")).exists() == includes
        assert driver.job("town/4").status == "succeeded"


def test_an_edit_and_its_filter_outlive_a_lapsed_sign_in(server, driver, serve, browser):
    tab = browser.new_page(base_url=str(serve(token="sesame").base_url))

    def log_in():
        tab.get_by_label("Your name").fill("Ada")
        tab.get_by_label("Token").fill("sesame")
        with tab.expect_navigation():
            tab.keyboard.press("Enter")

    tab.goto(f"/sites/towns/review/{driver.page('town/1').id}?check=model_refusal")
    log_in()
    tab.keyboard.press("e")
    tab.context.clear_cookies()
    field(tab, "sections.intro").fill("It is by the mill.\n\nIt is small.")
    save(tab, "Save")
    log_in()
    save(tab, "Send it now")
    expect(preview(tab).locator("main p")).to_have_text(["It is by the mill.", "It is small."])
    assert tab.url.endswith("?check=model_refusal")
