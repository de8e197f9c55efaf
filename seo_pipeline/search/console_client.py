"""The calls of the Search Console API: retried, paged, and with refusals put into words."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from typing import Annotated, Any, NamedTuple, TypeVar
from urllib.parse import quote
from zoneinfo import ZoneInfo

import orjson
from pydantic import AwareDatetime, BaseModel, Field

from seo_pipeline.config.search import SearchConsole
from seo_pipeline.domain.calls import CallFailed, request
from seo_pipeline.domain.clock import Clock
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.search import TrafficRow, plain_query
from seo_pipeline.search import properties
from seo_pipeline.search.replies import TIMEOUT, Reply, fetch
from seo_pipeline.search.service_account import ServiceAccount

ROW_CAP = 50_000
MOST_QUERY_ROWS = 500_000

_ROWS_AT_ONCE = 25_000
_PACIFIC = ZoneInfo("America/Los_Angeles")
_WRITE = "https://www.googleapis.com/auth/webmasters"
_READ = f"{_WRITE}.readonly"
_BACKOFF = 1.0, 2.0, 4.0
_LONGEST_SLEEP = 60.0
_QUOTA = re.compile(rb"quotaExceeded|LimitExceeded|RESOURCE_EXHAUSTED")
_DISABLED = re.compile(rb"accessNotConfigured|SERVICE_DISABLED|has not been used in project")
_INDEXED = {"PASS": True, "NEUTRAL": False, "FAIL": False}

T = TypeVar("T")
QueryRow = tuple[str, str, tuple[float, float, float]]
"""This is a URL, a query, and their clicks, impressions and position."""
_Amount = Annotated[float, Field(ge=0, le=1e12)]


class QuotaSpent(Exception):
    def __init__(self, wait: float | None) -> None:
        super().__init__(wait)
        self.wait = wait
        """These are the seconds to wait, if Google said."""


class _Row(BaseModel):
    keys: list[str]
    clicks: _Amount = 0.0
    impressions: _Amount
    position: _Amount


class _Rows(BaseModel):
    rows: list[_Row] = []
    error: None = None
    """A failure that came with a 200 must not pass for a day without rows."""


class IndexStatus(BaseModel):
    verdict: str = ""
    coverage: str = Field("", alias="coverageState")
    canonical: str = Field("", alias="googleCanonical")
    last_crawl: AwareDatetime | None = Field(None, alias="lastCrawlTime")
    fetch_state: str = Field("SUCCESSFUL", alias="pageFetchState")

    @property
    def indexed(self) -> bool | None:
        return _INDEXED.get(self.verdict.upper())

    @property
    def read_at(self) -> float | None:
        """A crawl that failed has not read the page."""
        was_read = self.fetch_state in ("SUCCESSFUL", "SOFT_404", "PAGE_FETCH_STATE_UNSPECIFIED")
        return self.last_crawl.timestamp() if self.last_crawl and was_read else None


class _Result(BaseModel):
    status: IndexStatus = Field(alias="indexStatusResult")


class _Inspected(BaseModel):
    result: _Result = Field(alias="inspectionResult")


class PageTotals(NamedTuple):
    rows: list[TrafficRow]
    is_capped: bool
    has_shifted: bool
    """A row came on two pages of the reply, so another may have come on none."""


def pacific_day(seconds: float) -> date:
    """Figures and quotas are both by these days."""
    return datetime.fromtimestamp(seconds, _PACIFIC).date()


def start_of(day: date) -> float:
    return datetime.combine(day, time(), _PACIFIC).timestamp()


class ConsoleClient:
    """Each call raises `QuotaSpent`, `InputError` or `CallFailed`, with no secret in it."""

    def __init__(self, settings: SearchConsole, base_url: str, clock: Clock) -> None:
        properties.require_cover(settings.property, base_url)
        self._settings, self._clock = settings, clock
        self._account = ServiceAccount(settings.credentials_env, clock)
        self._site = f"webmasters/v3/sites/{quote(settings.property, safe='')}"
        pattern = properties.site_pattern(base_url)
        self._is_own = re.compile(pattern).match
        self._filter: dict[str, Any] = {}
        if properties.holds_others(settings.property, base_url):  # they would use up the row cap
            own = {"dimension": "page", "operator": "INCLUDING_REGEX", "expression": pattern}
            self._filter = {"dimensionFilterGroups": [{"filters": [own]}]}

    def page_totals(self, day: date) -> PageTotals:
        rows: list[TrafficRow] = []
        count, earlier, has_shifted = 0, set[str](), False
        for reply in self._paged(day, day, ["page"], ROW_CAP):
            given = [(r.keys[0], r.clicks, r.impressions, r.position) for r in reply]
            new = [row for row in given if row[0] not in earlier]
            rows += (row for row in new if self._is_own(row[0]))
            earlier.update(row[0] for row in new)
            count, has_shifted = count + len(given), has_shifted or len(new) < len(given)
        return PageTotals(rows, count >= ROW_CAP, has_shifted)

    def queries(self, ending: date, days: int) -> Iterator[tuple[list[QueryRow], bool]]:
        """Yield a reply's rows at a time, most clicked first, and whether they end at a limit."""
        first, count = ending - timedelta(days - 1), 0
        for reply in self._paged(first, ending, ["page", "query"], MOST_QUERY_ROWS):
            own = (row for row in reply if self._is_own(row.keys[0]))
            rows = [(r.keys[0], r.keys[1], (r.clicks, r.impressions, r.position)) for r in own]
            count += len(reply)
            yield rows, count >= MOST_QUERY_ROWS or count % ROW_CAP == 0

    def inspect(self, url: str) -> IndexStatus:
        body = {"inspectionUrl": url, "siteUrl": self._settings.property, "languageCode": "en-US"}
        return self._post(_Inspected, "v1/urlInspection/index:inspect", body).result.status

    def submit_sitemap(self, url: str) -> None:
        address = f"{self._settings.endpoint}/{self._site}/sitemaps/{quote(url, safe='')}"

        def put(headers: dict[str, str]) -> None:
            with request("PUT", address, TIMEOUT, headers):
                pass

        self._call(_WRITE, put)

    def _paged(
        self, first: date, last: date, dimensions: Sequence[str], most: int
    ) -> Iterator[list[_Row]]:
        """Only an empty reply is the end: Google does not promise full ones."""
        body = {"startDate": str(first), "endDate": str(last), "dimensions": dimensions}
        # Half a day's figures would look like a fall.
        asked = {**body, **self._filter, "dataState": "final", "rowLimit": _ROWS_AT_ONCE}
        start, former = 0, None
        while start < most:
            path = f"{self._site}/searchAnalytics/query"
            if not (rows := self._post(_Rows, path, asked | {"startRow": start}).rows):
                return
            if any(len(row.keys) != len(dimensions) for row in rows):
                raise CallFailed("Search Console's reply has other `keys` than were asked for")
            if (ends := (rows[0], rows[-1])) == former:
                raise CallFailed("Search Console gave the same rows again for a later `startRow`")
            yield rows
            start, former = start + len(rows), ends

    def _post(self, shape: type[Reply], path: str, body: dict[str, Any]) -> Reply:
        url, kind = f"{self._settings.endpoint}/{path}", {"Content-Type": "application/json"}
        return self._call(_READ, lambda own: fetch(shape, url, own | kind, orjson.dumps(body)))

    def _call(self, scope: str, send: Callable[[dict[str, str]], T]) -> T:
        pauses, token = iter(_BACKOFF), ""
        while True:
            try:
                token = self._account.token(scope)
                return send({"Authorization": f"Bearer {token}"})
            except CallFailed as error:
                is_quota = error.status == 429 or bool(_QUOTA.search(error.reply))
                may_pass = is_quota or error.transient or error.status == 401
                pause = next(pauses, None)
                if not (may_pass and pause) or (error.retry_after or 0) > _LONGEST_SLEEP:
                    if is_quota:
                        raise QuotaSpent(error.retry_after) from None
                    raise self._explained(error, scope, token) from None
                if error.status == 401:
                    self._account.forget_tokens()
                self._clock.sleep(error.retry_after or pause)

    def _explained(self, error: CallFailed, scope: str, token: str) -> Exception:
        name, email = self._settings.property, self._account.email
        if _DISABLED.search(error.reply):
            return InputError(
                f"the Google Search Console API is not enabled in the Cloud project of {email}; "
                "enable it under APIs & Services"
            )
        if error.status == 403:
            level = "a Full user" if scope == _WRITE else "a user"
            return InputError(
                f"{email} has no permission for {name} ({error}); add it as {level} under "
                "Settings, Users and permissions, and check that `search.console.property` is "
                "written as Search Console has it"
            )
        if error.status == 404:
            return InputError(
                f"Search Console has no property {name} ({error}); check `property` and "
                "`endpoint` under `search.console`"
            )
        if error.status == 401:
            return InputError(
                f"Search Console does not accept the tokens of {email} ({error}); check that the "
                "service account is enabled, and `search.console.endpoint`"
            )
        said = _message_in(error.reply).replace(token, "***") if token else ""
        detail = f" ({plain_query(said)})" if said else ""
        cause = f"Search Console could not be asked: {error}{detail}"
        return CallFailed(cause, transient=error.transient)


def _message_in(reply: bytes) -> str:
    try:
        return str(orjson.loads(reply)["error"]["message"])
    except (ValueError, LookupError, TypeError):
        return ""
