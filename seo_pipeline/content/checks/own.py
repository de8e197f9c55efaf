"""A user's own checks: importing them, the page they are shown, and what they may answer."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args

from seo_pipeline.config.checks import OwnCheck
from seo_pipeline.config.extensions import Folders, import_named
from seo_pipeline.config.project import Site
from seo_pipeline.domain.content import Finding, Severity
from seo_pipeline.domain.errors import InputError


@dataclass(frozen=True)
class CheckedPage:
    type: str
    key: str
    url: str
    """This is the page's path within the site."""
    title: str
    description: str
    html: str
    text: str
    row: Mapping[str, Any]
    sections: Mapping[str, str]
    """What models wrote, as Markdown. A field is named by its place, such as `faq.0.answer`."""
    locale: str = "en"
    """This is the page's language, as `site.yaml` names it."""


class OwnCheckError(Exception):
    """A user's check could not be imported, raised, or answered with something unusable."""


def folders_of(site: Site, project_directory: Path) -> Folders:
    return tuple(dict.fromkeys([str(site.directory), str(project_directory)]))


def import_own_checks(site: Site, project_directory: Path) -> None:
    """Raise InputError for a check that cannot be imported."""
    for type_name, page_type in site.config.declared_types.items():
        for name, check in page_type.checks.own.items():
            try:
                _function(check.use, folders_of(site, project_directory))
            except OwnCheckError as error:
                keys = *site.config.keys_of(type_name), "checks", name, "use"
                raise site.error(f"the check {name}: {error}", *keys) from None


def own_findings(name: str, check: OwnCheck, folders: Folders, page: CheckedPage) -> list[Finding]:
    function = _function(check.use, folders)
    try:
        answer = function(page, deepcopy(check.model_extra))
        return list(_as_findings(name, check, answer))
    except (Exception, SystemExit) as error:
        raise OwnCheckError(f"{check.use}: {type(error).__name__}: {error}") from error


def _as_findings(name: str, check: OwnCheck, answer: object) -> Iterator[Finding]:
    assert check.severity != "off"
    is_single = isinstance(answer, str | Finding | Mapping)
    for item in answer if isinstance(answer, Iterable) and not is_single else [answer]:
        if isinstance(item, Finding) and item.severity in get_args(Severity):
            yield Finding(name, str(item.field), check.severity or item.severity, str(item.message))
        elif isinstance(item, str) and item:
            yield Finding(name, "page", check.severity or "review", item)
        elif item is not None and item != "":
            raise TypeError(f"it must return nothing, messages or Findings, not {item!r}")


@lru_cache(maxsize=256)
def _function(use: str, folders: Folders) -> Callable[..., object]:
    try:
        function = import_named(use, folders)
    except InputError as error:
        raise OwnCheckError(str(error)) from error
    if not callable(function):
        raise OwnCheckError(f"{use} is not a function")
    return function
