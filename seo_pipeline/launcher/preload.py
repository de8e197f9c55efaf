"""The imports that each run or step would repeat, for the process that they are forked from.

Nothing here may open a connection, start a thread or read the project, which forks would share.
"""

import gc
from importlib import import_module

from seo_pipeline.config.environments import chosen_environment
from seo_pipeline.config.services import database_url
from seo_pipeline.orchestration.compat.quick_storage import speed_up_storage
from seo_pipeline.orchestration.executors import uses_celery


def preload() -> None:
    modules = ["definitions", "coordinator", "compat.code_server"]
    if uses_celery():
        modules.append("compat.celery.executor")
    if database_url() and not chosen_environment():
        modules.append("compat.postgres_tables")
    for name in modules:
        import_module(f"seo_pipeline.orchestration.{name}")
    speed_up_storage()
    gc.freeze()  # a fork's collector would copy every page of memory that it walked
