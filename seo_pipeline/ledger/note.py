"""A project's note of which ledger is its own, so that a missing variable cannot swap it.

It is kept in the state folder, and `Ledger.recognize` compares it with the ledger that a command
is pointed at. A project with no note, such as a fresh checkout, takes the ledger that it is given.
With SQLite it also has the project's folder, by which a copy of the project finds its original.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

import orjson

from seo_pipeline.config.project import STATE_FOLDER, Project
from seo_pipeline.config.variables import DATABASE_VARIABLE
from seo_pipeline.domain.atomic_files import replace_text
from seo_pipeline.domain.errors import InputError

FILE = "ledger.json"
SQLITE = f"{STATE_FOLDER}/ledger.db"
"""This is the place of a project's own file, wherever the project moves."""


class Note(NamedTuple):
    copy: str
    """This is the ledger's `identity.copy`, which stays the same at a new address."""
    place: str
    """This is `SQLITE`, or a PostgreSQL address with no password."""


def _stored(folder: Path) -> dict[str, str]:
    try:
        return dict(orjson.loads((folder / STATE_FOLDER / FILE).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def read(project: Project) -> Note | None:
    stored = _stored(project.directory)
    return Note(stored["copy"], stored["place"]) if stored.keys() >= {"copy", "place"} else None


def write(project: Project, note: Note) -> None:
    """Raises `OSError`."""
    fields = note._asdict()
    if note.place == SQLITE:
        original = original_of(project) if read(project) == note else None
        # As a URI, since JSON cannot hold every name that a folder can have.
        fields["folder"] = (original or project.directory).absolute().as_uri()
    if _stored(project.directory) == fields:
        return
    project.state_directory.mkdir(exist_ok=True)
    replace_text(project.state_directory / FILE, orjson.dumps(fields).decode() + "\n")


def original_of(project: Project) -> Path | None:
    """Return the folder that this one was copied from, if the same ledger is still there too."""
    stored = _stored(project.directory)
    with suppress(OSError, ValueError, KeyError):
        folder = Path(os.fsdecode(unquote_to_bytes(str(stored["folder"]).removeprefix("file://"))))
        is_apart = not (folder / SQLITE).samefile(project.directory / SQLITE)
        if is_apart and _stored(folder)["copy"] == stored["copy"]:
            return folder
    return None


def ran_on_postgresql(project: Project) -> bool:
    """Tell it from the settings that release 0.1.0 wrote for Dagster at the project's last run."""
    with suppress(OSError):
        settings = (project.state_directory / "dagster" / "dagster.yaml").read_bytes()
        return b"SEO_PIPELINE_DAGSTER_DATABASE_URL" in settings
    return False


def mismatch(project: Project, used: str, given: str, *, is_blank: bool) -> InputError:
    if given == SQLITE:
        cause = "is not set here: set it"
    else:
        cause = "is set here: unset it" if used == SQLITE else "has changed: set it back"
    other = "a new, empty one" if is_blank else "another one, or an old copy,"
    return InputError(
        f"this project's ledger is in {used}, but it was pointed at {other} in {given}. "
        f"Nothing was done. Most likely {DATABASE_VARIABLE} {cause}. "
        "To switch on purpose, bring the ledger along with `seo-pipeline ledger backup FILE` and "
        "`ledger restore FILE`, or take this one as it is with `seo-pipeline ledger use`.",
        project.directory,
    )
