import csv

import pytest
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser as Html

from seo_pipeline.ledger.history import page_changes
from seo_pipeline.operations.pages import page_list, page_search
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.outcomes import on_sqlite, town

SITE = "/sites/towns"


def listed(response):
    return [name.text() for name in Html(response.text).css("[data-page]")]


def counts(response, name):
    links = Html(response.text).css(f"[data-filter={name}] a:has(b)")
    return {link.text(deep=False).strip(): int(link.css_first("b").text()) for link in links}


@on_sqlite
def test_a_name_or_any_spelling_of_a_url_goes_straight_to_its_page(driver, project, serve):
    project.config["base_url"] += "/atlas"
    project.save()
    driver.run()
    project.rows[4]["name"] = "Moved"
    project.save()
    driver.run()
    client = serve()
    for text in (
        "town/5",
        "https://towns.example/atlas/region-2/moved/",
        "http://www.towns.example/atlas/region-2/moved/?utm=1#top",
        "towns.example/atlas/region-2/town-5",
        "/atlas/Region-2/Moved/",
        "region-2/town-5/",
    ):
        landed = client.get(f"{SITE}/pages", params={"q": text}).url.path
        assert landed == f"{SITE}/pages/{driver.page('town/5').id}", text
    started = client.get(f"{SITE}/pages", params={"q": "towns.example/atlas/region-1/town"})
    assert sorted(listed(started)) == ["town/1", "town/10", "town/4", "town/7"]


def test_filters_combine_add_up_and_export(flagged, project, serve, monkeypatch):
    project.rows += [town(13, population="many"), town(14, "=Town 1")]
    del project.rows[11]
    project.save()
    flagged.run()
    client = serve()

    def find(**query):
        return client.get(f"{SITE}/pages", params=query)

    statuses = {"Any": 17, "Failed": 1, "Ready for review": 12, "Removed": 1, "Succeeded": 3}
    assert counts(find(), "status") == statuses
    assert counts(find(), "type") == {"Any": 17, "region": 3, "town": 14}
    for label, count in list(statuses.items())[1:]:
        assert len(listed(find(status=label.lower().replace(" ", "_")))) == count
    assert counts(find(q="12"), "status") == {"Any": 1, "Removed": 1}
    narrowed = {"q": "town 14", "type": "town", "finding": "review_all"}
    assert listed(find(**narrowed)) == ["town/14"]
    assert counts(find(**narrowed), "status") == {"Any": 1, "Ready for review": 1}
    assert (
        listed(find(finding="review_all", type="region")) == listed(find(finding="review%")) == []
    )
    assert listed(find(q="zzz\x00")) == []
    assert find(status="nope").status_code == 400

    link = Html(find(**narrowed).text).css_first(".total a").attributes["href"]
    file = client.get(link).content.decode()
    (row,) = csv.DictReader(file.removeprefix("\ufeff").splitlines())
    assert (row["page"], row["title"]) == ("town/14", "'=Town 1")
    flags = "--search", "town 14", "--type", "town", "--finding", "review_all"
    assert command(project, "pages", "list", "--csv", *flags).out == file
    assert command(project, "pages", "list", "--status", "removed").out.startswith(
        "town/12  removed"
    )

    assert command(project, "pages", "list", "--status", "failed").out.endswith("1 page, 0 live\n")

    monkeypatch.setattr(page_search, "SCREENFUL", 7)
    monkeypatch.setattr(page_list, "_PAGES_AT_ONCE", 5)
    for query, untitled in (({"type": "town"}, None), ({"type": "town", "q": "town"}, 13)):
        first = find(**query)
        second = client.get(Html(first.text).css_first("[rel=next]").attributes["href"])
        both = listed(first) + listed(second)
        assert sorted(both) == sorted(f"town/{n}" for n in range(1, 15) if n != untitled)
        exported = client.get(f"{SITE}/pages.csv", params=query).text.splitlines()[1:]
        assert [row[0] for row in csv.reader(exported)] == both


def test_a_records_whole_list_is_paged(driver, project, serve, monkeypatch):
    monkeypatch.setattr(page_search, "SCREENFUL", 2)
    driver.run()
    with driver.read() as tx:
        first = page_changes.last_event_id(tx) + 1
    for number in (1, 4, 9):
        project.rows[number]["population"] = 1
    project.save()
    driver.plan()
    driver.work()
    (deploy,) = driver.deploy().deploys
    client = serve()
    for query in (f"deploy={deploy.id}", f"partition=town/0000&events={first}-99999"):
        response = client.get(f"{SITE}/pages?{query}")
        rest = client.get(Html(response.text).css_first("[rel=next]").attributes["href"])
        assert sorted(listed(response) + listed(rest)) == ["town/10", "town/2", "town/5"]
    assert listed(client.get(f"{SITE}/pages?partition=town/0000&events=1-99999&run=other")) == []
    assert client.get(f"{SITE}/pages?partition=town/0000&events=all").status_code == 400


@pytest.mark.slow
@on_sqlite
def test_a_page_is_found_and_its_history_read_on_a_phone(driver, project, serve, browser):
    project.rows[4]["name"] = "London Heathrow International Airport"
    project.save()
    driver.run()
    for population in (7, 8):
        project.rows[4]["population"] = population
        project.save()
        driver.run()
    tab = browser.new_page(base_url=str(serve().base_url), viewport={"width": 375, "height": 700})
    clipped = """[...document.querySelectorAll("html, .card")]
        .filter((box) => box.scrollWidth > box.clientWidth).length"""
    tab.goto(f"{SITE}/pages")
    tab.get_by_label("Search these pages").fill("heathrow")
    tab.keyboard.press("Enter")
    expect(tab.locator("[data-row]")).to_have_count(1)
    link = tab.get_by_role("link", name="London Heathrow")
    assert link.bounding_box()["width"] > 200
    assert tab.evaluate(clipped) == 0

    link.click()
    expect(tab.locator("h1")).to_have_text("London Heathrow International Airport")
    expect(tab.locator(".timeline")).to_contain_text("population changed from 7 to 8")
    expect(tab.locator(".diff mark")).to_have_text(["7", "8"])
    tab.locator("[name=from]").select_option(index=2)
    tab.get_by_role("button", name="Compare").click()
    expect(tab.locator(".diff mark")).to_have_text(["1005", "8"])
    assert tab.evaluate(clipped) == 0


@on_sqlite
def test_a_search_that_is_too_broad_to_count_is_ranked_and_paged(
    driver, project, serve, monkeypatch
):
    project.rows[-1]["name"] = "Town"
    project.save()
    driver.run()
    monkeypatch.setattr(page_search, "MOST_COUNTED", 2)
    monkeypatch.setattr(page_search, "SCREENFUL", 10)
    client = serve()
    first = Html(client.get("/sites/towns/pages?q=town&type=town").text)
    rest = Html(client.get(first.css_first("[rel=next]").attributes["href"]).text)
    titles = [link.text() for html in (first, rest) for link in html.css("[data-row] a")]
    assert (titles[0], len(set(titles)), rest.css("[rel=next]")) == ("Town", 12, [])
    assert "Too many pages" in first.text() and not first.css("[data-filter] b")
    assert {"town", "region"} <= {link.text() for link in first.css("[data-filter=type] a")}
