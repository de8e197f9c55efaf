"""Prunes Dagster's runs now and then, for as long as the project's daemon is up."""

import logging
from collections.abc import Callable
from pathlib import Path

from seo_pipeline.config.project import current_project
from seo_pipeline.domain.clock import SYSTEM_CLOCK
from seo_pipeline.domain.errors import InputError
from seo_pipeline.launcher.instance import open_instance
from seo_pipeline.orchestration.run_retention import IDLE_POLLS_KEPT, prune_runs

log = logging.getLogger(__name__)

_CHECK_EVERY = 10.0


class RunPruner:
    def __init__(self, directory: Path, stopping: Callable[[], bool]) -> None:
        self._directory, self._stopping = directory, stopping
        self._checked_at = self._pruned_at = -IDLE_POLLS_KEPT

    def prune_if_due(self) -> None:
        if (now := SYSTEM_CLOCK.monotonic()) - self._checked_at < _CHECK_EVERY:
            return
        self._checked_at = now
        try:
            project = current_project(self._directory)
            terms = (site.config.queue.retention for site in project.sites.values())
            if now - self._pruned_at >= min(IDLE_POLLS_KEPT, *terms):
                self._pruned_at = now
                with open_instance(project) as instance:
                    prune_runs(instance, project, SYSTEM_CLOCK.time(), self._stopping)
        except InputError:
            pass  # the sensors say why
        except Exception as error:  # such as an outage, which must not stop the daemon
            log.warning("Old runs were not pruned: %s", type(error).__name__)
