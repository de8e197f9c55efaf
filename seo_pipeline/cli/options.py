"""Options that many commands share."""

import getpass
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from seo_pipeline.cli.output import err
from seo_pipeline.config.environments import PRODUCTION, chosen_environment
from seo_pipeline.config.values import parse_duration
from seo_pipeline.config.variables import ENVIRONMENT_VARIABLE, PROJECT_VARIABLE
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.plain_text import plain
from seo_pipeline.operations.workspace import Workspace, open_workspace

_PROJECT = f"Default: `{PROJECT_VARIABLE}`, else the current folder."
_ENV = f"Default: `{ENVIRONMENT_VARIABLE}`, else production."
_PAGE = "`type/key`, `site:type/key`, or a current or former URL. A translation is `type/key@de`."

Command = Callable[..., None]
Project = Annotated[Path | None, Option("--project", metavar="DIR", help=_PROJECT)]
Site = Annotated[str | None, Option(metavar="NAME", help="Only this site.")]
Env = Annotated[str | None, Option("--env", metavar="NAME", help=_ENV)]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
By = Annotated[str | None, Option(metavar="NAME", help="Who decides. Default: your login.")]
Reason = Annotated[str, Option(metavar="TEXT", help="Why. It is recorded.")]
Locale = Annotated[str | None, Option("--locale", metavar="CODE", help="Only this locale's pages.")]
PageType = Annotated[str, Option("--type", metavar="TYPE", help="Only this page type.")]
Page = Annotated[str, Argument(metavar="PAGE", help=_PAGE)]
Pages = Annotated[list[str] | None, Argument(metavar="[PAGE]...", help=_PAGE)]
RequiredPages = Annotated[list[str], Argument(metavar="PAGE...", help=_PAGE)]


@dataclass
class Shared:
    """The options of every command that reports on sites."""

    project: Project = None
    site: Site = None
    json: Json = False

    def open(self, *, create: bool = False) -> AbstractContextManager[Workspace]:
        return open_workspace(self.project, self.site, create=create)


@dataclass
class Deciding(Shared):
    """The options of every command that records who gave it."""

    by: By = None

    @property
    def person(self) -> str:
        return person(self.by)


class App(typer.Typer):
    """A group of commands, each of which may take a `Shared` as its first argument."""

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

    option = Parameter("env", Parameter.KEYWORD_ONLY, default=None, annotation=Env)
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


def with_choices(text: str, choices: Iterable[str]) -> str:
    """Add an option's values to its help, where they read better than as its metavar."""
    return f"{text}\n\nOne of {', '.join(choices)}."


def refuse_locale_with(pages: object, locale: object) -> None:
    if pages and locale:
        raise InputError("give pages or --locale, not both; a translation is named as type/key@de")


def duration(option: str, text: str) -> float:
    try:
        return parse_duration(text)
    except ValueError as error:
        raise InputError(f"{option}: {error}") from None


def person(by: str | None) -> str:
    try:
        return by or getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"
