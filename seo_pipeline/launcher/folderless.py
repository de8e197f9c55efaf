"""The definitions that a worker loads when it cannot see the project's folder."""

import dagster as dg

from seo_pipeline.operations.last_plan import open_without_folder
from seo_pipeline.orchestration.definitions import definitions_of
from seo_pipeline.orchestration.executors import stage_executor


def definitions() -> dg.Definitions:
    """Define each site as it was last planned."""
    with open_without_folder() as workspace:
        return definitions_of(workspace.project, stage_executor(workspace.project.directory))
