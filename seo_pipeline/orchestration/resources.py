"""What every step needs: the project, and a worker on one of its sites."""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Self

import dagster as dg
from pydantic import Field

from seo_pipeline.destinations.protocol import DestinationError
from seo_pipeline.domain.errors import InputError, StorageFault
from seo_pipeline.domain.garbage import collecting_rarely
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.operations import run_log
from seo_pipeline.operations.last_plan import (
    open_with_last_plans,
    open_without_folder,
    require_own_checks,
)
from seo_pipeline.operations.workspace import Workspace, open_workspace
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.compat.sqlite_connections import keeping_connections
from seo_pipeline.orchestration.heartbeat import heartbeat
from seo_pipeline.orchestration.on_worker import THIS_PROCESS, give_way
from seo_pipeline.orchestration.selection import SELECTION_KEY, Selection
from seo_pipeline.stages.worker import Worker


class ProjectResource(dg.ConfigurableResource):  # type: ignore[type-arg]
    """The project: its sites' files, and its ledger."""

    directory: str = Field(description="The folder that holds `site.yaml`, or the sites' folders.")

    @contextmanager
    def open(self, site: str | None = None, *, despite_errors: bool = False) -> Iterator[Workspace]:
        """Faults that are the user's to mend leave it as a `Failure` that says only the cause.

        With `despite_errors`, a site whose file does not load goes by its last plan.
        """
        opening = open_with_last_plans if despite_errors else open_workspace
        if THIS_PROCESS.has_project:
            opened = opening(Path(self.directory), site, create=True)
        else:
            opened = open_without_folder(site)
        try:
            with collecting_rarely(), opened as workspace:
                yield workspace
        except (InputError, DestinationError, StorageFault) as error:
            raise dg.Failure(str(error), allow_retries=False) from None
        except dg.DagsterExecutionInterruptedError:
            give_way("its worker was asked to stop")
            raise

    @contextmanager
    def worker(
        self, site: str, run: dg.DagsterRun, stage: Stage | None = None
    ) -> Iterator[tuple[Workspace, Worker]]:
        with self.open(site) as workspace:
            worker = workspace.worker(workspace.sites[0], run.run_id)
            if not THIS_PROCESS.has_project:
                worker.caps = json.loads(run.tags[names.CAPS_TAG])
                if stage == Stage.VALIDATE:
                    require_own_checks(worker)
            with _recording(worker, run):
                yield workspace, worker

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        # A worker keeps its step's heartbeat itself.
        if context.instance is None or context.run is None or THIS_PROCESS.is_worker:
            yield self
            return
        directory = Path(self.directory)
        with keeping_connections(), heartbeat(context.instance, directory, context.run.run_id):
            yield self


def _recording(worker: Worker, run: dg.DagsterRun) -> AbstractContextManager[object]:
    task = run.tags.get(names.TASK_TAG)
    if task in ("alerts", "report"):  # they follow a failed run, and must not pass for its mend
        return nullcontext()
    if task == "poll":
        return run_log.recording_poll(worker)
    return run_log.recording_step(worker, (dg.RetryRequested,))


def resources(directory: Path) -> dict[str, object]:
    project = ProjectResource(directory=str(directory))
    return {"seo_project": project, SELECTION_KEY: Selection.configure_at_launch()}
