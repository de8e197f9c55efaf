"""A worker's side of Celery: dagster-celery's task, made to stop when its run is over."""

import signal
from pathlib import Path
from typing import Any

import dagster as dg
import yaml
from celery import Celery, Task
from dagster._core.definitions.reconstruct import ReconstructableJob, ReconstructableRepository
from dagster._serdes import ConfigurableClassData, pack_value, unpack_value
from dagster_celery.tasks import create_task
from dagster_shared.record import replace

from seo_pipeline.orchestration.compat import NO_LOG_CAPTURE
from seo_pipeline.orchestration.compat.celery.run_watch import interrupted_when_over, is_over
from seo_pipeline.orchestration.heartbeat import Pulse, open_ledger


class StepStopped(Exception):
    """Celery takes an interrupt for the death of the process, so it is reported as this."""


class _Step(Task):  # type: ignore[misc]
    throws = (StepStopped,)
    directory: Path
    definitions_module: str | None

    def __call__(self, *, execute_step_args_packed: Any, executable_dict: Any) -> Any:
        step: Any = unpack_value(execute_step_args_packed)
        if self.definitions_module:
            step = replace(step, instance_ref=_without_files(step.instance_ref, self.directory))
            executable_dict = _defined_in(self.definitions_module, executable_dict)
        on_sigterm = signal.getsignal(signal.SIGTERM)
        try:
            signal.signal(signal.SIGINT, signal.default_int_handler)  # the pool has it ignored
            with dg.DagsterInstance.from_ref(step.instance_ref) as instance:
                if is_over(instance, step.run_id):
                    raise StepStopped("its run ended while it waited for a worker")
                pulse = Pulse(open_ledger(self.directory), step.run_id, self.request.id)
                with interrupted_when_over(instance, step.run_id, pulse):
                    return self.run(pack_value(step), executable_dict)
        except (KeyboardInterrupt, dg.DagsterExecutionInterruptedError):
            raise StepStopped("the step was asked to stop, and handed back its work") from None
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            signal.signal(signal.SIGTERM, on_sigterm)  # Dagster ties it to SIGINT's handler


def _without_files(instance: Any, scratch: Path) -> Any:
    """The run's instance names folders on the daemon's machine."""
    artifacts = instance.local_artifact_storage_data
    here = yaml.safe_dump({"base_dir": str(scratch)})
    return instance._replace(
        local_artifact_storage_data=artifacts._replace(config_yaml=here),
        compute_logs_data=ConfigurableClassData(
            NO_LOG_CAPTURE["module"], NO_LOG_CAPTURE["class"], "{}"
        ),
    )


def _defined_in(module: str, executable: Any) -> Any:
    repository = ReconstructableRepository.for_module(module, "definitions")
    return ReconstructableJob.from_dict(executable)._replace(repository=repository).to_dict()


def register_step_task(app: Celery, directory: Path, definitions_module: str | None) -> None:
    """A worker with no project gives a scratch folder, and the module of its own `definitions`."""
    create_task(app, base=_Step, directory=directory, definitions_module=definitions_module)
