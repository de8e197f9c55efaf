"""The long-lived processes: `up`, or apart from each other `serve`, `worker` and `console`."""

import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path

import typer
from typer import Option

from seo_pipeline.cli import options
from seo_pipeline.cli.command_group import App
from seo_pipeline.cli.output import Exit, complain, say
from seo_pipeline.config.environments import chosen_environment
from seo_pipeline.config.project import Project, has_project, load_project
from seo_pipeline.config.services import CONSOLE_PORT, BrokerUnavailable, broker_url, console_url
from seo_pipeline.config.variables import BROKER_VARIABLE, CONSOLE_VARIABLE, TOKEN_VARIABLE
from seo_pipeline.domain import ports
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.domain.wording import plural
from seo_pipeline.operations.workspace import open_workspace

_STAGE = options.with_choices("Default: every stage.", Stage)

app = App(help="Run one of the parts that `up` starts together.")


def _watch_for_stop() -> Callable[[], bool]:
    signals: list[int] = []
    # This also undoes the ignored SIGINT that a script hands to what it starts in the background.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _frame: signals.append(received))
    return lambda: bool(signals)


def _load_and_check(directory: Path | None) -> Project:
    project = load_project(directory)
    for error in project.broken.values():
        complain(error)
    _check(project)
    return project


def _check(project: Project | None) -> None:
    from seo_pipeline.launcher import preflight

    console_url()
    try:
        preflight.check(project)
    except BrokerUnavailable as error:
        complain(error)
        raise typer.Exit(Exit.FAILURES) from None


def _say_stopped(interrupted: int) -> None:
    cut_short = f" The next start carries on the work of {plural(interrupted, 'run')}."
    say(f"Stopped.{cut_short if interrupted else ''}")


def up(
    project: options.Project = None,
    port: int = Option(3000, min=1, max=65535, metavar="N", help="Dagster's port."),
    console_port: int | None = Option(
        None, min=1, max=65535, metavar="N", help=f"Default: {CONSOLE_PORT}, or else a free one."
    ),
) -> None:
    """Start Dagster and the console, on loopback.

    Every sensor and schedule is on, so an edit to a source, a template or `site.yaml` is planned,
    published and deployed with no command. It restarts a part that dies, and reloads the
    definitions when a site, source, schedule or time zone changes. A broken `site.yaml` does not
    stop it.

    SIGINT or SIGTERM stops every process. Workers get 20 seconds to hand back their batches, and
    the next start carries on their work.

    It exits 2 if the same environment has another `up`, if a port is taken, or if PostgreSQL allows
    too few connections.
    """
    stopping = _watch_for_stop()
    loaded = _load_and_check(project)

    from seo_pipeline.launcher import supervisor

    def announce() -> None:
        say(f"Dagster is at http://{ports.LOOPBACK}:{port}. Ctrl-C stops it.")
        if broker_url():
            say("Steps go to Celery: start `seo-pipeline worker` for every stage.")

    with supervisor.sole_stack(loaded):
        ports.require_free(port, "--port")
        if console_port == port:
            raise InputError("--port and --console-port must differ")
        if console_port:
            ports.require_free(console_port, "--console-port")
        console = [sys.executable, "-m", "seo_pipeline", "console"]
        console_port = console_port or ports.spare_port(CONSOLE_PORT, besides=port)
        console += ["--port", str(console_port)]
        console += ["--dagster-url", f"http://{ports.LOOPBACK}:{port}"]
        os.environ.setdefault(CONSOLE_VARIABLE, f"http://{ports.LOOPBACK}:{console_port}")
        try:
            _say_stopped(supervisor.serve_all(loaded, port, console, stopping, announce))
        except supervisor.StartFailed as error:
            complain(error)
            raise typer.Exit(Exit.FAILURES) from None


@app.command()
def webserver(
    project: options.Project = None,
    host: str = Option(
        "127.0.0.1", metavar="ADDRESS", help="It has no sign-in; guard any but loopback."
    ),
    port: int = Option(3000, min=1, max=65535, metavar="N", help="The port."),
) -> None:
    """Serve the Dagster UI alone.

    It stops on SIGINT or SIGTERM. After a change to the sites, reload its definitions from the UI.
    """
    signal.signal(signal.SIGINT, signal.default_int_handler)  # an ignored one would be inherited
    loaded = _load_and_check(project)

    from seo_pipeline.launcher import supervisor

    ports.require_free(port, "--port or --host", host)
    supervisor.become_webserver(loaded, host, port)


@app.command()
def daemon(project: options.Project = None) -> None:
    """Run Dagster's sensors, schedules and run queue alone.

    It stops on SIGINT or SIGTERM. An environment has one daemon, and a second exits 2.
    """
    stopping = _watch_for_stop()
    loaded = _load_and_check(project)

    from seo_pipeline.launcher import supervisor

    with supervisor.sole_stack(loaded):
        _say_stopped(
            supervisor.serve_daemon(loaded, stopping, lambda: say("The daemon has started."))
        )


def worker(
    project: options.Project = None,
    stage: list[Stage] | None = Option(None, metavar="STAGE", help=_STAGE),
    concurrency: int = Option(1, min=1, metavar="N", help="Steps at once."),
) -> None:
    """Execute the stages' steps from Celery's queues.

    It needs `SEO_PIPELINE_BROKER_URL` and PostgreSQL, and serves only production. Every stage needs
    a worker. One for only `draft` and `validate` needs no project folder, but needs its models'
    keys, and your own checks installed as a package.

    On SIGINT or SIGTERM, its steps wait up to 20 seconds for model replies and hand their batches
    back, and it exits 0. Allow it 30 seconds, and signal only the worker itself.
    """
    if name := chosen_environment():
        if has_project(project):
            load_project(project)  # it may be no environment at all
        cause = "workers serve production's Dagster instance, and each environment has its own"
        raise InputError(f"{cause}; `run` and `up` do the work of {name} themselves")
    if not broker_url():
        raise InputError(f"a worker needs {BROKER_VARIABLE}, the Redis server that hands out steps")
    stages = list(dict.fromkeys(stage or Stage))

    from seo_pipeline.launcher.celery_worker import work
    from seo_pipeline.orchestration.on_worker import FOLDERLESS_STAGES

    ready = f"The worker is ready for: {', '.join(stages)}."
    if has_project(project):
        loaded = _load_and_check(project)
    elif set(stages).issubset(FOLDERLESS_STAGES):
        _check(loaded := None)
        ready += " It sees no project folder, and works from the database alone."
    else:
        cause = "no site.yaml is here, and only draft and validate workers can do without it"
        raise InputError(f"{cause}; give --project, or --stage draft --stage validate")
    raise typer.Exit(work(loaded, stages, concurrency, lambda: say(ready)))


def console(
    host: str = Option(
        "127.0.0.1", metavar="ADDRESS", help=f"Any but loopback needs `{TOKEN_VARIABLE}`."
    ),
    port: int = Option(CONSOLE_PORT, min=0, max=65535, metavar="N", help="0 takes a free one."),
    dagster_url: str | None = Option(
        None, metavar="URL", help="The Dagster UI, for links to runs."
    ),
    project: options.Project = None,
    site: options.Site = None,
    by: options.By = None,
) -> None:
    """Serve the console and `/metrics` alone.

    It records decisions and runs no stage: Dagster's sensors or `run` carry them out. `--by`
    decides until a visitor sets a name. Restart it after adding a site to the project. It stops on
    SIGINT or SIGTERM, with exit code 0.
    """
    from seo_pipeline.console import access, app, http_server

    token = access.token_for(host)
    with (
        ports.listen(host, port, "--port or --host") as listener,
        open_workspace(project, site, create=True) as workspace,
    ):
        for error in workspace.load_errors():
            complain(error)
        site_app = app.build(workspace, options.person(by), dagster_url, token)
        http_server.serve(site_app, listener, lambda url: say(f"The console is at {url}"))
