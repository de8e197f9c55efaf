"""The client of the Search Console API: properties, keys, paging and each refusal."""

import base64
import json
import re

import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from seo_pipeline.config.search import SearchConsole
from seo_pipeline.domain.calls import CallFailed
from seo_pipeline.domain.errors import InputError
from seo_pipeline.search import properties
from seo_pipeline.search.console_client import ConsoleClient, QuotaSpent
from seo_pipeline.search.service_account import ServiceAccount
from seo_pipeline_tests.support.clock import SkippingClock
from seo_pipeline_tests.support.search_console import (
    ACCOUNT,
    DROPPED,
    FORBIDDEN,
    QUOTA,
    Reply,
    SearchConsoleServer,
    pem_of,
    private_key,
    refusal,
)

BASE = "https://towns.example"
ROW = {"keys": [f"{BASE}/a/"], "clicks": 1, "impressions": 2, "position": 3}
slow = pytest.mark.slow


@pytest.fixture
def server():
    with SearchConsoleServer(clock=SkippingClock()) as server:
        server.fill({f"{BASE}/a/": (1, 2, 3.0)}, days=1, ended=0)
        yield server


@pytest.fixture
def connect(server, monkeypatch):
    def connect(base_url=BASE, name=None, **key):
        monkeypatch.setenv("KEY", json.dumps(server.key | key))
        own = {"property": name or server.property, "endpoint": server.origin}
        return ConsoleClient(SearchConsole(credentials_env="KEY", **own), base_url, server.clock)

    return connect


@pytest.mark.parametrize(
    ("name", "base_url", "covers"),
    [
        ("sc-domain:towns.example", "http://www.towns.example:8080/guide", True),
        ("sc-domain:bücher.example", "https://xn--bcher-kva.example", True),
        ("https://towns.example/", "https://towns.example/guide", True),
        ("https://towns.example/st%C3%A4dte/", "https://towns.example/städte", True),
        ("sc-domain:towns.example", "https://mytowns.example", False),
        ("sc-domain:www.towns.example", BASE, False),
        ("http://towns.example/", BASE, False),
        ("https://www.towns.example/", BASE, False),
        ("https://towns.example/guide/", BASE, False),
        ("https://towns.example/guide/", "https://towns.example/guides", False),
    ],
)
def test_a_property_must_cover_the_site(name, base_url, covers):
    if covers:
        properties.require_cover(name, base_url)
    else:
        with pytest.raises(InputError, match=f"does not cover {base_url}; set"):
            properties.require_cover(name, base_url)


def test_a_sites_pattern_matches_its_own_folder_in_each_spelling():
    own = [f"{BASE}/st%C3%A4dte/a/", "http://www.towns.example/städte", f"{BASE}/städte?a=1"]
    others = [f"{BASE}/", f"{BASE}/städten/", "https://a.towns.example/städte/", f"{BASE}.org/"]
    pattern = properties.site_pattern(f"{BASE}/städte/")
    assert [url for url in own + others if re.search(pattern, url)] == own


def test_a_bad_key_is_named_and_never_quoted(monkeypatch, tmp_path):
    pem = pem_of(private_key())
    key = {"client_email": ACCOUNT, "private_key": pem, "token_uri": "http://127.0.0.1/unused"}
    (file := tmp_path / "key.p12").write_bytes(b"\x30\x82\xff\xfe")
    cases = {
        "": "KEY is not set",
        str(tmp_path / "missing.json"): "cannot be read: No such file",
        str(tmp_path): "cannot be read: Is a directory",
        str(file): "is not JSON",
        pem: "cannot be read",
        base64.b64encode(json.dumps(key).encode()).decode(): "cannot be read",
        json.dumps(key)[:-9]: "is not JSON",
        json.dumps({"installed": {"client_secret": "s"}}): "has no `client_email`",
        json.dumps(key | {"token_uri": None}): "has no `token_uri`",
        json.dumps(key | {"private_key": pem[:300]}): "is damaged",
        json.dumps(key | {"private_key": pem_of(ec.generate_private_key(ec.SECP256R1()))}): "damag",
    }
    for value, cause in cases.items():
        monkeypatch.setenv("KEY", value)
        with pytest.raises(InputError, match=cause) as raised:
            ServiceAccount("KEY", SkippingClock())
        assert not re.search(r"[\w+/]{30}", str(raised.value))
    for encoding in ("utf-8-sig", "utf-16"):  # as Windows saves it
        file.write_text(json.dumps(key), encoding)
        monkeypatch.setenv("KEY", str(file))
        assert ServiceAccount("KEY", SkippingClock()).email == ACCOUNT


@slow
@pytest.mark.parametrize(
    ("count", "starts"), [(25_001, [0, 25_000, 25_001]), (50_001, [0, 25_000])]
)
def test_a_day_is_paged_to_its_end_or_the_cap(server, connect, count, starts):
    server.fill({f"{BASE}/{n}/": (1, 2, 3.0) for n in range(count)}, days=1, ended=0)
    totals = connect().page_totals(server.today)
    assert (len(set(totals.rows)), totals.is_capped) == (min(count, 50_000), count > 50_000)
    assert [body["startRow"] for body in server.asked("days")] == starts


@slow
@pytest.mark.parametrize("is_simple", [False, True])
def test_other_hosts_and_folders_are_left_out(server, connect, is_simple):
    others = dict.fromkeys([f"{BASE}/shop/", "https://blog.towns.example/guide/"], (9, 9, 1))
    server.fill(others | {f"{BASE}/guide/a/": (1, 2, 3)}, days=1, ended=0)
    server.is_simple, server.row_cap = is_simple, 3 if is_simple else 2
    assert connect(f"{BASE}/guide").page_totals(server.today).rows == [
        (f"{BASE}/guide/a/", 1, 2, 3)
    ]


@slow
@pytest.mark.parametrize(
    ("reply", "kind", "cause", "tries"),
    [
        (FORBIDDEN, InputError, f"{ACCOUNT} has no permission .* Users and permissions", 1),
        (refusal(403, "accessNotConfigured"), InputError, "API is not enabled", 1),
        (refusal(404, "notFound"), InputError, "has no property sc-domain:towns.example", 1),
        (refusal(401, "authError"), InputError, "does not accept the tokens", 4),
        (refusal(400, "invalid", "Too\nold"), CallFailed, r"HTTP 400 Bad Request \(Too old\)", 1),
        (QUOTA, QuotaSpent, "None", 4),
        (refusal(403, "userRateLimitExceeded"), QuotaSpent, "None", 4),
        (refusal(429, "rateLimitExceeded", retry_after=600), QuotaSpent, "600", 1),
        (Reply(503), CallFailed, "HTTP 503", 4),
        (DROPPED, CallFailed, "the request failed", 4),
        (Reply(200, b"<html>"), CallFailed, "not a JSON object", 4),
        (Reply(200, {"error": {"code": 500}}), CallFailed, "`error`", 4),
        (Reply(200, {"rows": [ROW | {"clicks": -1}]}), CallFailed, "`rows.0.clicks`", 4),
        (Reply(200, {"rows": [ROW | {"position": "NaN"}]}), CallFailed, "`rows.0.position`", 4),
        (Reply(200, {"rows": [ROW | {"keys": []}]}), CallFailed, "other `keys`", 1),
        (Reply(200, {"rows": [ROW]}), CallFailed, "the same rows again", 2),
    ],
)
def test_each_failure_has_its_words(server, connect, reply, kind, cause, tries):
    server.fault = lambda call: reply if call.kind == "days" else None
    with pytest.raises(kind, match=cause):
        connect().page_totals(server.today)
    assert len(server.asked("days")) == tries


@slow
def test_passing_faults_are_waited_out(server, connect):
    faults = [Reply(500), None, DROPPED, refusal(429, "rateLimitExceeded", retry_after=30)]
    server.fault = lambda call: faults.pop(0) if faults else None
    assert len(connect().page_totals(server.today).rows) == 1
    assert server.clock.slept == [1, 2, 30]


@slow
def test_a_token_is_kept_until_it_ends_or_is_refused(server, connect):
    client, day = connect(), server.today
    client.page_totals(day)
    server.clock.advance(3601)
    client.page_totals(day)
    assert (len(server.asked("token")), server.clock.slept) == (2, [])
    server.tokens.clear()
    assert client.page_totals(day).rows


@slow
def test_a_deleted_key_and_a_wrong_property_are_bad_input(server, connect):
    with pytest.raises(InputError, match=r"refused the key in KEY \(invalid_grant\).*clock"):
        connect(private_key=pem_of(private_key("other"))).page_totals(server.today)
    with pytest.raises(InputError, match=r"no permission for https://towns\.example/ "):
        connect(name=BASE).page_totals(server.today)
