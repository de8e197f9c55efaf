"""Tables to typed rows. `open_table` picks the reader for a source."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from seo_pipeline.config.sources import Source
from seo_pipeline.config.text import read_bytes
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import limits
from seo_pipeline.sources.delimited import DelimitedTable
from seo_pipeline.sources.headers import Names
from seo_pipeline.sources.json_rows import read_json
from seo_pipeline.sources.parquet import ParquetTable
from seo_pipeline.sources.sql import query_version, read_query
from seo_pipeline.sources.table import Table
from seo_pipeline.sources.workbooks import read_workbook

__all__ = ["Names", "Table", "open_table", "source_version"]

Reader = Callable[[bytes, Path, Source, Names], Table]

_READERS: dict[str, Reader] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), read_workbook),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), read_json),
    **dict.fromkeys((".parquet", ".pq"), ParquetTable),
}
_ARCHIVES = {".gz", ".zip", ".bz2", ".xz", ".zst"}
_NO_NAMES = Names()


def source_version(source: Source, directory: Path) -> str:
    """What `open_table(...).version` would be now. A file is not parsed; a query is run."""
    if source.path is None:
        return query_version(source, directory)
    return digest(_contents(directory / source.path))


def open_table(source: Source, directory: Path, names: Names = _NO_NAMES) -> Table:
    """Read the source once. `names` help to find the header, and give its columns' spelling."""
    if source.path is None:
        return read_query(source, directory, names)
    path = directory / source.path
    if path.suffix.lower() in _ARCHIVES:
        raise InputError(f"{path.suffix} files cannot be read; unpack the table first", path)
    reader = _READERS.get(path.suffix.lower(), DelimitedTable)
    if source.sheet is not None and reader is not read_workbook:
        raise InputError("the source has a `sheet`, but this file is not a workbook", path)
    data = _contents(path)
    table = reader(data, path, source, names)
    table.version = digest(data)
    return table


def _contents(path: Path) -> bytes:
    with suppress(OSError):  # reading says what is wrong
        limits.check_bytes(path.stat().st_size, path)
    return read_bytes(path)
