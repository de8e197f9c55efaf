"""What every step needs: the project, and the pages that the run was asked for."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dagster import ConfigurableResource, DagsterInstance
from pydantic import Field

from seo_pipeline.ledger import pages
from seo_pipeline.operations.workspace import Workspace, open_workspace
from seo_pipeline.orchestration import names
from seo_pipeline.stages.worker import Worker

PROJECT_KEY = "seo_project"
SELECTION_KEY = "seo_selection"


class ProjectResource(ConfigurableResource):  # type: ignore[type-arg]
    directory: str

    @contextmanager
    def open(self, site: str | None = None) -> Iterator[Workspace]:
        with open_workspace(Path(self.directory), site, create=True) as workspace:
            yield workspace


class Selection(ConfigurableResource):  # type: ignore[type-arg]
    """A run's config. It narrows the run's partitions, and applies to all of its steps."""

    pages: list[str] = Field([], description="Only these pages, each as type/key or by its URL.")
    redo: str | None = Field(None, description="Do again: render, validate or publish.")


def register_partitions(instance: DagsterInstance, worker: Worker) -> list[str]:
    """Tell Dagster of the site's partitions, and return all keys in Dagster's order."""
    name = names.partitions_name(worker.site_name)
    with worker.read() as tx:
        planned = [partition.key for partition in pages.all_partitions(tx)]
    registered = list(instance.get_dynamic_partitions(name))
    known = set(registered)
    if missing := [key for key in planned if key not in known]:
        # Under a lease, since two that add the same key at once collide in Dagster's storage.
        with worker.holding([f"{worker.site_name}:partitions"], worker.lease_term()):
            instance.add_dynamic_partitions(name, missing)
        return list(instance.get_dynamic_partitions(name))
    return registered
