"""The commands `ledger backup`, `ledger restore` and `ledger use`.

Each is about the whole ledger, and works while a `site.yaml` is broken.
"""

from pathlib import Path
from typing import Annotated

from rich.filesize import decimal
from typer import Argument, Option

from seo_pipeline.cli import options
from seo_pipeline.cli.command_group import App
from seo_pipeline.cli.output import report, say, warn
from seo_pipeline.config.project import load_what_loads
from seo_pipeline.domain.wording import plural
from seo_pipeline.operations import ledgers
from seo_pipeline.operations.ledgers import BackupReport, LedgerReport, RestoreReport

app = App(help="Back up, restore or switch the project's ledger.")

File = Annotated[Path, Argument(metavar="FILE", help="The backup.")]


@app.command()
def backup(file: File, project: options.Project = None, json: options.Json = False) -> None:
    """Write the whole ledger to one file, while work goes on.

    The file is consistent and compressed, has a checksum, and can be read only by its owner. It
    holds every site and environment, but not Dagster's history. It replaces an earlier backup in
    one step, and no other file. A ledger with no site is refused, and so is a folder that any
    environment publishes.
    """
    report(ledgers.back_up(load_what_loads(project), file), json, _show_backup)


def _show_backup(done: BackupReport) -> None:
    say(f"Backed up {done['ledger']} to {done['file']} ({decimal(done['bytes'])}).", "bold")
    _show_sites(done)


@app.command()
def restore(
    file: File,
    replace: bool = Option(False, "--replace", help="Overwrite a ledger that is not empty."),
    project: options.Project = None,
    json: options.Json = False,
) -> None:
    """Load a backup into the database that the project points at.

    It takes one transaction, migrates the backup of an earlier release, and switches the project to
    that ledger. On PostgreSQL it makes the tables anew, so grants to other roles must be given
    again.

    It exits 2 and changes nothing if the file is damaged, if a later release wrote the file or the
    ledger, or if processes hold leases. A ledger that is not empty needs `--replace`. So does a
    damaged SQLite file, which is kept as `ledger.db.damaged-TIME`.
    """
    report(ledgers.restore(load_what_loads(project), file, replace=replace), json, _show_restore)


def _show_restore(done: RestoreReport) -> None:
    say(f"Restored the backup of {done['taken_at']} in {done['ledger']}.", "bold")
    _show_sites(done)
    say("The next run reads what each destination holds, and carries on.")
    for warning in done["warnings"]:
        warn(warning)


@app.command()
def use(project: options.Project = None, json: options.Json = False) -> None:
    """Switch the project to the ledger that it points at.

    Nothing is copied. A project notes its ledger in `.seo-pipeline/ledger.json`. Pointed at
    another, every other command exits 2.
    """
    report(ledgers.use(load_what_loads(project)), json, _show_use)


def _show_use(done: LedgerReport) -> None:
    say(f"The project now uses the ledger in {done['ledger']}.", "bold")
    _show_sites(done)


def _show_sites(done: LedgerReport) -> None:
    for name, site in done["sites"].items():
        say(f"  {name}: {plural(site['pages'], 'page')}")
    if not done["sites"]:
        say("  It has no site yet.")
