"""A project as a Dagster Component, for a team's own `dg` project."""

import dagster as dg
from pydantic import Field

from seo_pipeline.orchestration.definitions import build_definitions


class SeoPipelineComponent(dg.Component, dg.Model, dg.Resolvable):
    """Turns a table into web pages and keeps them true on a live site.

    It adds the assets, checks, jobs, sensors and schedules of each site in an seo-pipeline project.
    A code location takes one of these; for several sites, give the folder that holds their folders.
    """

    project: str = Field(
        ".",
        description="The folder with `site.yaml`, or with a folder for each site. "
        "A relative path starts at the folder of this `defs.yaml`.",
        examples=["{{ project_root }}/guides"],
    )

    def build_defs(self, context: dg.ComponentLoadContext) -> dg.Definitions:
        return build_definitions(context.path / self.project)
