from itertools import product

import pytest
from selectolax.lexbor import LexborHTMLParser as Html

from seo_pipeline.config.variables import TOKEN_VARIABLE
from seo_pipeline.console import visit
from seo_pipeline.console.access import token_for
from seo_pipeline.console.app import ROUTES
from seo_pipeline.domain.errors import InputError
from seo_pipeline_tests.support.hooks import whole_ledger

TOKEN = "sesame-for-the-tests"


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "localhost.example"])
def test_any_host_but_loopback_needs_a_token(host, monkeypatch):
    with pytest.raises(InputError, match=TOKEN_VARIABLE):
        token_for(host)
    monkeypatch.setenv(TOKEN_VARIABLE, TOKEN)
    assert token_for(host) == TOKEN


def test_requests_from_other_origins_change_nothing(flagged_once, serve):
    client, job = serve(), flagged_once.job("town/1")
    url = f"/sites/towns/review/{job.page_id}"
    form = {"action": "approve", "revision": job.revision_id}
    for headers in (
        {"origin": "https://elsewhere.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
        {"host": "rebound.example", "origin": "http://rebound.example"},
    ):
        assert client.post(url, data=form, headers=headers).status_code == 403
    assert client.get("/metrics", headers={"host": "rebound.example"}).status_code == 403
    assert flagged_once.job("town/1").status == "ready_for_review"
    own = {"origin": str(client.base_url), "sec-fetch-site": "same-origin"}
    assert client.post(url, data=form, headers=own).status_code == 200
    assert flagged_once.job("town/1").stage == "publish"


def test_a_token_guards_everything_and_is_given_as_bearer_or_by_login(flagged_once, serve):
    client = serve(token=TOKEN)
    for url in ("/", "/metrics", "/sites/towns/review", "/sites/towns/preview/"):
        assert client.get(url).status_code == 401
        assert client.get(url, headers={"authorization": "Bearer wrong"}).status_code == 401
        assert client.get(url, headers={"authorization": f"Bearer {TOKEN}"}).status_code == 200
    assert client.post("/sites/towns/review", data={"action": "approve"}).status_code == 401
    assert client.get("/", headers={"accept": "text/html"}).url.path == "/login"
    assert client.post("/login", data={"token": "wrông", "by": "Bo"}).status_code == 401

    form = {"token": TOKEN, "by": "Bo", "back": "//elsewhere.example"}
    response = client.post("/login", data=form, follow_redirects=False)
    assert response.headers["location"] == "/"
    assert TOKEN not in response.headers["set-cookie"]
    assert ">Bo</summary>" in client.get("/").text


def browser_of(client):
    return {"accept": "text/html", "origin": str(client.base_url), "sec-fetch-site": "same-origin"}


def form_of(response):
    form = Html(response.text).css_first("main form")
    fields = {}
    for field in form.css("[type=hidden]"):
        fields.setdefault(field.attributes["name"], []).append(field.attributes["value"] or "")
    return form.attributes["action"], fields


def test_every_post_route_has_every_protection(flagged_once, serve):
    plain, guarded, job = serve(), serve(token=TOKEN), flagged_once.job("town/1")
    posts = [path for verb, path, _ in ROUTES if verb == "POST"]
    assert {"/sites/{site}/plan", "/sites/{site}/pause", "/logout"} < set(posts)
    bearer, before = {"authorization": f"Bearer {TOKEN}"}, whole_ledger(flagged_once)
    for path, action in product(posts, ("pause", "approve")):
        url = path.format(site="towns", page=job.page_id)
        form = {"action": action, "reason": "why", "revision": job.revision_id}
        for foreign in ({"origin": "https://elsewhere.example"}, {"sec-fetch-site": "same-site"}):
            assert plain.post(url, data=form, headers=foreign).status_code == 403
            assert guarded.post(url, data=form, headers=foreign | bearer).status_code == 403
        assert plain.post(url, data=form, headers={"host": "rebound.example"}).status_code == 403
        plain.get(url, params=form)
        assert plain.put(url, data=form).status_code == 405
        if path != "/logout":
            for headers in ({}, {"accept": "text/html"}, browser_of(guarded)):
                assert guarded.post(url, data=form, headers=headers).status_code == 401
    assert whole_ledger(flagged_once) == before


def test_a_form_outlasts_a_lapsed_sign_in_and_a_wrong_token(flagged_once, serve, monkeypatch):
    client, url = serve(token=TOKEN), "/sites/towns/pause?check=a%26b"
    posted = {"action": ["pause"], "reason": ['"><b id="planted">é & co'], "page": ["1", "2"]}
    posted |= {"token": ["its own"], "kept.by": [""]}
    assert "<form" not in client.post(url, data=posted).text
    client.headers.update(browser_of(client))
    login = client.post(url, data=posted)
    assert Html(login.text).css_first("#planted") is None
    again = client.post("/login", data=form_of(login)[1] | {"token": "wrong", "by": "Bo"})
    assert (again.status_code, form_of(again)) == (401, form_of(login))
    offer = client.post("/login", data=form_of(again)[1] | {"token": TOKEN, "by": "Bo"})
    assert form_of(offer) == (url, posted) and TOKEN not in offer.text
    assert "Bo paused the site" in client.post(url, data=posted).text

    assert client.post("/logout").url.path == "/login"
    assert client.get("/sites/towns/").url.path == "/login"
    monkeypatch.setattr(visit, "_LARGEST_FORM", 20)
    assert client.post(url, data=posted).status_code == 413


def test_the_filter_outlasts_a_login_and_a_change_of_name(flagged_once, serve):
    client, url = serve(token=TOKEN), "/sites/towns/pages?q=caf%C3%A9+%26&type=town"
    login = client.get(url, headers={"accept": "text/html"})
    screen = client.post("/login", data=form_of(login)[1] | {"token": TOKEN, "by": "Bo"})
    assert screen.url.raw_path.decode() == url
    back = Html(screen.text).css_first("[name=back]").attributes["value"]
    assert client.post("/reviewer", data={"back": back, "by": "Cy"}).url == screen.url
    for elsewhere in ("//elsewhere.example/sites/", "https://elsewhere.example", "/\\e", "/logout"):
        form = {"token": TOKEN, "post_to": elsewhere, "back": elsewhere}
        assert client.post("/login", data=form, follow_redirects=False).headers["location"] == "/"
