"""Parquet, kept compressed in memory and read in batches."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from seo_pipeline.config.sources import Source
from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources.cells.native import as_text
from seo_pipeline.sources.headers import Names, column_positions
from seo_pipeline.sources.parquet_size import check_parquet
from seo_pipeline.sources.table import Batch, Table, batch_rows

_NAMELESS_INDEX = re.compile(r"__index_level_[0-9]+__")


class ParquetTable(Table):
    def __init__(self, data: bytes, path: Path, source: Source, names: Names) -> None:
        self._data, self._path = data, path
        with self._opener() as open_file:
            stored = open_file().schema_arrow.names
            header = ["" if _NAMELESS_INDEX.fullmatch(name) else name for name in stored]
            self._positions = column_positions(header, path, None)
            check_parquet(data, open_file, path)
        if not self._positions:
            raise InputError("the file has no columns", path)
        super().__init__(str(path), source, list(self._positions), names)

    def batches(self) -> Iterator[Batch]:
        return self._batched(enumerate(self._rows(), 1), range(len(self._positions)), {})

    def _rows(self) -> Iterator[tuple[str, ...]]:
        with self._opener() as open_file:
            for batch in open_file().iter_batches(batch_rows(len(self._positions))):
                columns = [_texts(batch.column(index)) for index in self._positions.values()]
                yield from zip(*columns, strict=True)

    @contextmanager
    def _opener(self) -> Iterator[Callable[..., Any]]:
        import pyarrow  # slow to import, and only this format needs it
        import pyarrow.parquet

        try:
            yield partial(pyarrow.parquet.ParquetFile, pyarrow.BufferReader(self._data))
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError, KeyError) as error:
            raise InputError(f"the file cannot be read as Parquet: {error}", self._path) from None


def _in_microseconds(kind: Any) -> Any:
    import pyarrow

    if pyarrow.types.is_timestamp(kind):
        return pyarrow.timestamp("us", kind.tz)
    return pyarrow.time64("us") if pyarrow.types.is_time(kind) else pyarrow.duration("us")


def _texts(column: Any) -> list[str]:
    if getattr(column.type, "unit", None) == "ns":  # Python's times end at microseconds
        column = column.cast(_in_microseconds(column.type), safe=False)
    if column.type == "float":  # widened to 64 bits, 0.1 would become 0.10000000149
        values = [text and float(text) for text in column.cast("string").to_pylist()]
    else:
        values = column.to_pylist(maps_as_pydicts="strict")
    return list(map(as_text, values))
