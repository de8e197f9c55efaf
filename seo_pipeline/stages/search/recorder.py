"""Stores what a source of search figures has read. Each call is one transaction, safe to repeat."""

import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import AbstractContextManager
from datetime import date, timedelta
from urllib.parse import urlsplit

from seo_pipeline.content.site_urls import SiteUrls
from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.search import Origin, Query, TrafficRow, plain_query
from seo_pipeline.ledger.control.leases import Lease
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.signals import figures, state, traffic, urls
from seo_pipeline.ledger.signals.urls import Crawl, Inspection
from seo_pipeline.stages.search.day_digests import DayDigests
from seo_pipeline.stages.worker import Worker

_SUFFIX = re.compile(r"[?#].*", re.DOTALL)
_UNSTORABLE = re.compile(r"[\x00-\x1f\ud800-\udfff]")
_LONGEST_URL = 650
"""At up to four bytes each, this many characters fit a PostgreSQL index."""
_URLS_AT_ONCE = 20_000


class Recorder:
    def __init__(self, worker: Worker, lease: Lease) -> None:
        self.worker, self._lease = worker, lease
        self._site_urls = SiteUrls([worker.site.config.base_url])
        self._origin = "{}://{}".format(*urlsplit(worker.site.config.base_url))
        self._ids: dict[str, int] = {}
        self.has_stored_queries = False

    def write(self) -> AbstractContextManager[Transaction]:
        return self.worker.write(self._lease)

    def stored_form(self, url: str) -> str:
        """Return a URL's path if it is the site's. A query or fragment makes no other page."""
        plain = _SUFFIX.sub("", url.strip())
        if plain.startswith("/") and not plain.startswith("//"):
            plain = self._origin + plain
        own = self._site_urls.within(plain) or plain.lstrip("/")
        return _UNSTORABLE.sub("\ufffd", own)[:_LONGEST_URL]

    def day(
        self,
        day: date,
        rows: Collection[TrafficRow],
        origin: Origin,
        *,
        is_whole: bool,
        is_final: bool,
        digests: DayDigests | None = None,
    ) -> None:
        """Replace all that is stored of a day. Rows of one URL are added up."""
        by_id = self._by_id(rows)
        self.day_by_id(day, by_id, origin, is_whole=is_whole, is_final=is_final, digests=digests)

    def day_by_id(
        self,
        day: date,
        rows: traffic.Rows,
        origin: Origin,
        *,
        is_whole: bool,
        is_final: bool,
        digests: DayDigests | None,
    ) -> None:
        with self.write() as tx:
            traffic.replace_day(tx, day, rows, origin, is_whole=is_whole, is_final=is_final)
            state.mark_behind(tx)
            if digests:  # with the day, or a kill could leave a digest of its former figures
                digests.save(tx)

    def expect(self, days: Iterable[date], origin: Origin) -> None:
        """Say that days are about to be read, so that one which is not counts as unknown."""
        with self.write() as tx:
            for day in set(days) - traffic.days(tx).keys():
                traffic.replace_day(tx, day, [], origin, is_whole=False, is_final=False)
                state.mark_behind(tx)

    def period(self, first: date, last: date, rows: Collection[TrafficRow]) -> int:
        """Spread totals evenly over their days, and return how many had no better figures."""
        days = [first + timedelta(n) for n in range((last - first).days + 1)]
        daily = [(n, c / len(days), seen / len(days), at) for n, c, seen, at in self._by_id(rows)]
        with self.write() as tx:
            stored = traffic.days(tx).values()
            synced = {d.day for d in stored if d.origin != Origin.IMPORT and (d.urls or d.is_final)}
            for day in (free := [day for day in days if day not in synced]):
                traffic.add_to_day(tx, day, daily)
            state.mark_behind(tx)
        return len(free)

    def queries(self, given: Iterable[tuple[int, Iterable[Query]]], *, is_whole: bool) -> None:
        """Replace every URL's, given once by id. If not whole, a URL left out has unknown ones."""
        packed = {}
        for url_id, own in given:
            plain = (Query(plain_query(text), *amounts) for text, *amounts in own)
            packed[url_id] = urls.packed(figures.top_queries(q for q in plain if q.text))
        with self.write() as tx:
            windows = state.Windows.load(tx)
            if urls.replace_queries(tx, packed) or windows.has_queries != is_whole:
                windows.has_queries, windows.is_behind = is_whole, True
                windows.save(tx)
        self.has_stored_queries = True

    def crawls(self, by_url: Mapping[str, Crawl]) -> None:
        self._find_ids(by_url)
        latest: dict[int, Crawl] = {}
        for url, crawl in by_url.items():
            latest[self._ids[url]] = crawl.merged(latest.get(self._ids[url]))
        for batch in chunks(list(latest), _URLS_AT_ONCE):
            with self.write() as tx:
                urls.save_crawls(tx, {url_id: latest[url_id] for url_id in batch})
                state.mark_behind(tx)

    def inspection(self, url: str, found: Inspection) -> None:
        self._find_ids([url])
        with self.write() as tx:
            urls.save_inspection(tx, self._ids[url], found)
            state.mark_behind(tx)

    def ids(self, given: Collection[str]) -> list[int]:
        """Return the id of each URL, in order."""
        try:
            return list(map(self._ids.__getitem__, given))
        except KeyError:
            self._find_ids(given)
            return self.ids(given)

    def _by_id(self, rows: Collection[TrafficRow]) -> traffic.Rows:
        self._find_ids([row[0] for row in rows])
        ids, found = self._ids, dict[int, tuple[int, float, float, float]]()
        for url, clicks, seen, position in rows:
            if same := found.get(url_id := ids[url]):
                total = seen + same[2]
                position = (position * seen + same[3] * same[2]) / total if total else position
                clicks, seen = clicks + same[1], total
            found[url_id] = url_id, clicks, seen, position
        return list(found.values())

    def _find_ids(self, given: Iterable[str]) -> None:
        new = list({url: None for url in given if url not in self._ids})
        for batch in chunks(new, _URLS_AT_ONCE):
            forms = {url: self.stored_form(url) for url in batch}
            with self.write() as tx:
                ids = urls.ids_of(tx, dict.fromkeys(forms.values()))
            self._ids |= {url: ids[form] for url, form in forms.items()}
