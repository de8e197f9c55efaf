"""Looking into a project's ledger, and losing it, without opening it as the product does."""

from collections import Counter
from contextlib import closing

import sqlalchemy as sa

from seo_pipeline.config.project import Project
from seo_pipeline.ledger.database import Ledger, url_of
from seo_pipeline.ledger.db import schema
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.driver import Driver


def raw(project):
    """The ledger that commands are pointed at, neither checked nor migrated."""
    return Ledger(url_of(Project(project.directory, {})))


def ledger_file(project):
    return project.directory / ".seo-pipeline" / "ledger.db"


def rows_of(project):
    with raw(project) as ledger, ledger.read() as tx:
        tables = schema.metadata.tables.items()
        return {name: Counter(map(tuple, tx.rows(sa.select(table)))) for name, table in tables}


def table_names(project):
    with raw(project) as ledger, ledger.read() as tx:
        return sa.inspect(tx.connection).get_table_names()


def execute(project, *statements):
    with raw(project) as ledger, ledger.write() as tx:
        for statement in statements:
            tx.connection.exec_driver_sql(statement)


def lose(project):
    with raw(project) as ledger:
        if not ledger.file:
            return execute(project, "DROP SCHEMA public CASCADE", "CREATE SCHEMA public")
    for file in ledger_file(project).parent.glob("ledger.db*"):
        file.unlink()


def publish(project):
    """Run the stages, and leave no connection open."""
    with closing(Driver(project.directory)) as driver:
        driver.run()


def pause(project):
    return command(project, "pause", "--reason", "a test")


def spoil_table(file, table):
    """Overwrite the first page of a SQLite table, which is in the middle of the file."""
    with Ledger(f"sqlite:///{file}") as ledger, ledger.read() as tx:
        size = tx.scalar(sa.text("PRAGMA page_size"))
        page = tx.scalar(sa.text(f"SELECT rootpage FROM sqlite_master WHERE name = '{table}'"))
    with file.open("r+b") as stream:
        stream.seek((page - 1) * size)
        stream.write(b"\xee" * size)
