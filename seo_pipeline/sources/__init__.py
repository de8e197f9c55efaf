"""Tables to typed rows. `open_table` picks the reader for a source."""

from pathlib import Path

from seo_pipeline.config.sources import Source
from seo_pipeline.config.text import read_bytes
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.hashing import digest
from seo_pipeline.sources.delimited import DelimitedTable
from seo_pipeline.sources.table import Table

__all__ = ["Table", "open_table", "source_version"]

_OTHER_FORMATS = {".xlsx", ".xls", ".ods", ".json", ".jsonl", ".ndjson", ".parquet", ".gz", ".zip"}


def source_version(source: Source, directory: Path) -> str:
    """What `open_table(...).version` would be now, without parsing anything."""
    return digest(read_bytes(directory / source.label))


def open_table(source: Source, directory: Path) -> Table:
    """Read the source once. A fault of the whole file is raised here, before any row is seen."""
    path = directory / source.label
    if path.suffix.lower() in _OTHER_FORMATS:
        raise InputError(f"{path.suffix} files cannot be read; save the table as CSV", path)
    return DelimitedTable(path, source)
