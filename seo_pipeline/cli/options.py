"""Options that many commands share."""

import getpass
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from seo_pipeline.config.project import Project as LoadedProject
from seo_pipeline.config.values import parse_duration
from seo_pipeline.config.variables import PROJECT_VARIABLE
from seo_pipeline.domain.errors import InputError
from seo_pipeline.operations.workspace import Workspace, open_workspace

_PROJECT = f"Default: `{PROJECT_VARIABLE}`, else the current folder."
_PAGE = "`type/key`, `site:type/key`, or a current or former URL. A translation is `type/key@de`."

Project = Annotated[Path | None, Option("--project", metavar="DIR", help=_PROJECT)]
Site = Annotated[str | None, Option(metavar="NAME", help="Only this site.")]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
By = Annotated[str | None, Option(metavar="NAME", help="Who decides. Default: your login.")]
Reason = Annotated[str, Option(metavar="TEXT", help="Why. It is recorded.")]
Locale = Annotated[str | None, Option("--locale", metavar="CODE", help="Only this locale's pages.")]
PageType = Annotated[str, Option("--type", metavar="TYPE", help="Only this page type.")]
Page = Annotated[str, Argument(metavar="PAGE", help=_PAGE)]
Pages = Annotated[list[str] | None, Argument(metavar="PAGE", help=_PAGE)]
RequiredPages = Annotated[list[str], Argument(metavar="PAGE", help=_PAGE)]


@dataclass
class Shared:
    """The options of every command that reports on sites."""

    project: Project = None
    site: Site = None
    json: Json = False

    def open(self, *, create: bool = False) -> AbstractContextManager[Workspace]:
        return open_workspace(self.project, self.site, create=create)

    def load_errors(self, project: LoadedProject) -> list[str]:
        """Say why other sites did not load, unless one site was asked for."""
        return [] if self.site else [str(error) for error in project.broken.values()]


@dataclass
class Deciding(Shared):
    """The options of every command that records who gave it."""

    by: By = None

    @property
    def person(self) -> str:
        return person(self.by)


def capped(count: int) -> int:
    """Any larger count also means all, and the databases refuse a huge one."""
    return min(count, 10**9)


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
