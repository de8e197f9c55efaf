"""What every step needs: the project, and the pages that the run was asked for."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import dagster as dg
from pydantic import Field

from seo_pipeline.destinations.protocol import DestinationError
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.garbage import collecting_rarely
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.operations.last_plan import open_with_last_plans
from seo_pipeline.operations.workspace import Workspace, open_workspace
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.heartbeat import heartbeat
from seo_pipeline.stages.worker import Worker

SELECTION_KEY = "seo_selection"


class ProjectResource(dg.ConfigurableResource):  # type: ignore[type-arg]
    directory: str

    @contextmanager
    def open(self, site: str | None = None, *, to_pause: bool = False) -> Iterator[Workspace]:
        """Faults that are the user's to mend leave it as a `Failure` that says only the cause."""
        opening = open_with_last_plans if to_pause else open_workspace
        try:
            with collecting_rarely(), opening(Path(self.directory), site, create=True) as workspace:
                yield workspace
        except (InputError, DestinationError) as error:
            raise dg.Failure(str(error), allow_retries=False) from None

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        if context.instance is None or context.run is None:
            yield self
            return
        with heartbeat(context.instance, Path(self.directory), context.run.run_id):
            yield self


class Selection(dg.ConfigurableResource):  # type: ignore[type-arg]
    """A run's config. It narrows the run's partitions, and applies to all of its steps."""

    pages: list[str] = Field([], description="Only these pages, each as type/key or by its URL.")
    redo: str | None = Field(None, description="Do again: sections, render, validate or publish.")


def resources(directory: Path) -> dict[str, object]:
    project = ProjectResource(directory=str(directory))
    return {"seo_project": project, SELECTION_KEY: Selection.configure_at_launch()}


def register_partitions(instance: dg.DagsterInstance, worker: Worker) -> list[str]:
    """Tell Dagster of the site's partitions, and return all keys in Dagster's order."""
    name = names.partitions_name(worker.site_name)
    with worker.read() as tx:
        planned = [partition.key for partition in pages.all_partitions(tx)]
    registered = list(instance.get_dynamic_partitions(name))
    known = set(registered)
    if missing := [key for key in planned if key not in known]:
        # Under a lease, since two that add the same key at once collide in Dagster's storage.
        with worker.lease_any([f"{worker.site_name}:partitions"], worker.lease_term()):
            instance.add_dynamic_partitions(name, missing)
        return list(instance.get_dynamic_partitions(name))
    return registered
