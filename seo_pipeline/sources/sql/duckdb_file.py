"""A query of a DuckDB database, which is opened only for reading, so that others can read too.

This is slow to import, so only a site that has such a source does.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import duckdb

from seo_pipeline.sources.sql.query_text import QueryError, QueryText

_IN_MEMORY = ":memory:"
_ROWS_AT_ONCE = 2000


@contextmanager
def execute(
    query: str, database: str | None, options: Mapping[str, Any], directory: Path
) -> Iterator[tuple[list[str], Iterator[Sequence[object]]]]:
    """Give the result's header and rows, or raise `QueryError`."""
    place = _place(database or _IN_MEMORY, directory)
    is_file, config = not place.startswith(_IN_MEMORY), {**options}
    config.pop("access_mode", None)
    try:
        with duckdb.connect(place, read_only=is_file, config=config) as connection:
            connection.execute("SET enable_progress_bar = false")
            QueryText(query).require_one_select(connection)
            header = [column[0] for column in connection.execute(query).description]
            yield (
                header,
                chain.from_iterable(iter(partial(connection.fetchmany, _ROWS_AT_ONCE), [])),
            )
    except duckdb.Error as error:
        if "Could not set lock" in str(error):
            remedy = "close it there, or have that program open it read-only"
            raise QueryError(f"another program has {place} open for writing; {remedy}") from None
        raise QueryError(str(error)) from None


def _place(database: str, directory: Path) -> str:
    """A path is relative to the site, but 0.1.0 looked in the working directory."""
    beside = directory / database
    is_as_given = ":" in database or Path(database).exists()
    return database if is_as_given and not beside.exists() else str(beside)
