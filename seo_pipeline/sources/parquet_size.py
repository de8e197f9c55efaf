"""Refuses Parquet that expands beyond a limit, without expanding it.

A few bytes can stand for any number of nulls, or of copies of a long text.
"""

import io
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import limits

_FEW_ROWS = 16


def check_parquet(data: bytes, open_file: Callable[..., Any], path: Path) -> None:
    """`open_file` opens `data` with the options of a `ParquetFile`."""
    metadata = open_file().metadata
    limits.check_rows(metadata.num_rows, path)
    limits.check_cells(metadata.num_rows * metadata.num_columns, path)
    _check_chunks(data, metadata)
    values = size = 0
    repeating = []
    for index in range(metadata.num_row_groups):
        group = metadata.row_group(index)
        for at in range(group.num_columns):
            chunk = group.column(at)
            stored, count = chunk.total_uncompressed_size, chunk.num_values
            # The items of a list count too, each of which takes two characters or more.
            limits.check_row_bytes(max(stored, 2 * count) // max(1, group.num_rows), path)
            limits.check_cells(values := values + count, path)
            if chunk.physical_type == "BYTE_ARRAY":
                repeating.append((index, chunk))
            size += max(stored, count * metadata.schema.column(at).length)
    _check(size, path)
    worst = sum(chunk.total_uncompressed_size * chunk.num_values for _, chunk in repeating)
    if worst > limits.MAX_FILE_BYTES:
        size = 0
        for part in _text_sizes(open_file, repeating):
            _check(size := size + part, path)


class _NoPages(io.BytesIO):
    was_asked = False

    def read(self, size: int | None = -1) -> bytes:
        self.was_asked = True
        return b""


def _check_chunks(data: bytes, metadata: Any) -> None:
    """Raise for a damaged chunk, at which `RowGroupMetaData.column` would end the process.

    A reader that buffers looks at every chunk before it asks for the first page.
    """
    import pyarrow.parquet

    file = _NoPages(data)
    try:
        reader = pyarrow.parquet.ParquetFile(file, metadata=metadata, pre_buffer=True)
        next(reader.iter_batches(1, use_threads=False), None)
    except (OSError, pyarrow.ArrowException):
        if not file.was_asked:
            raise


def _check(size: int, path: Path) -> None:
    if size > limits.MAX_FILE_BYTES:
        cause = f"the table expands to over the limit of {limits.MAX_FILE_BYTES:,} bytes"
        raise InputError(f"{cause}; save fewer rows or columns", path)


def _text_sizes(open_file: Callable[..., Any], chunks: list[tuple[int, Any]]) -> Iterator[int]:
    """Read as dictionaries, texts are measured without being repeated."""
    coded = {chunk.path_in_schema for _, chunk in chunks if chunk.has_dictionary_page}
    plain, as_codes = open_file(), open_file(read_dictionary=list(coded))
    for group, chunk in chunks:
        place = {"row_groups": [group], "columns": [chunk.path_in_schema], "use_threads": False}
        if "DELTA_BYTE_ARRAY" in chunk.encodings:  # each text may repeat the start of the last
            yield from (batch.nbytes for batch in plain.iter_batches(_FEW_ROWS, **place))
        elif chunk.has_dictionary_page:
            for batch in as_codes.iter_batches(**place):
                yield sum(map(_size, batch.columns))
        else:
            yield chunk.total_uncompressed_size


def _size(array: Any) -> int:
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_dictionary(array.type):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if pa.types.is_struct(array.type):
        return sum(map(_size, array.flatten()))
    return _size(array.values) if pa.types.is_nested(array.type) else int(array.nbytes)
