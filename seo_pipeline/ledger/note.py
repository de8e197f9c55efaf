"""A project's note of which ledger is its own, so that a missing variable cannot swap it.

It is kept in the state folder, and `Ledger.recognize` compares it with the ledger that a command
is pointed at. A project with no note, such as a fresh checkout, takes the ledger that it is given.
"""

from contextlib import suppress
from typing import NamedTuple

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


def read(project: Project) -> Note | None:
    try:
        stored = orjson.loads((project.state_directory / FILE).read_bytes())
        return Note(stored["copy"], stored["place"])
    except (OSError, ValueError, LookupError, TypeError):
        return None


def write(project: Project, note: Note) -> None:
    """Raises `OSError`."""
    if read(project) == note:
        return
    project.state_directory.mkdir(exist_ok=True)
    replace_text(project.state_directory / FILE, orjson.dumps(note._asdict()).decode() + "\n")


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
