"""A manager's day in a real browser: the live overview, a held plan, a pause and a lapsed login."""

import shutil

import pytest
from playwright.sync_api import expect

from seo_pipeline.stages.audit.auditor import audit
from seo_pipeline_tests.support import hooks
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.model_server import ModelServer
from seo_pipeline_tests.support.outcomes import on_sqlite, publish
from seo_pipeline_tests.support.written_site import with_model, with_section

TOKEN = "sesame-for-the-tests"


def log_in(tab):
    tab.get_by_label("Your name").fill("Bo")
    tab.get_by_label("Token").fill(TOKEN)
    tab.get_by_role("button", name="Log in").click()


@pytest.mark.slow
@on_sqlite
def test_a_manager_sees_trouble_arrive_and_steps_in(project, driver, serve, browser):
    publish(project, driver)
    tab = browser.new_page(base_url=str(serve(token=TOKEN).base_url))
    tab.clock.install()
    tab.goto("/sites/towns/")
    log_in(tab)
    needs = tab.locator("#needs")
    expect(needs).to_contain_text("Nothing needs you")

    tab.get_by_role("searchbox").fill("half a wo")
    days = tab.get_by_text("Day by day")
    days.press("Enter")
    shutil.rmtree(project.public / "region-1/town-1")
    audit(driver.worker())
    del project.rows[1:]
    project.save()
    driver.plan()
    tab.clock.fast_forward(5000)
    expect(needs).to_contain_text("1 missing")
    expect(needs).not_to_contain_text("Nothing needs you")
    expect(days).to_be_focused()
    expect(tab.locator("#published table")).to_be_visible()
    expect(tab.get_by_role("searchbox")).to_have_value("half a wo")

    tab.get_by_role("link", name="Read the plan").press("Enter")
    expect(tab.locator("#removed")).to_contain_text("Town 12")
    tab.get_by_role("button", name="Confirm this plan").press("Enter")
    expect(tab.locator("#decisions")).to_contain_text("Bo confirmed a held plan")

    tab.get_by_role("link", name="Pause", exact=True).press("Enter")
    tab.get_by_label("Why you are pausing").fill('a "bad" <export>')
    tab.context.clear_cookies()
    tab.keyboard.press("Enter")
    log_in(tab)
    tab.get_by_role("button", name="Send it now").click()
    expect(needs).to_contain_text('Bo paused the site: a "bad" <export>')

    tab.keyboard.press("/")
    expect(tab.get_by_role("searchbox")).to_be_focused()
    tab.locator(".menu summary").click()
    tab.get_by_label("Single-key shortcuts").uncheck()
    tab.reload()
    tab.keyboard.press("/")
    expect(tab.get_by_role("searchbox")).not_to_be_focused()
    tab.locator(".menu summary").click()
    tab.get_by_role("button", name="Log out").click()
    tab.goto("/sites/towns/")
    expect(tab.get_by_role("heading")).to_have_text("Log in")


@pytest.mark.slow
@on_sqlite
def test_the_overview_gives_true_numbers_and_causes(project, driver, serve, browser):
    project.config["page_types"]["region"]["review"] = "all"
    with ModelServer() as server:
        with_model(project, server, max_spend_per_day=0.01)
        with_section(project, "intro", "Describe {{ row.name }}.")
        project.config["queue"] = {"max_attempts": 1}
        hooks.configure(project, hooks.python("raise SystemExit(3)"))
        driver.run()
        command(project, "review", "reject", "region/Region 1", "--reason", "dull")
        command(project, "review", "approve", "region/Region 2", "region/Region 3")
        driver.run()
    tab = browser.new_page(base_url=str(serve().base_url))
    tab.goto("/sites/towns/")
    expect(tab.locator(".flow .deploy strong")).to_have_text("2")
    expect(tab.locator("#needs")).to_contain_text("The model writer is stopped")
    expect(tab.locator("#waiting td").first).to_have_text("A stopped model")
    cells = tab.locator("#types tr", has_text="region").locator(".number")
    expect(cells).to_have_text(["2", "0", "0", "0", "1", "3"])

    for name, damage in (("templates/town.html", "{% if %}"), ("towns.csv", None)):
        file = project.directory / name
        sound = file.read_text()
        file.write_text(damage) if damage else file.unlink()
        assert command(project, "run").code == 2
        tab.reload()
        expect(tab.locator("#needs")).to_contain_text(name)
        expect(tab.locator("#latest li", has_text="Last run")).to_contain_text("failed")
        file.write_text(sound)
