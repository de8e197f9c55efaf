"""Every screen and dialog, on a phone and on a desk, by axe-core and by the Tab key."""

import re
import shutil

import pytest
from axe_playwright_python.base import AXE_SCRIPT

from seo_pipeline.stages.audit.auditor import audit
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.model_server import ModelServer
from seo_pipeline_tests.support.outcomes import on_sqlite, town
from seo_pipeline_tests.support.written_site import towns, with_model, with_section

SITE, TOKEN = "/sites/towns", "sesame-for-the-tests"
LONG_NAME = "Llanfairpwllgwyngyllgogerychwyrndrobwllllantysiliogogogoch"

# A frame holds the site's own page, which is its templates' doing.
VIOLATIONS = """async (options) => {
    const {violations} = await axe.run(document, {iframes: false, ...options});
    const start = (node) => node.html.slice(0, 120);
    return violations.map((rule) => `${rule.id}: ${rule.nodes.slice(0, 3).map(start)}`);
}"""

# A card that scrolls hides its text as well as a page that does.
OVERFLOWING = """() => [...document.querySelectorAll("html, .card, dialog[open]")]
    .filter((box) => box.scrollWidth > box.clientWidth + 1)
    .map((box) => `overflows: ${box.outerHTML.slice(0, 120)}`)"""

CRUSHED = """() => [...document.querySelectorAll("td")]
    .filter((cell) => cell.checkVisibility() && cell.innerText.length > 30 && cell.clientWidth < 90)
    .map((cell) => `too narrow to read: ${cell.innerText.slice(0, 60)}`)"""

WATCH_FOCUS = """() => {
    const root = document.querySelector("dialog[open]") ?? document;
    const controls = "a[href], button, input, select, textarea, summary, [tabindex='0']";
    const isInTabOrder = (control) => control.type !== "radio" || control.checked;
    window.unreached = new Set([...root.querySelectorAll(controls)].filter(
        (control) => control.checkVisibility() && !control.disabled && isInTabOrder(control)));
    window.onkeyup = () => {
        const control = document.activeElement, style = getComputedStyle(control);
        const box = control.getBoundingClientRect();
        const isOnScreen = box.width > 1 && box.right > 0 && box.left < innerWidth;
        if (style.outlineStyle !== "none" && isOnScreen) unreached.delete(control);
    };
    return unreached.size;
}"""
UNREACHED = (
    "() => [...unreached].map((control) => `no visible focus: ${control.outerHTML.slice(0, 120)}`)"
)
_STOPS_IN_A_FRAME = 60


def faults(tab, *, dark):
    if not tab.evaluate("'axe' in window"):
        tab.evaluate(AXE_SCRIPT)  # a script tag would be refused by the content security policy
    found = tab.evaluate(VIOLATIONS, {}) + tab.evaluate(OVERFLOWING) + tab.evaluate(CRUSHED)
    if dark:
        tab.emulate_media(color_scheme="dark")
        found += [
            f"dark {fault}" for fault in tab.evaluate(VIOLATIONS, {"runOnly": "color-contrast"})
        ]
        tab.emulate_media(color_scheme="light")
    left = tab.evaluate(WATCH_FOCUS)
    presses = 2 * left + _STOPS_IN_A_FRAME
    while left and presses > 0:
        for _ in range(max(left, 5)):
            tab.keyboard.press("Tab")
            presses -= 1
        left = tab.evaluate("unreached.size")
    return found + tab.evaluate(UNREACHED)


@pytest.fixture
def troubled(project, driver):
    """A site with something for each part of each screen to show."""
    project.rows = [town(n) for n in range(1, 15)]
    project.rows[0] |= {"name": LONG_NAME, "notes": "A cell that runs on. " * 40}
    with ModelServer() as server:
        server.script = lambda prompt, _: (
            "It has 77 bridges." if "9999" in prompt else "It is calm."
        )
        with_model(project, server, max_spend_per_day=1000)
        with_section(project, "intro", "Describe {{ row.name }} of {{ row.population }} people.")
        template = project.directory / "templates/town.html"
        template.write_text(template.read_text() + "{{ sections.intro }}")
        project.save()
        driver.run()
        towns(project).update(review="flagged", require=["population"])
        project.rows[0]["population"], project.rows[1]["population"] = 9999, ""
        project.save()
        driver.run()
        command(project, "review", "edit", "town/1", "--title", "Town 3", "--body", "<h1>Mine</h1>")
        project.rows[0]["region"] = "Region 2"  # which sets the body aside
        project.save()
        driver.run()
    assert driver.job("town/1").status == "ready_for_review"
    shutil.rmtree(project.public / "region-1/town-3")
    audit(driver.worker())
    del project.rows[3:]
    project.save()
    assert driver.plan().held
    command(project, "pause", "--only", "deploy", "--reason", LONG_NAME)
    return driver


def serve_beside_a_broken_site(project, serve):
    (folder := project.directory / "towns").mkdir()
    for name in ("site.yaml", "towns.csv", "intro.txt", "templates"):
        (project.directory / name).rename(folder / name)
    project.write("other/site.yaml", "name: [")
    return serve()


@pytest.mark.slow
@on_sqlite
def test_every_screen_works_on_a_phone_and_by_keyboard(troubled, project, serve, browser):
    page, live = troubled.page("town/1").id, troubled.page("town/3").id
    paths = ["", "plan", "pause", "review", f"review/{page}", f"review/{live}", "browse", "pages"]
    paths += ["pages?q=town", "pages?status=pending", f"pages/{page}", "pages/0", "search"]
    tab = browser.new_page(base_url=str(serve(token=TOKEN).base_url))
    found = {}

    def check(name):
        for width in (375, 1280):
            tab.set_viewport_size({"width": width, "height": 800})
            for fault in faults(tab, dark=width == 1280):
                found.setdefault(fault, f"{name} at {width}")

    def log_in():
        tab.get_by_label("Your name").fill("Ada Lovelace")
        tab.get_by_label("Token").fill(TOKEN)
        with tab.expect_navigation():
            tab.keyboard.press("Enter")

    tab.goto(f"{SITE}/")
    check("login")
    log_in()
    tab.locator(".menu summary").click()
    check("menu")
    for path in paths:
        tab.goto(f"{SITE}/{path}")
        tab.evaluate("for (const box of document.querySelectorAll('main details')) box.open = true")
        check(path)
        if path == "review":
            tab.locator("input[name=page]").first.check()
        for opener in tab.locator("[data-open]:visible").all() if path != f"review/{live}" else ():
            opener.press("Enter")
            check(f"{path}, dialog {tab.locator('dialog[open]').get_attribute('id')}")
            tab.keyboard.press("Escape")
    tab.goto(f"{SITE}/review/{page}")
    assert tab.get_by_role("region", name=re.compile("Its twin|set aside")).count() == 2
    tab.goto(f"{SITE}/review/{live}")
    assert "Missing" in tab.get_by_role("status").last.inner_text()
    tab.goto(f"{SITE}/pause")
    tab.context.clear_cookies()
    tab.get_by_role("button", name="Resume").click()
    log_in()
    check("resend")
    tab.goto(str(serve_beside_a_broken_site(project, serve).base_url))
    check("sites")
    assert not found, "\n".join(f"{place}: {fault}" for fault, place in found.items())
