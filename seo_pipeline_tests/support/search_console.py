"""Search Console and its token service on loopback. It refuses what Google's document would.

    with SearchConsoleServer() as server:
        server.configure(project)
        server.fill({project.base_url + "/region-1/": (3, 40, 7.5)}, days=30)

A request that was not valid fails the `with` block, whatever the client made of the refusal.
"""

import json
import os
import re
import secrets
from collections import defaultdict
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import cache
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple
from urllib.parse import parse_qsl
from zoneinfo import ZoneInfo

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from seo_pipeline.domain.clock import SYSTEM_CLOCK
from seo_pipeline_tests.support import discovery
from seo_pipeline_tests.support.discovery import Invalid, spelled
from seo_pipeline_tests.support.loopback_server import LoopbackServer

ACCOUNT = "reader@towns.iam.example"
KEY_VARIABLE = "GSC_KEY_FILE"
AUDIENCE = "https://oauth2.googleapis.com/token"
GRANT = "urn:ietf:params:oauth:grant-type:jwt-bearer"
INDEXED = {
    "verdict": "PASS",
    "coverageState": "Submitted and indexed",
    "lastCrawlTime": "2026-01-02T03:04:05Z",
    "pageFetchState": "SUCCESSFUL",
}
_OPERATORS = {
    "EQUALS": lambda url, text: url == text,
    "CONTAINS": lambda url, text: text.lower() in url.lower(),
    "INCLUDING_REGEX": lambda url, text: re.search(text, url),
}


class Reply(NamedTuple):
    status: int
    body: object = b""
    headers: tuple = ()


class Call(NamedTuple):
    kind: str
    """It is `token`, `days`, `queries`, `inspect` or `submit`."""
    body: dict
    scopes: tuple = ()


def refusal(status, reason, message="", retry_after=None):
    errors = [{"message": message, "domain": "global", "reason": reason}]
    headers = (("Retry-After", str(retry_after)),) if retry_after else ()
    return Reply(status, {"error": {"code": status, "message": message, "errors": errors}}, headers)


DROPPED = Reply(0)
FORBIDDEN = refusal(403, "forbidden", "User does not have sufficient permission for site.")
QUOTA = refusal(403, "quotaExceeded", "Search Analytics load quota exceeded.")
BAD_GRANT = Reply(400, {"error": "invalid_grant", "error_description": "Invalid JWT Signature."})


@cache
def private_key(_name="own"):
    return rsa.generate_private_key(65537, 2048)


def pem_of(key):
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    return key.private_bytes(*form, serialization.NoEncryption()).decode()


class SearchConsoleServer(LoopbackServer):
    def __init__(self, property="sc-domain:towns.example", clock=SYSTEM_CLOCK):
        super().__init__(type("Handler", (_Handler,), {"console": self}))
        self.property, self.clock = property, clock
        self.days = {}
        """Each date has, by URL, its clicks, impressions and position."""
        self.unfinished = set()
        """These dates are given only for the `dataState` `all`."""
        self.queries = {}
        """Each URL and query has the same three, for any period."""
        self.inspections = {}
        self.row_cap, self.page_size = 50_000, 25_000
        self.is_simple = False
        """It then ignores filters and `dataState`."""
        self.may_submit = True
        self.fault = lambda call: None
        """It sees each valid call first, and may wait, or return a `Reply` in its place."""
        self.calls, self.sitemaps, self.violations, self.tokens = [], [], [], {}

    def __exit__(self, *exception):
        super().__exit__(*exception)
        assert not self.violations

    @property
    def today(self):
        return datetime.fromtimestamp(self.clock.time(), ZoneInfo("America/Los_Angeles")).date()

    @property
    def key(self):
        return {
            "type": "service_account",
            "private_key_id": "1",
            "private_key": pem_of(private_key()),
            "client_email": ACCOUNT,
            "token_uri": f"{self.origin}/token",
        }

    def configure(self, project, **settings):
        """Point a project here, with a key file that the environment names."""
        file = project.directory.parent / "key.json"
        file.write_text(json.dumps(self.key))
        os.environ[KEY_VARIABLE] = str(file)
        own = {"property": self.property, "credentials_env": KEY_VARIABLE, "endpoint": self.origin}
        project.config.setdefault("search", {})["console"] = own | settings
        project.save()

    def fill(self, rows, days, ended=2):
        """Give the same rows to so many days, of which the last was `ended` days ago."""
        for age in range(ended, ended + days):
            self.days[self.today - timedelta(age)] = dict(rows)

    def asked(self, kind):
        return [call.body for call in self.calls if call.kind == kind]

    def answer(self, verb, target, headers, body):
        try:
            if (verb, target) == ("POST", "/token"):
                return self._grant(headers, body)
            return self._serve(verb, target, headers, body)
        except Invalid as error:
            self.violations.append(str(error))
            return refusal(400, "invalidParameter", str(error))

    def _grant(self, headers, body):
        form = dict(parse_qsl(body.decode()))
        _need(headers["Content-Type"] == "application/x-www-form-urlencoded", "not a form")
        _need(form.get("grant_type") == GRANT, "the grant is not a JWT's")
        try:
            claims = jwt.decode(
                form.get("assertion", ""),
                private_key().public_key(),
                ["RS256"],
                audience=AUDIENCE,
                issuer=ACCOUNT,
                options={"require": ["iat", "exp", "scope"]},
            )
        except jwt.InvalidSignatureError:
            return BAD_GRANT
        except jwt.InvalidTokenError as error:
            raise Invalid(f"the JWT: {error}") from None
        scopes = tuple(claims["scope"].split())
        _need(claims["exp"] - claims["iat"] <= 3600, "the JWT lasts over an hour")
        _need(set(scopes) <= set(discovery.document()["auth"]["oauth2"]["scopes"]), "no such scope")
        if reply := self._note(Call("token", form, scopes)):
            return reply
        self.tokens[token := f"ya29.{secrets.token_hex(16)}"] = scopes, self.clock.time() + 3600
        return Reply(200, {"access_token": token, "expires_in": 3600, "token_type": "Bearer"})

    def _serve(self, verb, target, headers, raw):
        method, parameters, body = discovery.check_request(verb, target, raw)
        _need(not raw or headers.get_content_type() == "application/json", "not sent as JSON")
        scheme, _, token = headers.get("Authorization", "").partition(" ")
        _need(scheme == "Bearer", "there is no token")
        scopes, expires = self.tokens.get(token, ((), 0))
        if expires < self.clock.time():
            return refusal(401, "authError", "Invalid Credentials")
        _need(set(scopes) & set(method["scopes"]), f"the token has no scope for {method['id']}")
        body, kind = parameters | (body or {}), method["id"].rpartition(".")[2]
        if kind == "query":
            kind = "queries" if "QUERY" in map(spelled, body.get("dimensions", [])) else "days"
        if reply := self._note(Call(kind, body, scopes)):
            return reply
        if body["siteUrl"] != self.property or (kind == "submit" and not self.may_submit):
            return FORBIDDEN
        if kind == "submit":
            self.sitemaps.append(body["feedpath"])
            return Reply(204)
        if kind == "inspect":
            status = self.inspections.get(body["inspectionUrl"], INDEXED)
            found = {"inspectionResult": {"indexStatusResult": status}}
            discovery.check_body(method["response"]["$ref"], found)
            return Reply(200, found)
        return Reply(200, self._analytics(body))

    def _note(self, call):
        self.calls.append(call)
        return self.fault(call)

    def _analytics(self, body):
        try:
            first, last = (date.fromisoformat(body[name]) for name in ("startDate", "endDate"))
        except ValueError as error:
            raise Invalid(str(error)) from None
        start, limit = body.get("startRow", 0), body.get("rowLimit", 1000)
        _need(first <= last and start >= 0 and 1 <= limit <= 25_000, "out of range")
        dimensions = [spelled(name) for name in body.get("dimensions", [])]
        if dimensions == ["PAGE", "QUERY"]:
            found = self.queries
        else:
            _need(dimensions == ["PAGE"] and first == last, "ask for one day's pages at a time")
            shows_all = self.is_simple or spelled(body.get("dataState", "final")) == "ALL"
            rows = self.days.get(first, {}) if shows_all or first not in self.unfinished else {}
            found = {(url,): amounts for url, amounts in rows.items()}
        for group in () if self.is_simple else body.get("dimensionFilterGroups", ()):
            for one in group["filters"]:
                _need(spelled(one["dimension"]) == "PAGE", "only pages are filtered here")
                test = _OPERATORS[spelled(one.get("operator", "equals"))]
                found = {k: own for k, own in found.items() if test(k[0], one["expression"])}
        best = sorted(found.items(), key=lambda row: -row[1][0])
        best = best[: self.row_cap * ((last - first).days + 1)]
        reply = defaultdict(list, responseAggregationType="byPage")
        for keys, (clicks, seen, position) in best[start : start + min(limit, self.page_size)]:
            amounts = {"clicks": float(clicks), "impressions": float(seen), "position": position}
            reply["rows"].append({"keys": keys, "ctr": clicks / seen, **amounts})
        return reply


def _need(condition, otherwise):
    if not condition:
        raise Invalid(otherwise)


class _Handler(BaseHTTPRequestHandler):
    def _handle(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.console.answer(self.command, self.path, self.headers, body)
        if reply is DROPPED:
            return
        sent = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        with suppress(ConnectionError):  # the client may have been killed
            self.send_response(reply.status)
            for header in (*reply.headers, ("Content-Length", str(len(sent)))):
                self.send_header(*header)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(sent)

    do_GET = do_POST = do_PUT = do_DELETE = _handle

    def log_message(self, *_):
        pass
