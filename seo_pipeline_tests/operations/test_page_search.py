import re

import pytest

from seo_pipeline.ledger.search import listings
from seo_pipeline.operations.pages import page_search
from seo_pipeline.operations.pages.page_search import Question
from seo_pipeline_tests.released.test_releases import RELEASES, unpack
from seo_pipeline_tests.support import ledgers
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.outcomes import on_sqlite, town

TITLES = {
    "EGLL": "London Heathrow Airport",
    "a": "Heathrow Hotel and London Heliport",
    "b": "Große Straße",
    "c": "Tromsø Łódź São Paulo",
    "d": "東京国際空港",
    "e": "京都",
    "f": 'O\'Hare AND "Near" (x)*',
    "g": "ΑΘΉΝΑΣ Москва दिल्ली",
    "h": "Old York",
    "i": "York Old",
}
FINDS = {
    "Heathrow": ["EGLL", "a"],
    "egll": ["EGLL"],
    "airp LOND": ["EGLL"],
    "york old": ["i", "h"],
    "old york": ["h", "i"],
    "grosse STRASSE": ["b"],
    "tromso lodz sao": ["c"],
    "SÃO": ["c"],
    "国際空港": ["d"],
    "京": ["e", "d"],
    "港": ["d"],
    "東京都": [],
    "ohare": ["f"],
    "o'hare": ["f"],
    "αθηνας моск दिल": ["g"],
    "दल": [],
    '"near" AND (x': ["f"],
    "heathrow OR york": [],
    "words:york -old": [],
    "york' | !\\ :*": ["h", "i"],
    "town/eg": ["EGLL"],
    "%": [],
    "x" * 5000: [],
    "http://[": [],
}


def found(driver, text, **filters):
    with driver.read() as tx:
        pages = page_search.find(tx, Question(text, **filters)).pages
    return [page.page.removeprefix("town/") for page in pages]


def searched(project, text):
    listed = command(project, "pages", "list", "--search", text, "--json").site["pages"]
    return [page["page"] for page in listed]


def test_words_are_found_whatever_their_case_accents_and_script(driver, project):
    project.rows = [town(1, title) | {"id": key} for key, title in TITLES.items()]
    for number, row in enumerate(project.rows):
        row["notes"] = f"n{number}"
    project.config["page_types"]["town"]["url"] = "/{{ row.notes }}/"
    project.save()
    driver.run()
    assert {text: found(driver, text) for text in FINDS} == FINDS


@pytest.mark.slow
def test_search_follows_edits_rollbacks_and_renames(driver, project):
    def run():
        project.save()
        driver.run()

    towns = project.config["page_types"]["town"]
    towns["title"] = "{{ row.notes or row.name }}"
    project.rows[0]["notes"] = "Alder"
    project.rows.append(town(1, population="many") | {"id": "BROKEN"})
    run()
    assert found(driver, "broken", status="failed") == ["BROKEN"]
    towns["review"], project.rows[0]["notes"] = "all", "Birch"
    run()
    assert found(driver, "alder") == found(driver, "birch", finding="review_all") == ["1"]
    command(project, "review", "edit", "town/1", "--title", "Cedar")
    run()
    command(project, "review", "approve", "town/1")
    run()
    assert [found(driver, word) for word in ("alder", "birch", "cedar")] == [[], [], ["1"]]
    command(project, "rollback", "town/1")
    run()
    assert [found(driver, word) for word in ("alder", "cedar")] == [["1"], []]
    project.config["page_types"]["place"] = project.config["page_types"].pop("town")
    project.save()
    driver.plan("ada")
    assert found(driver, "alder", type="place") == ["place/1"]
    if driver.ledger.file:
        check = "INSERT INTO seo_search (seo_search, rank) VALUES ('integrity-check', 1)"
        ledgers.execute(project, check)


@on_sqlite
def test_a_change_to_neither_title_nor_path_writes_no_listing(driver, project, monkeypatch):
    driver.run()
    indexed = []
    monkeypatch.setattr(listings.text_index, "add", lambda _, ids: indexed.extend(ids))
    project.rows[0]["population"] = 1
    project.rows[1]["name"] = "Moved"
    project.save()
    driver.run()
    assert set(indexed) == {driver.page("town/2").id}


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_released_ledger_is_searchable_and_so_is_its_backup(
    project, database_url, release, tmp_path
):
    unpack(release, project, database_url)
    expected = {
        "fourth": ["town/4"],
        "towns.example/region-1/town-1": ["town/1"],
        "town 3 15": ["town/15"],
        "17": ["town/17"],
    }
    assert {text: searched(project, text) for text in expected} == expected
    told = "".join(command(project, "explain", f"town/{n}").out for n in (1, 2, 4, 12, 14, 17))
    assert "Rejected by operator" in told
    assert not re.search(r":\d+:[0-9a-f]{8}|[{}]", told)

    assert command(project, "ledger", "backup", tmp_path / "copy").code == 0
    ledgers.execute(project, "DELETE FROM seo_leases")
    assert command(project, "ledger", "restore", tmp_path / "copy", "--replace").code == 0
    assert {text: searched(project, text) for text in expected} == expected


def test_a_title_that_looks_like_a_url_and_text_that_is_no_text(driver, project):
    project.rows = [town(1, "Node.js/Deno compared")]
    project.save()
    driver.run()

    def found(text):
        with driver.read() as tx:
            return [page.page for page in page_search.find(tx, Question(text)).pages]

    assert found("Node.js/Deno compared") == ["town/1"]
    assert found("old.example/region-1/node-js-deno-compared/index.html") == ["town/1"]
    assert found("town/%00") == []
    assert command(project, "pages", "list", "--search", "town/\udcff").code == 2


@on_sqlite
def test_a_change_that_no_deploy_has_carried_is_not_called_live_or_up_to_date(driver, project):
    driver.run()
    project.rows[0]["notes"] = "Open: yes; Hours: 9 → 5"
    project.rows[0]["population"] = 7
    project.save()
    driver.plan()
    driver.work()
    for is_deployed in (False, True):
        with driver.read() as tx:
            (row,) = page_search.find(tx, Question("town/1")).pages
        listed = command(project, "pages", "list", "--json").site["pages"]
        told = command(project, "explain", "town/1").out
        assert [page["page"] for page in listed if not page["live"]] == ["town/1"] * (
            not is_deployed
        )
        assert row.reason == ("up to date" if is_deployed else "its last change awaits a deploy")
        assert row.reason in told and '"Open: yes; Hours: 9 → 5"' in told
        driver.deploy()
