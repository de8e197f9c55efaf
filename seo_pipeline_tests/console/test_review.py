import pytest
from selectolax.lexbor import LexborHTMLParser as Html

from seo_pipeline.console import review
from seo_pipeline.ledger.catalog import reviews
from seo_pipeline.ledger.history import events
from seo_pipeline_tests.support.outcomes import on_sqlite

QUEUE = "/sites/towns/review"


def url_of(driver, name):
    return f"{QUEUE}/{driver.page(name).id}"


def decide(client, driver, name, action, **fields):
    shown = {"revision": driver.job(name).revision_id, "action": action}
    return client.post(url_of(driver, name), data=shown | fields)


@on_sqlite
def test_an_approval_names_its_reviewer_and_revision_and_leads_on(flagged, serve):
    client, revision = serve(), flagged.job("town/1").revision_id
    client.post("/reviewer", data={"by": "Zoë Q"})
    response = decide(client, flagged, "town/1", "approve")
    assert "Approved 1 page." in response.text
    assert response.url.path.startswith(f"{QUEUE}/")
    assert response.url.path != url_of(flagged, "town/1")
    page = flagged.page("town/1")
    with flagged.read() as tx:
        event = events.of_page(tx, page.id)[-1]
    assert (event.kind, event.actor, event.revision_id) == ("approved", "Zoë Q", revision)


@pytest.mark.parametrize(
    ("action", "fields", "cause"),
    [
        ("reject", {"reason": " "}, "needs a reason"),
        ("approve", {"revision": ""}, "the revision that was shown"),
        ("approve", {"revision": "9" * 30}, "the revision that was shown"),
        ("edit", {"title": "Town 1"}, "changes nothing"),
        ("edit", {"sections.nope": "x"}, "no field"),
        ("delete", {}, "no decision"),
    ],
)
def test_a_bad_decision_is_refused_with_its_cause(flagged_once, serve, action, fields, cause):
    response = decide(serve(), flagged_once, "town/1", action, **fields)
    assert response.status_code == 400
    assert cause in response.text
    assert flagged_once.job("town/1").status == "ready_for_review"


def test_rejecting_and_regenerating_carry_their_words(flagged_once, serve):
    client = serve()
    decide(client, flagged_once, "town/1", "reject", reason="too <thin>")
    response = decide(client, flagged_once, "town/2", "regenerate", note="be brief")
    assert "Nothing is running now" in response.text
    for name, words in (("town/1", "Reason: too <thin>"), ("town/2", "be brief")):
        page = client.get("/sites/towns/pages", params={"q": name})
        assert words in Html(page.text).css_first(".timeline").text()


def test_a_refused_edit_gives_the_text_back(flagged_once, project, serve):
    old = flagged_once.job("town/1").revision_id
    project.rows[0]["population"] = 7
    project.save()
    flagged_once.run()
    response = decide(serve(), flagged_once, "town/1", "edit", revision=old, title="My words")
    assert response.status_code == 409
    assert Html(response.text).css_first("[role=alert] textarea").text() == "My words"


def test_a_bulk_decision_covers_only_what_the_list_held(flagged, project, serve):
    client = serve()
    project.rows[0]["population"] = 7
    project.save()
    flagged.plan()
    flagged.stage("draft")  # its job and revision exist, but it is not in review yet
    seen = Html(client.get(QUEUE).text).css_first("[name=seen]").attributes["value"]
    flagged.pass_time(-60)
    project.rows[1]["population"] = 8
    project.save()
    flagged.run()
    form = {"action": "approve", "scope": "all", "check": "review_all", "seen": seen}
    assert "Approved 10 pages." in client.post(QUEUE, data=form).text
    with flagged.read() as tx:
        assert {one.key for one in reviews.waiting(tx, None)} == {"1", "2"}
        assert reviews.causes(tx) == {"review_all": 2}
    assert client.post(QUEUE, data=form | {"seen": "inf"}).status_code == 400


@on_sqlite
def test_ticked_pages_that_were_superseded_are_refused(flagged, project, serve):
    client = serve()
    ticks = [one.attributes["value"] for one in Html(client.get(QUEUE).text).css("[name=page]")]
    project.rows[0]["population"] = 7
    project.save()
    flagged.run()
    response = client.post(QUEUE, data={"action": "approve", "page": ticks})
    assert response.status_code == 409
    assert "Approved 11 of 12 pages" in response.text
    assert "superseded" in response.text
    assert flagged.job("town/1").status == "ready_for_review"


@on_sqlite
def test_the_list_is_paged_without_gaps(flagged, serve, monkeypatch):
    monkeypatch.setattr(review, "SCREENFUL", 5)
    client, url, names = serve(), QUEUE, []
    while url:
        html = Html(client.get(url).text)
        names += [link.text() for link in html.css("[data-row] a")]
        url = (more := html.css_first("[rel=next]")) and more.attributes["href"]
    assert sorted(names) == sorted(f"Town {n}" for n in range(1, 13))


def test_the_diff_marks_the_words_that_changed(flagged_once, project, serve):
    client = serve()
    decide(client, flagged_once, "town/1", "approve")
    flagged_once.run()
    project.rows[0]["population"] = 77
    project.save()
    flagged_once.run()
    html = Html(client.get(url_of(flagged_once, "town/1")).text)
    assert [mark.text() for mark in html.css(".diff mark")] == ["1001", "77"]
