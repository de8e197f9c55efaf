"""A cheap look at whether anything is going on in a project, or is about to.

While nothing is, the daemon ticks its sensors less often, which keeps an idle project cheap.
"""

import math
from pathlib import Path

from seo_pipeline.config.project import Project, Site, current_project
from seo_pipeline.content.templates.template_files import collect_templates
from seo_pipeline.domain.clock import SYSTEM_CLOCK, Clock
from seo_pipeline.ledger.catalog import approvals
from seo_pipeline.ledger.control import controls
from seo_pipeline.ledger.database import Ledger, url_of
from seo_pipeline.ledger.db import counters
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history import runs
from seo_pipeline.ledger.outputs import deploys
from seo_pipeline.ledger.queue import eligibility
from seo_pipeline.operations.file_watch import stats_of

_LOOK_EVERY = 2.0
_LINGER = 15.0
"""A project is at rest once it has been still for these seconds."""
_SOON = 30.0
_SHORT_POLL = 120.0


class Activity:
    def __init__(self, directory: Path, clock: Clock = SYSTEM_CLOCK) -> None:
        self._directory, self._clock = directory, clock
        self._ledger = Ledger(url_of(Project(directory, {})), pool_size=1, clock=clock)
        self._templates: dict[str, tuple[str, list[str]]] = {}
        self._seen: object = None
        self._looked_at = self._stirred_at = -math.inf

    def is_at_rest(self) -> bool:
        if (now := self._clock.monotonic()) - self._looked_at >= _LOOK_EVERY:
            self._looked_at = now
            try:
                seen = self._look()
            except Exception:  # the sensors will meet it too, and say what it is
                seen = None
            if seen is None or seen != self._seen:
                self._seen, self._stirred_at = seen, now
        return now - self._stirred_at >= _LINGER

    def _look(self) -> list[object] | None:
        """Return what changes whenever a sensor may have work, or None if work is near."""
        project = current_project(self._directory)
        sources = (
            source for site in project.sites.values() for source in site.config.sources.values()
        )
        if any((source.poll_interval or math.inf) <= _SHORT_POLL for source in sources):
            return None
        seen: list[object] = [self._files(site) for site in project.sites.values()]
        with self._ledger.read() as tx:
            seen.append(controls.stored(tx))
            if runs.any_alive(tx):
                return None
        for name in project.sites.keys() & self._ledger.site_names():
            with self._ledger.read(name) as tx:
                if _has_work_soon(tx):
                    return None
                seen += [counters.value(tx, "writes"), approvals.any_unseen(tx)]
        return seen

    def _files(self, site: Site) -> str:
        """An edit may bring in other templates, so they are listed again after each."""
        was, templates = self._templates.get(site.config.name, ("", []))
        if stats_of(site, templates) != was:
            templates = sorted(collect_templates(site, self._directory))
            self._templates[site.config.name] = (was := stats_of(site, templates)), templates
        return was


def _has_work_soon(tx: Transaction) -> bool:
    since, settings = deploys.waiting(tx).since, tx.site.config.deploy
    last_due = -math.inf if since is None else since + max(settings.max_wait, settings.min_interval)
    return tx.now < last_due + _SOON or eligibility.any_due(tx, within=_SOON)
