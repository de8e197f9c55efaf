"""A team's own Python, named in `site.yaml` as `package.module:name`."""

import importlib
import sys
import threading
from importlib.machinery import PathFinder
from pathlib import Path

from seo_pipeline.domain.errors import InputError

Folders = tuple[str, ...]

_importing = threading.RLock()
_folders_added: list[str] = []
_packages_added: set[str] = set()


def allow_imports_from(*directories: Path) -> None:
    """Add folders last on the path, so that a project's files never stand in for a library."""
    sys.path += [folder for folder in map(str, directories) if folder not in sys.path]


def import_named(reference: str, folders: Folders = ()) -> object:
    """`folders` are one site's, and are searched for this import alone."""
    module, _, name = reference.partition(":")
    try:
        with _importing:
            if folders:
                _look_in(folders, module.partition(".")[0])
            return getattr(importlib.import_module(module), name)
    except InputError:
        raise
    except (Exception, SystemExit) as error:  # importing runs the user's code
        raise InputError(f"cannot import {reference}: {type(error).__name__}: {error}") from None


def _look_in(folders: Folders, package: str) -> None:
    """Put these folders in the place of another site's, whose modules may have the same names."""
    if list(folders) != _folders_added:
        for loaded in [name for name in sys.modules if name.partition(".")[0] in _packages_added]:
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
