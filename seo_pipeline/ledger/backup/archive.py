"""The backup file: a first line, a JSON header, each table's rows, and a SHA-256 of all that.

A table is one compressed Arrow IPC stream. Later releases must read this, so only add to it.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkstemp
from typing import Any, BinaryIO, NamedTuple

import orjson
import pyarrow as pa

from seo_pipeline.domain.errors import InputError

_FIRST_LINE = b"seo-pipeline ledger backup\n"
_FORMAT = 1
_DIGEST_SIZE = hashlib.sha256().digest_size
_TYPES = {
    int: pa.int64(),
    float: pa.float64(),
    bool: pa.bool_(),
    str: pa.string(),
    bytes: pa.binary(),
}

Batch = Sequence[Sequence[Any]]


class Header(NamedTuple):
    revision: str
    taken_at: float
    tables: list[str]
    """Their rows follow in this order."""


def may_replace(path: Path) -> bool:
    """Tell whether nothing but an earlier backup would be lost at this path."""
    if not path.is_file():
        return not path.exists()
    with path.open("rb") as file:
        return file.read(len(_FIRST_LINE)) in (_FIRST_LINE, b"")


@contextmanager
def create(path: Path, header: Header) -> Iterator[BinaryIO]:
    """The file appears whole or not at all, and only its owner can read it."""
    descriptor, draft = mkstemp(".part", f".{path.name}.", path.parent)
    try:
        with open(descriptor, "w+b") as file:
            file.write(_FIRST_LINE + orjson.dumps({"format": _FORMAT, **header._asdict()}) + b"\n")
            yield file
            file.write(_digest(file, file.tell()))
            file.flush()
            os.fsync(descriptor)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)


def write_table(file: BinaryIO, columns: dict[str, type], batches: Iterable[Batch]) -> None:
    schema = pa.schema({name: _TYPES[kind] for name, kind in columns.items()})
    options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with pa.ipc.new_stream(file, schema, options=options) as stream:
        for rows in batches:
            stream.write_batch(pa.record_batch(list(zip(*rows, strict=True)), schema=schema))


def verify(file: BinaryIO, path: Path) -> Header:
    """Check every byte, and leave the file at its first table."""
    file.seek(0)
    if file.read(len(_FIRST_LINE)) != _FIRST_LINE:
        raise InputError("this is not a file that `seo-pipeline ledger backup` wrote", path)
    size = file.seek(0, os.SEEK_END) - _DIGEST_SIZE
    if _digest(file, size) != file.read():
        raise InputError("this backup is damaged or cut short; restore another one", path)
    file.seek(len(_FIRST_LINE))
    stored = orjson.loads(file.readline())
    if stored["format"] > _FORMAT:
        raise too_new(path)
    return Header(*(stored[name] for name in Header._fields))


def too_new(path: Path) -> InputError:
    return InputError("a later seo-pipeline wrote this backup; upgrade to restore it", path)


def read_table(file: BinaryIO) -> Iterator[tuple[list[str], list[tuple[Any, ...]]]]:
    """Yield the next table's batches, each as its columns' names and its rows."""
    for batch in pa.ipc.open_stream(file, options=pa.ipc.IpcReadOptions(use_threads=False)):
        columns = (column.to_pylist() for column in batch.columns)
        yield batch.schema.names, list(zip(*columns, strict=True))


def _digest(file: BinaryIO, size: int) -> bytes:
    """Hash the file's first bytes, and leave it after them."""
    file.seek(0)
    digest = hashlib.sha256()
    while size > 0 and (block := file.read(min(size, 1 << 20))):
        digest.update(block)
        size -= len(block)
    return digest.digest()
