"""Writing a new project."""

import shutil
from pathlib import Path

from seo_pipeline.config.bundled import example_directory
from seo_pipeline.domain.errors import InputError

_EXAMPLE = ("site.yaml", "README.md", "airports.csv", "templates")


def write_example(directory: Path) -> None:
    """Copy the example project into a folder, overwriting nothing."""
    if taken := [name for name in _EXAMPLE if (directory / name).exists()]:
        raise InputError(f"this folder already has {', '.join(taken)}; choose another", directory)
    try:
        directory.mkdir(parents=True, exist_ok=True)
        for name in _EXAMPLE:
            source = example_directory() / name
            if source.is_dir():
                shutil.copytree(source, directory / name, copy_function=shutil.copyfile)
            else:
                shutil.copyfile(source, directory / name)
    except OSError as error:
        raise InputError(f"the project cannot be written: {error.strerror}", directory) from None
