"""Noticing that a site's files have changed, and that they have stopped changing."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

from seo_pipeline.config.project import Project, Site, load_site
from seo_pipeline.config.sources import Source
from seo_pipeline.content import static_files
from seo_pipeline.content.locales.catalog_files import FOLDER, po_files
from seo_pipeline.domain.digests import digest_of
from seo_pipeline.domain.errors import InputError
from seo_pipeline.stages.plan.inputs import take_snapshot
from seo_pipeline.stages.worker import Worker

QUIET = 4.0
"""Seconds for which files must be seen unchanged before they are read."""

_RECHECK = 60.0


@dataclass
class Watch:
    """What the last look found. It holds only what JSON can."""

    stamp: str = ""
    """This changes when any of the site's files does."""
    since: float = 0.0
    files: list[str] = field(default_factory=list)
    stats: str = ""
    read_at: float = 0.0
    sound: bool = False

    @classmethod
    def recall(cls, stored: Mapping[str, Any]) -> Self:
        """An earlier release may have stored other fields."""
        return cls(**{key: stored[key] for key in stored.keys() & vars(cls())})

    def is_quiet(self, now: float) -> bool:
        return abs(now - self.since) >= QUIET

    def look(self, project: Project, site: Site, now: float) -> None:
        """Stat the files, and read them only if one has changed or it is time to look for more."""
        recent = abs(now - self.read_at) < _RECHECK
        if self.sound and recent and stats_of(site, self.files) == self.stats:
            return
        try:
            snapshot = take_snapshot(project, site)
            content, self.files, self.sound = snapshot.digest, sorted(snapshot.files), True
        except InputError as error:
            # The file that would mend it may be one that is not on the list.
            content, self.sound = str(error), False
        self.stats, self.read_at = stats_of(site, self.files), now
        if (stamp := digest_of([content, self.stats])) != self.stamp:
            self.stamp, self.since = stamp, now


def await_quiet(worker: Worker, stamp: str | None, timeout: float) -> bool:
    """Say whether the files are still those of `stamp`, or else come to rest in time."""
    watch, deadline = Watch(), worker.clock.monotonic() + timeout
    while (now := worker.clock.monotonic()) < deadline:
        watch.look(worker.project, load_site(worker.site.directory), now)
        if watch.stamp == stamp or watch.is_quiet(now):
            return True
        worker.clock.sleep(QUIET / 4)
    return False


def _watched(site: Site) -> list[Source]:
    """A source with an `asset` is read when that materializes, so it is not watched."""
    sources = dict.fromkeys(site.config.sources.values())
    return [source for source in sources if source.asset is None]


def stats_of(site: Site, files: list[str]) -> str:
    sources = [source.path for source in _watched(site) if source.path]
    catalogs = [f"{FOLDER}/{file.name}" for file in po_files(site)]  # one may be new
    found = [_stat(site, name) for name in sorted({site.file.name, *sources, *files, *catalogs})]
    with suppress(InputError):  # taking the snapshot reports it
        for name, _, stat in static_files.walk(site):
            found.append(f"{name!a} {static_files.version_of(stat)}")
    return digest_of(found)


def source_stats(site: Site) -> str:
    return digest_of([_stat(site, s.path) for s in site.config.sources.values() if s.path])


def _stat(site: Site, name: str) -> str:
    try:
        stat = os.stat(site.directory / name)
    except OSError as error:
        return f"{name} {error.errno}"
    # With ctime, since a copy or an unpacked archive can bring an old mtime along.
    return f"{name} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
