"""The Typer app that gives commands their shared options and `--env`."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

import typer
from typer import Option

from seo_pipeline.cli.output import err
from seo_pipeline.config.environments import PRODUCTION, chosen_environment
from seo_pipeline.config.variables import ENVIRONMENT_VARIABLE
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.plain_text import plain

_ENV = f"Default: `{ENVIRONMENT_VARIABLE}`, else production."
Command = Callable[..., None]
_Env = Annotated[str | None, Option("--env", metavar="NAME", help=_ENV)]


class App(typer.Typer):
    """A group of commands, each of which may take an `options.Shared` as its first argument."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(no_args_is_help=True, **settings)

    def command(self, *args: Any, **kwargs: Any) -> Callable[[Any], Any]:
        register = super().command(*args, **kwargs)
        return lambda command: register(_with_environment(_expanded(command)))


def _expanded(command: Command) -> Command:
    """Show Typer the fields of `Shared` as options, after the command's own."""
    if "shared" not in signature(command).parameters:
        return command
    first, *own = signature(command).parameters.values()
    shared = signature(first.annotation).parameters

    @wraps(command)
    def call(**given: Any) -> None:
        command(first.annotation(**{name: given.pop(name) for name in shared}), **given)

    options = [option.replace(kind=Parameter.KEYWORD_ONLY) for option in (*own, *shared.values())]
    call.__signature__ = Signature(options)  # type: ignore[attr-defined]
    return call


def _with_environment(command: Command) -> Command:
    """Give `--env` to a command that takes `--project`."""
    own = signature(command).parameters
    if "project" not in own:
        return command

    @wraps(command)
    def call(env: str | None, **given: Any) -> None:
        with _choosing(env):
            if name := chosen_environment():
                advice = f". Add --env {plain(name)} to any command that is suggested" * bool(env)
                err.print(f"Environment: {plain(name)}{advice}", style="bold", markup=False)
            command(**given)

    option = Parameter("env", Parameter.KEYWORD_ONLY, default=None, annotation=_Env)
    call.__signature__ = Signature([*own.values(), option])  # type: ignore[attr-defined]
    return call


@contextmanager
def _choosing(name: str | None) -> Iterator[None]:
    """Choose it through the variable, which the processes that this one starts inherit."""
    before = os.environ.get(ENVIRONMENT_VARIABLE)
    if name is not None:
        if not name.strip():  # as from a script's unset variable, which did not mean production
            raise InputError(f"--env needs a name, such as staging or {PRODUCTION}")
        os.environ[ENVIRONMENT_VARIABLE] = name
    try:
        yield
    finally:
        os.environ.pop(ENVIRONMENT_VARIABLE, None)
        if before is not None:
            os.environ[ENVIRONMENT_VARIABLE] = before
