import pytest

from seo_pipeline.console.access import TOKEN_VARIABLE, token_for
from seo_pipeline.domain.errors import InputError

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
