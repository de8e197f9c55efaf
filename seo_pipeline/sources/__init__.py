"""Readers that turn a table into typed rows. `open_table` picks the one for a source."""

import io
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from seo_pipeline.config.sources import WORKBOOK_KEYS, Source
from seo_pipeline.config.text import decode, read_bytes
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import limits
from seo_pipeline.sources.archives import unpack
from seo_pipeline.sources.delimited.size import check_text
from seo_pipeline.sources.delimited.table import DelimitedTable
from seo_pipeline.sources.footers import without_footer
from seo_pipeline.sources.formats import ARCHIVES, JSON, PARQUET, WORKBOOKS
from seo_pipeline.sources.headers import Names
from seo_pipeline.sources.json.size import check_json
from seo_pipeline.sources.json.table import read_json
from seo_pipeline.sources.parquet import ParquetTable
from seo_pipeline.sources.remote import Downloads
from seo_pipeline.sources.sql.databases import query_version, read_query
from seo_pipeline.sources.table import RowDigests, Table
from seo_pipeline.sources.units import units_notice
from seo_pipeline.sources.workbooks.table import is_workbook, read_workbook

__all__ = ["Downloads", "Names", "RowDigests", "Table", "open_table", "source_version"]

_NO_NAMES = Names()
_CHEAP_BYTES = 250_000_000
"""A larger file is measured before it is held in memory."""
_ENCODING_REMEDY = "save it as UTF-8, or set the source's `encoding`"


def source_version(source: Source, directory: Path, downloads: Downloads | None = None) -> str:
    """Return the `version` that the table has now. A file is not parsed; a query is run."""
    if source.is_remote:
        return (downloads or Downloads()).version(source)
    if source.path is None:
        return query_version(source, directory)
    return digest(_contents(directory / source.path))


def open_table(
    source: Source,
    directory: Path,
    names: Names = _NO_NAMES,
    language: str = "en",
    downloads: Downloads | None = None,
    *,
    deferred: bool = False,
) -> Table:
    """Read the source once. `names` help to find its header, and `language` its code page.

    A `deferred` table may raise `InputError` for its rows only once they are asked for.
    """
    downloads = downloads or Downloads()
    if source.is_remote:
        path, data = downloads.file(source)
    elif source.path is None:
        return read_query(source, directory, names)
    else:
        path = directory / source.path
        data = _contents(path)
    version = downloads.version(source) if source.is_remote else digest(data)
    if source.member is not None and path.suffix.lower() != ".zip":
        raise InputError("the source has a `member`, but this file is not a .zip", path)
    if path.suffix.lower() in ARCHIVES:
        path, data = unpack(data, path, source.member)
    whole = table = _read(data, path, source, names, language)
    whole.version = version
    is_typed_by_hand = path.suffix.lower() not in PARQUET | JSON
    if is_typed_by_hand and (notice := units_notice(whole)):
        whole.notices.append(notice)
    if source.stop_at or is_typed_by_hand:
        table = without_footer(whole, source.stop_at)
    if isinstance(whole, DelimitedTable) and not deferred:
        whole.parse()
    return table


def _read(data: bytes, path: Path, source: Source, names: Names, language: str) -> Table:
    suffix = path.suffix.lower()
    if suffix in WORKBOOKS or is_workbook(data):
        return read_workbook(data, path, source, names)
    if keys := [key for key in WORKBOOK_KEYS if getattr(source, key) is not None]:
        raise InputError(f"the source has `{keys[0]}`, but this file is not a workbook", path)
    if suffix in PARQUET:
        return ParquetTable(data, path, source, names)
    _check_size(io.BytesIO(data), path)
    read = read_json if suffix in JSON else DelimitedTable
    return read(
        decode(data, path, language, source.encoding, _ENCODING_REMEDY), path, source, names
    )


def _contents(path: Path) -> bytes:
    with suppress(OSError):  # reading says what is wrong
        limits.check_bytes(size := path.stat().st_size, path)
        if size > _CHEAP_BYTES and path.suffix.lower() not in WORKBOOKS | PARQUET | ARCHIVES:
            with path.open("rb") as file:
                _check_size(file, path)
    return read_bytes(path)


def _check_size(file: BinaryIO, path: Path) -> None:
    (check_json if path.suffix.lower() in JSON else check_text)(file, path)
