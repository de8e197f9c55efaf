"""Opening a project for the commands that must work while a `site.yaml` is broken."""

from collections.abc import Iterator
from contextlib import contextmanager

from seo_pipeline.cli import options
from seo_pipeline.cli.output import warn
from seo_pipeline.config.project import SITE_FILE
from seo_pipeline.domain.errors import InputError
from seo_pipeline.operations.last_plan import open_with_last_plans
from seo_pipeline.operations.workspace import Workspace


@contextmanager
def open_despite_errors(shared: options.Shared, *, to_pause: bool = False) -> Iterator[Workspace]:
    """Only a pause can do without a site's folder, or without any site."""
    site = shared.site
    with open_with_last_plans(shared.project, site, create=to_pause) as workspace:
        project = workspace.project
        if not (workspace.sites or to_pause):
            lost = InputError(f"no {SITE_FILE} names the site {site!r} now", project.directory)
            raise next(iter(project.broken.values()), lost)
        for folder, error in project.broken.items():
            if site is None or folder in (asked.directory for asked in workspace.sites):
                warn(error)
        for name in workspace.site_names:
            if name not in project.sites:
                warn(f"{name}: using the settings of its last plan")
        if project.broken and not to_pause:
            for lost_site in workspace.folderless:
                warn(f"{lost_site.config.name} is left out, as no {SITE_FILE} names it")
        yield workspace
