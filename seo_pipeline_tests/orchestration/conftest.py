import json

import pytest
from dagster import DagsterInstance, DagsterRunStatus, build_sensor_context

from seo_pipeline.config.project import load_project
from seo_pipeline.operations import file_watch
from seo_pipeline.orchestration.definitions import definitions_of
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.shown import Shown


class Bench:
    """The project's sensors and jobs, evaluated and executed in this process."""

    def __init__(self, project, instance):
        self.project = project
        self.instance = instance
        self.driver = Driver(project.directory)
        self.definitions = definitions_of(load_project(project.directory))
        self.cursors = {}

    @property
    def shown(self):
        return Shown(self.instance, self.definitions)

    def reload(self):
        self.definitions = definitions_of(load_project(self.project.directory))

    def settle(self):
        """Carry out what the sensors ask for, until that is nothing. Returns the jobs' names."""
        done = []
        requests = self.tick_when_quiet().run_requests
        while (
            requests := requests
            or self.tick("work").run_requests
            or self.tick("deploy").run_requests
        ):
            request = requests.pop()
            assert self.carry_out(request).success
            done.append(request.job_name)
            assert len(done) < 10, done
        return done

    def tick(self, name):
        context = build_sensor_context(
            instance=self.instance, cursor=self.cursors.get(name), definitions=self.definitions
        )
        result = self.definitions.resolve_sensor_def(f"towns_{name}_sensor").evaluate_tick(context)
        self.cursors[name] = result.cursor
        for event in result.asset_events:
            self.instance.report_runless_asset_event(event)
        return result

    def tick_when_quiet(self):
        """The plan sensor, once the files have been left alone for long enough."""
        if (first := self.tick("plan")).run_requests:
            return first
        memory = json.loads(self.cursors["plan"])
        memory["watch"]["since"] -= file_watch.QUIET
        self.cursors["plan"] = json.dumps(memory)
        return self.tick("plan")

    def execute(self, job, config=None, tags=None, assets=None):
        return self.definitions.resolve_job_def(job).execute_in_process(
            run_config={
                "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
                **(config or {}),
            },
            instance=self.instance,
            tags=tags,
            asset_selection=assets,
            raise_on_error=False,
        )

    def carry_out(self, request):
        return self.execute(request.job_name, None, request.tags, request.asset_selection)

    def record(self, request, status=DagsterRunStatus.STARTED):
        """A run for the request, which does nothing."""
        job = self.definitions.resolve_job_def(request.job_name)
        assets = frozenset(request.asset_selection) if request.asset_selection else None
        return self.instance.create_run_for_job(
            job, status=status, tags={**job.tags, **request.tags}, asset_selection=assets
        )


@pytest.fixture
def bench(project):
    project.config["page_types"]["town"]["partition_by"] = "region"
    project.config["deploy"] = {"max_wait": "0s", "min_interval": "0s"}
    project.save()
    with DagsterInstance.ephemeral() as instance:
        bench = Bench(project, instance)
        yield bench
        bench.driver.close()
