import pytest
from playwright.sync_api import expect

from seo_pipeline.ledger.catalog import reviews

expect.set_options(timeout=30_000)


@pytest.fixture
def tab(flagged_once, serve, browser):
    """On the list of pages in review."""
    tab = browser.new_page(base_url=str(serve().base_url))
    tab.goto("/sites/towns/review")
    return tab


def test_a_flagged_page_is_edited_approved_and_published(tab, flagged_once, project):
    tab.get_by_role("link", name="Town 5", exact=True).click()
    expect(tab.frame_locator("[name=preview]").locator("h1")).to_have_text("Town 5")
    url = tab.url
    tab.keyboard.press("e")
    tab.locator("[name=title]").fill("Fifth Town")
    tab.locator("[name=body]").fill("<h1>Fifth Town</h1>\n<p>Known for its bridges.</p>")
    tab.get_by_role("button", name="Save for review").click()
    expect(tab.get_by_role("status")).to_contain_text("it will wait for review")

    flagged_once.run()
    expect(tab.frame_locator("[name=preview]").locator("main")).to_contain_text(
        "Known for its bridges."
    )
    file = project.public / "region-2/town-5/index.html"
    assert not file.exists()
    expect(tab.get_by_role("button", name="Approve")).to_be_visible()
    tab.keyboard.press("a")
    expect(tab.get_by_role("status")).to_have_text("Approved 1 page.")
    assert tab.url != url

    tab.goto(url)
    flagged_once.run()
    expect(tab.get_by_role("status")).to_contain_text("Published and live")
    assert "Known for its bridges." in file.read_text()
    page = flagged_once.page("town/5")
    with flagged_once.read() as tx:
        assert set(reviews.edits_of(tx, [page.id])[page.id].fields) == {"title", "body"}


def test_an_approval_of_a_superseded_revision_is_refused(tab, flagged_once, project):
    tab.get_by_role("link", name="Town 5", exact=True).click()
    expect(tab.frame_locator("[name=preview]").locator("main")).to_contain_text("1005")
    project.rows[4]["population"] = 4321
    project.save()
    flagged_once.run()
    tab.get_by_role("button", name="Approve").click()
    expect(tab.get_by_role("alert")).to_contain_text("superseded")
    expect(tab.frame_locator("[name=preview]").locator("main")).to_contain_text("4321")
    flagged_once.run()
    assert not (project.public / "region-2/town-5").exists()


def test_a_list_is_cleared_from_the_keyboard(tab, flagged_once):
    for key in "jxjxr":
        tab.keyboard.press(key)
    expect(tab.get_by_role("heading", name="Reject 2 pages")).to_be_visible()
    tab.keyboard.type("a bad pair")
    with tab.expect_navigation():
        tab.keyboard.press("Control+Enter")
    expect(tab.get_by_role("status")).to_have_text("Rejected 2 pages.")
    tab.locator("[name=scope]").select_option("all")
    tab.keyboard.press("a")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("status")).to_have_text("Approved 10 pages.")
    flagged_once.run()
    assert flagged_once.statuses() == {"succeeded": 13, "canceled": 2}


def test_a_preview_runs_no_script_framed_or_opened_directly(tab, flagged_once, project):
    script = "<script>document.querySelector('h1').textContent = 'ran'</script>"
    project.write("templates/town.html", "<h1>{{ row.name }}</h1><p>A town.</p>" + script)
    flagged_once.run()
    tab.goto(f"/sites/towns/review/{flagged_once.page('town/5').id}")
    expect(tab.frame_locator("[name=preview]").locator("h1")).to_have_text("Town 5")
    html = tab.goto(tab.locator("[name=preview]").get_attribute("src")).text()
    expect(tab.locator("h1")).to_have_text("Town 5")

    unguarded = tab.context.browser.new_page()
    unguarded.set_content(html)
    expect(unguarded.locator("h1")).to_have_text("ran")
