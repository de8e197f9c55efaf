"""What differs for a step that executes on a Celery worker, or in `seo-pipeline run`."""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import dagster as dg

from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.queue.scope import Scope

FOLDERLESS_STAGES = (Stage.DRAFT, Stage.VALIDATE)
"""These stages read only the ledger, so their workers need not see the project's folder."""


@dataclass
class Process:
    is_worker: bool = False
    has_project: bool = True
    before_stage: Callable[[str, Stage, Scope], None] | None = None
    """`run` sets this to hear a step's run id, stage and scope before the step works."""


THIS_PROCESS = Process()


def give_way(why: str) -> None:
    """On a worker, end the step so that its run submits it again. Elsewhere, do nothing."""
    if THIS_PROCESS.is_worker:
        raise dg.RetryRequested(max_retries=sys.maxsize) from Exception(why)
