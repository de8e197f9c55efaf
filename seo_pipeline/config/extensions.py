"""A team's own Python, named in `site.yaml` as `package.module:name`."""

import sys
from importlib import import_module
from pathlib import Path

from seo_pipeline.domain.errors import InputError


def allow_imports_from(directory: Path) -> None:
    """Last on the path, so that a project's files never stand in for an installed package."""
    if str(directory) not in sys.path:
        sys.path.append(str(directory))


def import_named(reference: str) -> object:
    module, _, name = reference.partition(":")
    try:
        return getattr(import_module(module), name)
    except InputError:
        raise
    except Exception as error:  # importing runs the user's code
        raise InputError(f"cannot import {reference}: {type(error).__name__}: {error}") from None
