"""A source of any length as batches of cells, for a reader that keeps none of them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from seo_pipeline.config.sources import Source
from seo_pipeline.domain.batches import batched
from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import open_table
from seo_pipeline.sources.cells.native import as_text
from seo_pipeline.sources.headers import Names, column_positions, spellings
from seo_pipeline.sources.remote import Downloads
from seo_pipeline.sources.sql import databases
from seo_pipeline.sources.table import MemoryTable, Table

_ROWS_AT_ONCE = 20_000


class QueryBatch(NamedTuple):
    """Some of a query's rows, as its driver gave them."""

    first: int
    rows: Sequence[Sequence[Any]]
    positions: dict[str, int]
    source: Source
    names: Names

    def columns(self) -> dict[str, list[Any]]:
        places = list(self.positions.values())
        spelled = spellings(list(self.positions), self.names).items()
        wanted = {name: places[index] for name, index in spelled if name in self.names.certain}
        return {name: [row[place] for row in self.rows] for name, place in wanted.items()}

    def table(self) -> Table:
        """This is far slower than `columns`, but reads any cell and says what is wrong with it."""
        texts = enumerate((list(map(as_text, row)) for row in self.rows), self.first)
        return MemoryTable(self.source.label, self.source, self.names, self.positions, texts, {})


class Stream(NamedTuple):
    name: str
    columns: Sequence[str]
    parts: Iterator[Table | QueryBatch]
    downloads: Downloads

    def error(self, cause: str) -> InputError:
        """A cause may quote a cell, in which a server may have echoed its secret address."""
        return InputError(self.downloads.masked(cause), self.name)


@contextmanager
def open_stream(source: Source, directory: Path, names: Names, language: str) -> Iterator[Stream]:
    """A query has no limit on its rows. A file is one part, held as any table is."""
    downloads = Downloads()
    if source.query is None:
        with downloads.masking_addresses():
            table = open_table(source, directory, names, language, downloads)
            downloads.release()
            yield Stream(table.name, table.columns, iter([table]), downloads)
        return
    with databases.execute(source, directory) as result:
        positions = column_positions(result.header, source.label, None)

        def batches() -> Iterator[QueryBatch]:
            first = 1
            for rows in batched(result.rows, _ROWS_AT_ONCE):
                yield QueryBatch(first, rows, positions, source, names)
                first += len(rows)

        yield Stream(source.label, list(spellings(list(positions), names)), batches(), downloads)
