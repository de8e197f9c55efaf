"""The console of a site in four languages."""

import pytest
from selectolax.lexbor import LexborHTMLParser

from seo_pipeline.console.diff import marked
from seo_pipeline_tests.console.test_accessibility import faults
from seo_pipeline_tests.support.atlas import Atlas
from seo_pipeline_tests.support.outcomes import on_sqlite

SITE = "/sites/atlas"


@pytest.fixture
def project(tmp_path):
    return Atlas(tmp_path / "atlas")


@pytest.fixture
def changed(project, driver):
    """All is live, and Munich and Tokyo wait for review in each language."""
    project.write("templates/country.html", "<h1>{{ row.country }}</h1><p>{{ _('Cities') }}</p>")
    driver.run()
    project.config["page_types"]["city"]["review"] = "all"
    project.set("Munich", population="7", summary_ar="تقع عاصمة بافاريا (München) على نهر كبير.")
    project.set(
        "Tokyo", population="8", summary_ja="日本の首都で、江戸という港町から発展しました。"
    )
    driver.run()
    return driver


def screen(client, path):
    response = client.get(f"{SITE}/{path}")
    assert response.status_code == 200, path
    return LexborHTMLParser(response.text)


def texts(page, selector):
    return [" ".join(node.text().split()) for node in page.css(selector)]


@on_sqlite
def test_the_overview_leads_to_a_locales_pages_and_gaps(changed, project, serve):
    project.write("locales/ja.po", 'msgid "Cities')  # broken since the last plan
    client = serve()
    overview = screen(client, "")
    assert texts(overview, "#locales tr:nth-child(4) td") == ["Japanese ja", *"5502041"]
    assert texts(overview, "#types a") == ["country", "city"]
    link = overview.css("#locales .name a")[2].attributes["href"]
    listed = screen(client, link.removeprefix(f"{SITE}/") + "&type=city")
    assert texts(listed, "[data-page]") == ["city/1@ja", "city/3@ja", "city/4@ja"]
    assert texts(listed, "[data-filter=type] a") == ["Any 5", "city 3", "country 2"]
    by_locale = ["Any 17", "Arabic 4", "German 4", "English 6", "Japanese 3"]
    assert texts(listed, "[data-filter=locale] a") == by_locale
    assert texts(screen(client, "untranslated"), "#ja td")[2:4] == ["city/2@ja", "name_ja is empty"]
    assert "lacks 1 message of the templates" in texts(screen(client, "untranslated"), "#ja")[0]
    history = screen(client, f"pages/{changed.page('city/1@ar').id}")
    assert "summary_ar: " in texts(history, ".timeline")[0]
    assert "every page of this type is reviewed" in texts(history, "#findings p")
    assert "untranslated: name_ja is empty" in screen(client, "pages?q=city/2@ja").text()
    assert texts(screen(client, "pages?q=city/1@DE"), "h1") == ["München"]
    assert client.get(f"{SITE}/pages.csv?locale=JA").text.count('"atlas","ja"') == 5
    assert client.get(f"{SITE}/pages?locale=fr").status_code == 400
    assert 'untranslated_pages{locale="ja",site="atlas"} 4.0' in client.get("/metrics").text


def test_a_reviewer_works_through_one_locale(changed, serve):
    client = serve()
    queue = screen(client, "review?locale=ar")
    assert texts(queue, ".queue a[lang=ar][dir=rtl]") == ["ميونخ", "طوكيو"]
    assert texts(queue, "option[value=all]") == ["All 2 in this list"]
    first, second = (changed.page(f"city/{n}@ar").id for n in (1, 3))
    page = screen(client, f"review/{first}?locale=ar")
    assert page.css_first("[data-key=n]").attributes["href"] == f"{SITE}/review/{second}?locale=ar"
    assert texts(page, ".versions a") == ["English", "German", "Japanese", "Arabic"]
    editors = {
        box.attributes["name"]: box.attributes["dir"] for box in page.css("#edit [lang=ar][name]")
    }
    assert editors == {"title": "rtl", "description": "rtl", "body": "rtl"}
    form = {
        field.attributes["name"]: field.attributes["value"] for field in queue.css("#bulk > input")
    }
    client.post(f"{SITE}/review", data={**form, "scope": "all", "action": "approve"})
    left = ["Any 6", "English 2", "German 2", "Japanese 2", "Arabic 0"]
    assert texts(screen(client, "review"), ".side a")[-5:] == left


@pytest.mark.slow
@on_sqlite
def test_the_pages_of_a_dropped_locale_are_shown_until_they_are_down(changed, project, serve):
    client, page = serve(), changed.page("city/1@ar").id
    del project.config["locales"]["ar"]
    project.config["destination"] = {"path": "elsewhere"}  # which the guard always holds
    project.save()
    assert changed.plan().held
    assert texts(screen(client, "plan"), "#locales td")[-2:] == ["Arabic", "7 removed"]
    del project.config["destination"]
    project.save()
    changed.plan()
    assert texts(screen(client, ""), "#locales .name")[-1] == "Arabic ar dropped"
    for path in (f"pages/{page}", f"review/{page}", f"revision/{page}", "review?locale=ar"):
        screen(client, path)
    changed.run()
    assert len(screen(client, "pages?locale=ar&status=removed").css("[data-row]")) == 7
    assert len(screen(client, "").css("#locales .name")) == 3


def test_a_diff_marks_single_han_characters_and_parts_prose_from_markup():
    _, added = marked(["", "", "@@", "-<p>江戸という漁村</p>", "+<p>江戸という港町</p>"])
    assert list(added.passages()) == [
        (False, [("<p>", False)]),
        (True, [("江戸という", False), ("港町", True)]),
        (False, [("</p>", False)]),
    ]


@pytest.mark.slow
@on_sqlite
def test_the_screens_work_on_a_phone_and_by_keyboard(changed, serve, browser):
    page = changed.page("city/2@ar").id
    tab, found = browser.new_page(base_url=str(serve().base_url)), {}
    for path in ("", "untranslated", f"review/{page}"):
        tab.goto(f"{SITE}/{path}")
        for width in (375, 1280):
            tab.set_viewport_size({"width": width, "height": 800})
            found |= dict.fromkeys(faults(tab, dark=False), f"{path} at {width}")
    assert not found
