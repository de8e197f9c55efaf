"""What differs for a step that executes on a Celery worker, or in `seo-pipeline run`."""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import dagster as dg

from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.stages import runner
from seo_pipeline.stages.worker import Worker

FOLDERLESS_STAGES = (Stage.DRAFT, Stage.VALIDATE)
"""These stages read only the ledger, so their workers need not see the project's folder."""


@dataclass
class Process:
    is_worker: bool = False
    has_project: bool = True
    run_stage: Callable[[Worker, Stage, Scope], int] = runner.run_stage
    """This does a step's work. `run` puts its own here, which overlaps the stages."""


THIS_PROCESS = Process()


def give_way(why: str) -> None:
    """On a worker, end the step so that its run submits it again. Elsewhere, do nothing."""
    if THIS_PROCESS.is_worker:
        raise dg.RetryRequested(max_retries=sys.maxsize) from Exception(why)
