"""Small tasks that keep a site's queue moving. Workers and sensors run them between batches.

Each module here defines one subclass of `Task`, and is found without being listed.
"""

import inspect
import pkgutil
from collections import deque
from functools import cache
from importlib import import_module

from seo_pipeline.stages.maintenance.task import Task
from seo_pipeline.stages.worker import Worker


def maintain(worker: Worker, *, publishing: bool = True) -> None:
    """Run each task that is due. With nothing to do, this is a single read."""
    left = deque(task for task in tasks() if task.applies(worker, publishing))
    while left:
        with worker.read() as tx:  # afresh after a task, which may have made a later one due
            while left and not left[0].is_due(tx):
                left.popleft()
        task = left.popleft() if left else None
        while task:
            with worker.write() as tx:
                task = task if task.run(tx) else None


@cache
def tasks() -> list[Task]:
    modules = [import_module(f"{__name__}.{file.name}") for file in pkgutil.iter_modules(__path__)]
    kinds = {kind for module in modules for _, kind in inspect.getmembers(module, inspect.isclass)}
    found = [kind() for kind in kinds - {Task} if issubclass(kind, Task)]
    return sorted(found, key=lambda task: (task.order, type(task).__name__))
