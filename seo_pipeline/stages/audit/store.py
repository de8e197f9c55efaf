"""Keeps what an audit has seen on disk, so that memory does not grow with the site."""

import sqlite3
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Any, NamedTuple, TypedDict

from seo_pipeline.ledger.outputs.objects import FileState, StoredFile

_TABLES = """
CREATE TABLE files (path PRIMARY KEY, page_id, kind, digest, receipt, condition, parent_id, title);
CREATE TABLE links (target, from_sound, source, PRIMARY KEY (target, from_sound)) WITHOUT ROWID;
CREATE TABLE alternates (source, target, PRIMARY KEY (source, target)) WITHOUT ROWID;
CREATE TABLE listed (hub_id, target, PRIMARY KEY (hub_id, target)) WITHOUT ROWID;
CREATE TABLE redirects (old, source, new, PRIMARY KEY (old, source)) WITHOUT ROWID;
CREATE TABLE findings (kind, path, message, repairable, PRIMARY KEY (kind, path, message));
CREATE TABLE repairs (path PRIMARY KEY) WITHOUT ROWID;
"""
_BATCH_SIZE = 200


class Kind(StrEnum):
    MISSING = "missing"
    ALTERED = "altered"
    STRAY = "stray"
    ORPHAN = "orphan"
    BROKEN_LINK = "broken_link"
    WRONG_CANONICAL = "wrong_canonical"
    STRAY_NOINDEX = "stray_noindex"
    HREFLANG = "hreflang"
    SITEMAP = "sitemap"
    REDIRECT_CHAIN = "redirect_chain"
    LIVE = "live"


class AuditFinding(TypedDict):
    kind: str
    path: str
    message: str
    repairable: bool


class Seen(NamedTuple):
    written: StoredFile
    condition: Kind | None
    """This is `MISSING`, `ALTERED`, or None for a file that is as the ledger says."""
    parent_id: int | None = None
    title: str | None = None


class AuditStore:
    def __init__(self) -> None:
        self._db = sqlite3.connect("")  # a private temporary file
        self._db.executescript(_TABLES)

    def close(self) -> None:
        self._db.close()

    def report(self, kind: Kind, path: str, message: str, fixed_by: Iterable[str] = ()) -> None:
        """Record a finding. `fixed_by` are the paths whose rewriting would fix it, if any would."""
        repairs = [(repair,) for repair in fixed_by]
        self._insert("findings", [(kind, path, message, bool(repairs))])
        self._insert("repairs", repairs)

    def add_file(self, seen: Seen) -> None:
        path, page_id, kind, digest, _, receipt = seen.written
        self._insert("files", [(path, page_id, kind, digest, receipt, *seen[1:])])

    def add_links(self, source: Seen, targets: Iterable[str]) -> None:
        """Record a page's links. A target keeps only its first intact and first altered source."""
        path, sound = source.written.path, source.condition is None
        self._insert("links", [(target, sound, path) for target in targets if target != path])

    def add_alternates(self, source: str, targets: Iterable[str]) -> None:
        self._insert("alternates", [(source, target) for target in targets if target != source])

    def add_listed(self, hub_id: int, targets: Iterable[str]) -> None:
        self._insert("listed", [(hub_id, target) for target in targets])

    def add_redirects(self, source: str, moves: Iterable[tuple[str, str]]) -> None:
        self._insert("redirects", [(old, source, new) for old, new in moves])

    def file(self, path: str) -> Seen | None:
        return next(self._files("WHERE path = ?", path), None)

    def pages_at_random(self) -> Iterator[Seen]:
        return self._files("WHERE kind IN ('page', 'home') AND condition IS NULL ORDER BY random()")

    def missing_pages(self) -> list[StoredFile]:
        return [
            seen.written for seen in self._files("WHERE kind = 'page' AND condition = 'missing'")
        ]

    def unlisted(self) -> Iterator[Seen]:
        """Yield the pages that their hub does not link to, hub by hub."""
        listed = "SELECT 1 FROM listed WHERE hub_id = parent_id AND target = path"
        return self._files(f"WHERE parent_id NOT NULL AND NOT EXISTS ({listed}) ORDER BY parent_id")

    def is_linked(self, path: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM links WHERE target = ?", [path]).fetchone())

    def doubtful_links(self) -> Iterator[list[tuple[str, str]]]:
        """Yield batches of (source, target) whose target was not seen at the destination."""
        there = "SELECT 1 FROM files WHERE path = target AND condition IS NOT 'missing'"
        return self._batches(f"SELECT source, target FROM links WHERE NOT EXISTS ({there})")

    def one_way_alternates(self) -> Iterator[list[tuple[str, str]]]:
        """Yield batches of (source, target) whose target was not seen to name the source."""
        back = "SELECT 1 FROM alternates b WHERE b.source = a.target AND b.target = a.source"
        return self._batches(f"SELECT source, target FROM alternates a WHERE NOT EXISTS ({back})")

    def chains(self) -> Iterator[tuple[str, str, str, str, str]]:
        """Yield each three URLs that redirect in a row, and the files that hold the two hops."""
        return self._db.execute(
            "SELECT a.old, a.new, b.new, a.source, b.source "
            "FROM redirects a JOIN redirects b ON b.old = a.new"
        )

    def counts(self) -> dict[str, int]:
        return dict(self._db.execute("SELECT kind, count(*) FROM findings GROUP BY kind"))

    def repairable(self) -> int:
        return int(self._db.execute("SELECT total(repairable) FROM findings").fetchone()[0])

    def findings(self, kind: Kind, limit: int) -> list[AuditFinding]:
        """List findings of a kind, starting with those that only a person can fix."""
        query = "SELECT * FROM findings WHERE kind = ? ORDER BY repairable, path LIMIT ?"
        return [
            {"kind": kind.value, "path": path, "message": message, "repairable": bool(repairable)}
            for _, path, message, repairable in self._db.execute(query, [kind, limit])
        ]

    def repairs(self) -> Iterator[list[str]]:
        return ([path for (path,) in rows] for rows in self._batches("SELECT path FROM repairs"))

    def _insert(self, table: str, rows: list[tuple[Any, ...]]) -> None:
        if rows:
            slots = ", ".join("?" * len(rows[0]))
            self._db.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({slots})", rows)

    def _files(self, clauses: str, *values: object) -> Iterator[Seen]:
        for row in self._db.execute(f"SELECT * FROM files {clauses}", values):
            path, page_id, kind, digest, receipt, condition, parent_id, title = row
            written = StoredFile(path, page_id, kind, digest, FileState.PRESENT, receipt)
            yield Seen(written, condition and Kind(condition), parent_id, title)

    def _batches(self, query: str) -> Iterator[list[Any]]:
        cursor = self._db.execute(query)
        while rows := cursor.fetchmany(_BATCH_SIZE):
            yield rows
