"""Reads crawls from the web server's logs that `search.logs` names."""

import os
from collections.abc import Iterable
from glob import glob
from heapq import nlargest
from pathlib import Path
from urllib.parse import urlsplit

from seo_pipeline.content.urls import Address
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.search import DAY
from seo_pipeline.domain.wording import listed
from seo_pipeline.ledger.signals import state, urls
from seo_pipeline.ledger.signals.urls import Crawl
from seo_pipeline.search.access_logs import AccessLog, Hit
from seo_pipeline.stages.search.outcome import Outcome
from seo_pipeline.stages.search.recorder import Recorder

_STATE = "logs"
_PATHS_AT_ONCE = 10_000
_LONGEST_PATH = 2048


def read(recorder: Recorder, outcome: Outcome) -> None:
    """A file that fails stops no other. A changed one is read whole, and doubles nothing."""
    site = recorder.worker.site
    base_url, errors = site.config.base_url, list[str]()
    with recorder.worker.read() as tx:
        saved, now = state.load(tx, _STATE), tx.now
    known: dict[str, str | None] = saved["files"] if saved.get("base_url") == base_url else {}
    faults: dict[Path, str | None] = {}
    present: dict[str, str | None] = {}

    def remember(files: dict[str, str | None]) -> None:
        with recorder.write() as tx:
            state.save(tx, _STATE, {"base_url": base_url, "files": files})

    for path in _files(site.config.search.logs, site.directory, errors):
        try:
            with path.open("rb") as file:
                # Rotation renames a file, and leaves these as they were.
                own = os.fstat(file.fileno())
                if (version := f"{own.st_ino}:{own.st_size}:{own.st_mtime_ns}") not in known:
                    log = AccessLog(file)
                    _Crawls(recorder, outcome, path, now).store(log.hits())
                    if log.is_cut_short:
                        outcome.notes.append(f"{path}: it is cut short, and was read up to there")
                    known[version] = log.fault
                    remember(known)
                    outcome.add(files=1)
            present[version] = known[version]
            if own.st_size:
                faults[path] = known[version]
        except FileNotFoundError:  # rotated away just now; the next sync finds it
            continue
        except OSError as error:
            errors.append(f"{path}: the file cannot be read: {error.strerror}")
    remember(present)
    # A pattern may well catch an error log beside the good ones.
    told = errors if all(faults.values()) else outcome.notes
    told += (f"{path}: {fault}" for path, fault in faults.items() if fault)
    if errors:
        raise InputError(listed(errors, "; "))


def _files(patterns: Iterable[str], directory: Path, errors: list[str]) -> list[Path]:
    found: set[Path] = set()
    for pattern in map(os.path.expanduser, patterns):
        named = (directory / name for name in glob(pattern, root_dir=directory, recursive=True))
        if not (files := set(filter(os.path.isfile, named))):
            errors.append(f"no file matches {directory / pattern}, or its folder cannot be read")
        found |= files
    return sorted(found)


class _Crawls:
    """One file's crawls. Only a batch of them, and the latest that match no page, are in memory."""

    def __init__(self, recorder: Recorder, outcome: Outcome, file: Path, now: float) -> None:
        self._recorder, self._outcome, self._file, self._now = recorder, outcome, file, now
        self._base_url = recorder.worker.site.config.base_url
        self._address = Address(self._base_url)
        self._strays: dict[str, Crawl] = {}

    def store(self, hits: Iterable[Hit]) -> None:
        host = (urlsplit(self._base_url).hostname or "").removeprefix("www.")
        batch: dict[str, Crawl] = {}
        own = outside = early = 0
        for hit in hits:
            is_here = (hit.host or host).removeprefix("www.") == host
            if not (is_here and (path := self._address.path_of(hit.path[:_LONGEST_PATH]))):
                outside += 1
            elif hit.at > self._now + DAY:  # it would outrank every true crawl until then
                early += 1
            else:
                own += 1
                batch[path] = Crawl(hit.at, hit.status).merged(batch.get(path))
                if len(batch) >= _PATHS_AT_ONCE:
                    self._sort_out(batch)
                    batch = {}
        self._sort_out(batch)
        self._save(self._strays)
        self._outcome.add(crawls=own)
        if outside and not own:
            self._outcome.notes.append(f"{self._file}: its crawls are not of {self._base_url}")
        if early:
            self._outcome.notes.append(f"{self._file}: left out {early:,} dated in the future")

    def _sort_out(self, batch: dict[str, Crawl]) -> None:
        with self._recorder.worker.read() as tx:
            # PostgreSQL's text has no NUL.
            owned = urls.pages_at(tx, [path for path in batch if "\0" not in path])
        self._save({path: batch.pop(path) for path in owned})
        self._strays |= {path: own.merged(self._strays.get(path)) for path, own in batch.items()}
        self._strays = dict(nlargest(urls.MOST_STRAYS, self._strays.items(), lambda it: it[1].at))

    def _save(self, by_path: dict[str, Crawl]) -> None:
        self._recorder.crawls({self._address.absolute(at): own for at, own in by_path.items()})
