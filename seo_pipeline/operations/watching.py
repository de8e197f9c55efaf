"""Noticing that a site's files have changed, and that they have stopped changing."""

import os
import time
from dataclasses import dataclass, field

from seo_pipeline.config.project import Project, Site, load_site
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.hashing import digest_of
from seo_pipeline.stages.plan.reading import take_snapshot

QUIET = 4.0
"""Seconds for which files must be seen unchanged before they are read."""

_RECHECK = 60.0


@dataclass
class Watch:
    """What the last look found. It holds only what JSON can."""

    stamp: str = ""
    """Changes when any of the site's files does."""
    since: float = 0.0
    files: list[str] = field(default_factory=list)
    stats: str = ""
    read_at: float = 0.0
    sound: bool = False

    def is_quiet(self, now: float) -> bool:
        return abs(now - self.since) >= QUIET

    def look(self, project: Project, site: Site, now: float) -> None:
        """Only stats files, unless one has changed or it is time to look for new ones."""
        recent = abs(now - self.read_at) < _RECHECK
        if self.sound and recent and _stats(site, self.files) == self.stats:
            return
        try:
            snapshot = take_snapshot(project, site)
            content, self.files, self.sound = snapshot.digest, sorted(snapshot.files), True
        except InputError as error:
            # The file that would mend it may be one that is not on the list.
            content, self.sound = str(error), False
        self.stats, self.read_at = _stats(site, self.files), now
        if (stamp := digest_of([content, self.stats])) != self.stamp:
            self.stamp, self.since = stamp, now


def await_quiet(project: Project, site: Site, stamp: str | None, patience: float) -> bool:
    """Whether the files are still those of `stamp`, or else come to rest within `patience`."""
    watch, deadline = Watch(), time.monotonic() + patience
    while (now := time.monotonic()) < deadline:
        watch.look(project, load_site(site.directory), now)
        if watch.stamp == stamp or watch.is_quiet(now):
            return True
        time.sleep(QUIET / 4)
    return False


def _stats(site: Site, files: list[str]) -> str:
    sources = [kind.source.path for kind in site.config.page_types.values() if kind.source.path]
    found: list[object] = []
    for name in sorted({site.file.name, *sources, *files}):
        try:
            stat = os.stat(site.directory / name)
            # With ctime, since a copy or an unpacked archive can bring an old mtime along.
            found.append(f"{name} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}")
        except OSError as error:
            found.append(f"{name} {error.errno}")
    return digest_of(found)
