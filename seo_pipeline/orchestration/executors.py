"""Where the stages' steps execute: in their run's process, or on Celery workers."""

from importlib.util import find_spec
from pathlib import Path

import dagster as dg

from seo_pipeline.config.services import broker_url
from seo_pipeline.config.variables import BROKER_VARIABLE
from seo_pipeline.domain.errors import InputError


def uses_celery() -> bool:
    """Say whether a broker is set. If so, `compat.celery` can be imported."""
    if not broker_url():
        return False
    if not (find_spec("dagster_celery") and find_spec("redis")):
        remedy = "install seo-pipeline again with its extra `celery`"
        raise InputError(f"{BROKER_VARIABLE} is set, but Celery is not installed; {remedy}")
    return True


def stage_executor(directory: Path) -> dg.ExecutorDefinition:
    if not uses_celery():
        # A run's steps follow one another, so a process for each would only add start-up time.
        return dg.in_process_executor

    from seo_pipeline.orchestration.compat.celery.executor import on_workers

    return on_workers(directory)
