"""The result of one SQL query. Nothing is written, and no message holds the password."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import sqlalchemy as sa

from seo_pipeline.config.sources import Source
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import limits
from seo_pipeline.sources.cells.native import as_text
from seo_pipeline.sources.headers import Names, column_positions
from seo_pipeline.sources.sql.statements import NOT_ONE_SELECT, one_select
from seo_pipeline.sources.table import MemoryTable, Table

_READ_ONLY = {
    "postgresql": ["SET TRANSACTION READ ONLY", "SET LOCAL statement_timeout = '10min'"],
    "sqlite": ["PRAGMA query_only = ON"],
    "mysql": ["START TRANSACTION READ ONLY"],
    "mariadb": ["START TRANSACTION READ ONLY"],
    "oracle": ["SET TRANSACTION READ ONLY"],
}
_CONNECT_SECONDS = 10


class Answer(NamedTuple):
    header: list[str]
    rows: Iterable[Sequence[object]]


class _Result:
    """A query's rows as text, which can be gone through once. `version` is known after that."""

    def __init__(self, answer: Answer, label: str) -> None:
        self.header, self._rows = answer
        self._label = label
        self._sum = 0

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        for number, row in enumerate(self._rows, 1):
            limits.check_rows(number, self._label)
            cells = list(map(as_text, row))
            # A sum, because a database may return the same rows in any order.
            self._sum += int.from_bytes(sha256(ascii(cells).encode()).digest())
            yield number, cells

    @property
    def version(self) -> str:
        return digest(ascii((self.header, self._sum)).encode())


def read_query(source: Source, directory: Path, names: Names) -> Table:
    with execute(source, directory) as answer:
        result = _Result(answer, source.label)
        positions = column_positions(result.header, source.label, None)
        table = MemoryTable(source.label, source, names, positions, result, {})
    table.version = result.version
    return table


def query_version(source: Source, directory: Path) -> str:
    with execute(source, directory) as answer:
        for _ in (result := _Result(answer, source.label)):
            pass
    return result.version


@contextmanager
def execute(source: Source, directory: Path) -> Iterator[Answer]:
    url = _url(source, directory)
    is_duckdb = url.get_backend_name() == "duckdb"
    with _of_duckdb(source, url, directory) if is_duckdb else _of_engine(source, url) as answer:
        yield answer


@contextmanager
def _of_duckdb(source: Source, url: sa.URL, directory: Path) -> Iterator[Answer]:
    from seo_pipeline.sources.sql import duckdb_file
    from seo_pipeline.sources.sql.query_text import QueryError

    try:
        with duckdb_file.execute(source.query or "", url.database, url.query, directory) as found:
            yield Answer(*found)
    except QueryError as error:
        if error.cause == NOT_ONE_SELECT:
            raise InputError(f"`query` {NOT_ONE_SELECT}", source.label) from None
        raise _unreadable(source, error.cause, url) from None


@contextmanager
def _of_engine(source: Source, url: sa.URL) -> Iterator[Answer]:
    if not (query := one_select(source.query or "", url.get_backend_name())):
        raise InputError(f"`query` {NOT_ONE_SELECT}", source.label)
    try:
        engine = sa.create_engine(url, poolclass=sa.NullPool)
    except (ImportError, ValueError, sa.exc.ArgumentError) as error:
        cause = f"{source.database_url_env} needs a driver that cannot be loaded"
        raise InputError(f"{cause}: {_explain(error, url)}", source.label) from None
    try:
        with engine.connect() as connection:  # never committed
            for statement in _READ_ONLY.get(engine.dialect.name, []):
                connection.exec_driver_sql(statement)
            # With no parameters, a % or a colon in the query is just that.
            connection.execution_options(no_parameters=True, yield_per=2000)
            result = connection.exec_driver_sql(query)
            yield Answer(list(result.keys()), result)
    except (sa.exc.SQLAlchemyError, ValueError) as error:
        raise _unreadable(source, error, url) from None
    finally:
        engine.dispose()


def _unreadable(source: Source, error: object, url: sa.URL) -> InputError:
    cause = f"the database of {source.database_url_env} cannot be read: {_explain(error, url)}"
    return InputError(cause, source.label)


def _url(source: Source, directory: Path) -> sa.URL:
    variable = source.database_url_env or ""
    if not (text := os.environ.get(variable, "").strip()):
        raise InputError(f"the environment variable {variable} is not set", source.label)
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    # After a bare @ in a password, the rest of it would be shown as the host's name.
    if url is None or "@" in (url.host or "") or (url.password and "@" in (url.database or "")):
        form = "postgresql://user:password@host/db, with any @ or / in the password percent-encoded"
        raise InputError(f"{variable} is not a database URL; write one like {form}", source.label)
    if url.drivername in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg2")
        return url.set(query={"connect_timeout": str(_CONNECT_SECONDS), **url.query})
    if url.get_backend_name() == "sqlite" and url.database and "uri" not in url.query:
        # Opened plainly, a mistyped path would be created.
        file = (directory / url.database).absolute().as_uri()
        return url.set(database=file).update_query_dict({"mode": "ro", "uri": "true"})
    return url


def _explain(error: object, url: sa.URL) -> str:
    message = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
    for secret in filter(None, (url.password, *url.normalized_query.get("password", ()))):
        message = message.replace(secret, "***").replace(quote(secret, safe=""), "***")
    return message
