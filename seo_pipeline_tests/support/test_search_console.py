"""The Search Console server refuses what Google's discovery document does not allow."""

import json

import httpx2
import jwt
import pytest

from seo_pipeline.domain.clock import SYSTEM_CLOCK
from seo_pipeline_tests.support import discovery
from seo_pipeline_tests.support.search_console import (
    ACCOUNT,
    AUDIENCE,
    GRANT,
    SearchConsoleServer,
    private_key,
)

SITE = "/webmasters/v3/sites/sc-domain%3Atowns.example"
QUERY = f"{SITE}/searchAnalytics/query"
SUBMIT = f"{SITE}/sitemaps/https%3A%2F%2Ftowns.example%2Fsitemap.xml"
DAY = {"startDate": "2026-01-01", "endDate": "2026-01-01", "dimensions": ["page"]}
READ = "https://www.googleapis.com/auth/webmasters.readonly"


@pytest.mark.parametrize(
    ("verb", "target", "body", "cause"),
    [
        ("GET", QUERY, DAY, "no method"),
        ("POST", QUERY.replace("%3A", ":"), DAY, "no method"),
        ("POST", QUERY.replace("v3", "v4"), DAY, "no method"),
        ("POST", f"{QUERY}?rowLimit=5", DAY, "no parameter rowLimit"),
        ("POST", QUERY, DAY | {"start_row": 0}, "start_row"),
        ("POST", QUERY, DAY | {"startRow": "0"}, "integer"),
        ("POST", QUERY, DAY | {"dimensions": ["url"]}, "'url' is not one of"),
        ("POST", QUERY, DAY | {"dimensionFilterGroups": [{"filters": [{"op": 1}]}]}, "'op'"),
        ("POST", QUERY, {"startDate": "2026-01-01"}, "'endDate' is a required"),
        ("PUT", SUBMIT, {}, "no body"),
    ],
)
def test_a_request_outside_the_document_is_invalid(verb, target, body, cause):
    with pytest.raises(discovery.Invalid, match=cause):
        discovery.check_request(verb, target, json.dumps(body).encode())


@pytest.mark.slow
def test_signatures_and_scopes_are_checked_and_a_violation_fails_the_test():
    def grant(key, **changes):
        now = int(SYSTEM_CLOCK.time())
        claims = {"iss": ACCOUNT, "aud": AUDIENCE, "iat": now, "exp": now + 60, "scope": READ}
        form = {"grant_type": GRANT, "assertion": jwt.encode(claims | changes, key, "RS256")}
        return httpx2.post(f"{server.origin}/token", data=form).json()

    with pytest.raises(AssertionError), SearchConsoleServer() as server:
        forged = grant(private_key("other"))
        grant(private_key(), aud="elsewhere")
        headers = {"Authorization": f"Bearer {grant(private_key())['access_token']}"}
        read = httpx2.post(server.origin + QUERY, json=DAY, headers=headers)
        written = httpx2.put(server.origin + SUBMIT, headers=headers)

    assert forged["error"] == "invalid_grant"
    assert (read.status_code, written.status_code) == (200, 400)
    assert "Audience" in server.violations[0]
    assert server.violations[1:] == ["the token has no scope for webmasters.sitemaps.submit"]
