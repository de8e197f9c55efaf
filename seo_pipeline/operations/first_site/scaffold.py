"""Writing a new project."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from seo_pipeline.config import json_schema
from seo_pipeline.config.bundled import example_directory
from seo_pipeline.domain.errors import InputError
from seo_pipeline.operations.first_site import notes
from seo_pipeline.operations.first_site.choices import Choices
from seo_pipeline.operations.first_site.outline import outline
from seo_pipeline.operations.first_site.settings import settings
from seo_pipeline.operations.first_site.templates import templates

_EXAMPLE = ("site.yaml", "README.md", "airports.csv", "static", "templates")
_NO_CHOICES = Choices()


class FirstSite(NamedTuple):
    notes: list[str]
    warnings: list[str]


def write_example(directory: Path) -> None:
    """Copy the example project into a folder, overwriting nothing."""
    with _writing(directory, _EXAMPLE):
        for name in _EXAMPLE:
            source = example_directory() / name
            if source.is_dir():
                shutil.copytree(source, directory / name, copy_function=shutil.copyfile)
            else:
                shutil.copyfile(source, directory / name)
        _add_schema(directory)


def write_site_for(file: Path, directory: Path, choices: Choices = _NO_CHOICES) -> FirstSite:
    """Write a site with a page for each row of a table."""
    chosen = outline(file, choices)
    texts = {"site.yaml": settings(chosen, file.name), **templates(chosen)}
    copy = directory / file.name
    in_place = copy.exists() and copy.samefile(file)
    with _writing(directory, [*texts] if in_place else [*texts, file.name]):
        if not in_place:
            shutil.copyfile(file, copy)
        for name, text in texts.items():
            (directory / name).parent.mkdir(exist_ok=True)
            (directory / name).write_text(text, encoding="utf-8")
        _add_schema(directory)
    return FirstSite(list(notes.choices_made(chosen)), list(notes.warnings(chosen)))


def schema_text() -> str:
    return json.dumps(json_schema.site_schema(), indent=2) + "\n"


def _add_schema(directory: Path) -> None:
    (directory / json_schema.FILE_NAME).write_text(schema_text(), encoding="utf-8")
    file = directory / "site.yaml"
    file.write_bytes(f"{json_schema.MODELINE}\n".encode() + file.read_bytes())


@contextmanager
def _writing(directory: Path, names: Iterable[str]) -> Iterator[None]:
    if taken := [name for name in (*names, json_schema.FILE_NAME) if (directory / name).exists()]:
        raise InputError(f"this folder already has {', '.join(taken)}; choose another", directory)
    try:
        directory.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InputError(f"the project cannot be written: {error.strerror}", directory) from None
