"""The tables in a download from Search Console: a zip, its folder, a workbook or one table."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from seo_pipeline.config.sources import Source
from seo_pipeline.config.text import decode, read_bytes
from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import Names, Table
from seo_pipeline.sources.archives import read_member
from seo_pipeline.sources.delimited.table import DelimitedTable
from seo_pipeline.sources.formats import WORKBOOKS
from seo_pipeline.sources.workbooks.table import read_workbook, sheet_names

MAX_BYTES = 20_000_000
"""This holds for the file and for what it unpacks to. A real export is under 1 MB."""
MAX_TABLES = 100

_NAMES = Names(frozenset({"clicks", "impressions", "ctr", "position"}))
_TEXT = (".csv", ".tsv", ".txt")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


class Column(NamedTuple):
    name: str
    cells: list[str]


class Grid(NamedTuple):
    name: str
    columns: list[Column]
    lines: list[int]
    faults: Mapping[int, str]


def read_grids(path: Path, language: str) -> tuple[list[Grid], list[InputError]]:
    """Return the tables, and why each other one could not be read, which may not matter."""
    source = Source(path=path.name or ".")

    def delimited(data: bytes, file: Path) -> Table:
        return DelimitedTable(decode(data, file, language), file, source, _NAMES)

    if path.is_dir():
        files = [file for file in sorted(path.iterdir()) if _is_table(file.name)]
        _check_size(sum(map(_size, files)), len(files), path)
        readers = [partial(delimited, read_bytes(file), file) for file in files]
    else:
        _check_size(_size(path), 1, path)
        data, suffix = read_bytes(path), path.suffix.lower()
        is_zip = suffix == ".zip" or data.startswith(b"PK\3\4")
        members = dict(_unzipped(data, path)) if is_zip else {}
        if suffix in WORKBOOKS:
            sheets = (source.model_copy(update={"sheet": n}) for n in sheet_names(data, path))
            readers = [partial(read_workbook, data, path, sheet, _NAMES) for sheet in sheets]
            _check_size(0, len(readers), path)
        else:
            texts = members if is_zip else {path: data}
            readers = [partial(delimited, text, file) for file, text in texts.items()]
    grids, errors = [], []
    for read in readers:
        try:
            grids.append(_grid(read()))
        except InputError as error:
            errors.append(error)
    return grids, errors


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0  # reading says what is wrong


def _check_size(size: int, tables: int, path: Path, how: str = "") -> None:
    if size > MAX_BYTES or tables > MAX_TABLES:
        limit = f"{MAX_BYTES:,} bytes{how}" if size > MAX_BYTES else f"{MAX_TABLES} tables"
        raise InputError(f"it is over the limit of {limit}, which no export comes near", path)


def _is_table(name: str) -> bool:
    """macOS keeps each file's attributes in a `._` file of the same name."""
    return name.lower().endswith(_TEXT) and not Path(name).name.startswith((".", "~$"))


def _unzipped(data: bytes, path: Path) -> Iterator[tuple[Path, bytes]]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            tables = [member for member in archive.infolist() if _is_table(member.filename)]
            size = sum(member.file_size for member in archive.infolist())
            _check_size(size, len(tables), path, " when unpacked")
            for member in tables:
                yield path / member.filename.lstrip("/"), read_member(archive, member, path)
    except _DAMAGE:
        raise InputError(
            "the file is not a zip, or is cut short; download it again", path
        ) from None


def _grid(table: Table) -> Grid:
    columns = [Column(name, []) for name in table.header]
    lines: list[int] = []
    faults: Mapping[int, str] = {}
    for batch in table.batches():
        lines += batch.numbers
        faults = batch.faults
        for column, cells in zip(columns, batch.cells, strict=True):
            column.cells.extend(cells)
    return Grid(table.name, columns, lines, faults)
