"""Search engines' requests in a web server's log, read a line at a time."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from io import BufferedReader, TextIOWrapper
from typing import Any, NamedTuple
from urllib.parse import quote

_CRAWLERS = rb"googlebot|bingbot|applebot|duckduckbot|yandexbot|baiduspider|seznambot|yeti"
_MENTION = re.compile(_CRAWLERS)
# Googlebot-Image reads no page, and other robots say that they are "like Googlebot".
_CRAWLER = re.compile(rb"(?<!like )\b(?:%s)(?:-mobile|-https|-render)?(?![-\w])" % _CRAWLERS)
_QUOTED = rb'(?>(?:[^"\\]++|\\.)*)'
_ENTRY = re.compile(
    rb'\[(?P<time>[^][]{20,35})\] "(?P<request>%s)" (?P<status>[0-9]{3}) [-0-9]+'
    rb'(?: "%s" "(?P<agent>%s)")?' % (_QUOTED, _QUOTED, _QUOTED)
)
_VHOST = re.compile(rb"((?:[-\w]+\.)+[a-zA-Z][-\w]*)(?::[0-9]+)? [^-\s]\S* \S+ \S+ ")
_GET = re.compile(rb"GET (?:https?://([-\w.]+)(?::[0-9]+)?)?(/[^?#]*?)(?:[?#].*| HTTP/[0-9.]+)?")
_ESCAPE = re.compile(rb'\\x([0-9a-fA-F]{2})|\\(["\\])')
_TIME = re.compile(r"([0-9]{2})/(\w{3})/([0-9]{4}):(\S+) (\S+)")
# strptime would read these in the process's own language.
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_LONGEST_LINE = 65_536
"""Servers refuse a request or a header of over 8 KB. A longer line is read as several."""
_PACKED: dict[bytes, Callable[[BufferedReader], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


class Hit(NamedTuple):
    host: str | None
    path: str
    """It is percent-encoded, and has no query."""
    at: float
    status: int


class AccessLog:
    """One file in the combined format. What is wrong with it is known once it has been read."""

    def __init__(self, file: BufferedReader) -> None:
        self._file = file
        self._has_lines = self._has_entries = self._has_agents = False
        self.is_cut_short = False

    @property
    def fault(self) -> str | None:
        if self._has_agents or not self._has_lines:
            return None
        if self._has_entries:
            return "it has no user agents to tell crawlers by; log in the `combined` format"
        return "no line of it is in the `combined` format of nginx and Apache"

    def hits(self) -> Iterator[Hit]:
        """Yield each GET by a crawler. A HEAD reads no page."""
        for line in self._lines():
            if self._has_agents and not _MENTION.search(line.lower()):
                continue
            entry = _ENTRY.search(line)
            at = _seconds(entry["time"].decode("latin-1")) if entry else None
            agent = entry and entry["agent"]
            if agent is None and not line.endswith(b"\n") and len(line) < _LONGEST_LINE:
                continue  # the server is still writing it
            self._has_lines |= not line.isspace()
            if not entry or at is None:
                continue
            self._has_entries = True
            self._has_agents |= agent is not None
            if _CRAWLER.search((agent or b"").lower()) and (
                get := _GET.fullmatch(entry["request"])
            ):
                vhost = _VHOST.fullmatch(line, 0, entry.start())
                host = get[1] or (vhost[1] if vhost else b"")
                yield Hit(host.decode().lower() or None, _path(get[2]), at, int(entry["status"]))

    def _lines(self) -> Iterator[bytes]:
        start = self._file.peek()
        unpack = next((own for mark, own in _PACKED.items() if start.startswith(mark)), None)
        try:
            # Only text has universal line ends, and Latin-1 gives each byte back as it was.
            with TextIOWrapper(unpack(self._file) if unpack else self._file, "latin-1") as text:
                for line in iter(partial(text.readline, _LONGEST_LINE), ""):
                    yield line.encode("latin-1")
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            if getattr(error, "errno", None):  # the disk's fault, and not the file's
                raise
            self.is_cut_short = True


def _seconds(text: str) -> float | None:
    with suppress(ValueError):
        if found := _TIME.fullmatch(text):
            day, month, year, clock, zone = found.groups()
            text = f"{year}-{_MONTHS.index(month) + 1:02}-{day}T{clock}{zone}"
        if (moment := datetime.fromisoformat(text)).tzinfo:
            return moment.timestamp()
    return None


def _path(logged: bytes) -> str:
    sent = _ESCAPE.sub(lambda escape: escape[2] or bytes([int(escape[1], 16)]), logged)
    return quote(sent, safe="/%")
