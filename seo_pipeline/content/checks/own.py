"""A user's own checks: importing them, the page they are shown, and what they may answer."""

import importlib
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, get_args

from seo_pipeline.config.checks import OwnCheck
from seo_pipeline.config.project import Site
from seo_pipeline.domain.content import Finding, Severity

Folders = tuple[str, ...]


@dataclass(frozen=True)
class CheckedPage:
    type: str
    key: str
    url: str
    """Its path within the site."""
    title: str
    description: str
    html: str
    text: str
    row: Mapping[str, Any]
    sections: Mapping[str, str]
    """What models wrote, as Markdown."""


class OwnCheckError(Exception):
    """A user's check could not be imported, raised, or answered with something unusable."""


def folders_of(site: Site, project_directory: Path) -> Folders:
    return tuple(dict.fromkeys([str(site.directory), str(project_directory)]))


def import_own_checks(site: Site, project_directory: Path) -> None:
    """Raise InputError for one that cannot be imported."""
    for type_name, page_type in site.config.page_types.items():
        for name, check in page_type.checks.own.items():
            try:
                _function(check.use, folders_of(site, project_directory))
            except OwnCheckError as error:
                keys = "page_types", type_name, "checks", name, "use"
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
    is_many = isinstance(answer, Iterable) and not isinstance(answer, str | Finding | Mapping)
    for one in answer if isinstance(answer, Iterable) and is_many else [answer]:
        if isinstance(one, Finding) and one.severity in get_args(Severity):
            yield Finding(name, str(one.field), check.severity or one.severity, str(one.message))
        elif isinstance(one, str) and one:
            yield Finding(name, "page", check.severity or "review", one)
        elif one is not None and one != "":
            raise TypeError(f"it must return nothing, messages or Findings, not {one!r}")


_importing = threading.Lock()
_folders_added: list[str] = []
_packages_added: set[str] = set()


@lru_cache(maxsize=256)
def _function(use: str, folders: Folders) -> Callable[..., object]:
    module, _, name = use.partition(":")
    try:
        with _importing:
            _look_in(folders, module.partition(".")[0])
            function: object = getattr(importlib.import_module(module), name)
    except (Exception, SystemExit) as error:
        raise OwnCheckError(f"cannot import {use}: {type(error).__name__}: {error}") from error
    if not callable(function):
        raise OwnCheckError(f"{use} is not a function")
    return function


def _look_in(folders: Folders, package: str) -> None:
    """Put these folders in the place of another site's, whose modules may have the same names."""
    if list(folders) != _folders_added:
        for loaded in [one for one in sys.modules if one.partition(".")[0] in _packages_added]:
            del sys.modules[loaded]
        _packages_added.clear()
        for folder in _folders_added:
            if folder in sys.path:
                del sys.path[-1 - sys.path[::-1].index(folder)]
        _folders_added[:] = folders
    # Last, so that a file of the site's cannot stand in for a library.
    sys.path += [folder for folder in folders if folder not in sys.path[-len(folders) :]]
    importlib.invalidate_caches()
    if package not in sys.modules and PathFinder.find_spec(package, list(folders)):
        _packages_added.add(package)
