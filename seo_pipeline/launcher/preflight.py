"""What a long-lived process checks before it starts."""

from seo_pipeline.config.project import Project
from seo_pipeline.launcher import connection_budget
from seo_pipeline.operations.last_plan import open_without_folder
from seo_pipeline.orchestration.executors import uses_celery


def check(project: Project | None) -> None:
    """Raises `InputError`, `LedgerUnavailable` or `BrokerUnavailable`."""
    if uses_celery():
        from seo_pipeline.orchestration.compat.celery import app as broker

        broker.waiting([])
    if project:
        connection_budget.require_room(project)
    else:
        with open_without_folder():
            pass
