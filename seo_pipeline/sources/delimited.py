"""CSV and other delimited text, parsed once and kept in about as much memory as the file."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from seo_pipeline.config.sources import Source
from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import limits
from seo_pipeline.sources.headers import (
    SEARCHED_ROWS,
    Names,
    column_positions,
    find_header,
    matches,
)
from seo_pipeline.sources.records import Record, split_records
from seo_pipeline.sources.table import Batch, NumberedRows, Table

_SAMPLE_BYTES = 500_000
# A string for each cell would take several times the memory. Decoded text never holds a NUL.
_CELL_SEPARATOR = "\0"
_DECLARED_DELIMITER = re.compile(rb'"?sep=([,;|\t])"?[,;|\t]*\n', re.IGNORECASE)


class DelimitedTable(Table):
    def __init__(self, text: str, path: Path, source: Source, names: Names) -> None:
        data = text.encode()
        if not data.endswith(b"\n"):
            data += b"\n"
        if declared := _DECLARED_DELIMITER.match(data):
            data = data[declared.end() :]
        delimiter = source.delimiter or (
            declared[1].decode() if declared else _find_delimiter(data, path, names)
        )
        self.semicolons = delimiter == ";"
        if b'"' not in data:  # then each line is a row, and a refusal need not wait for parsing
            limits.check_rows(data.count(b"\n") - data.count(b"\n\n") - SEARCHED_ROWS, path)
        records = split_records(data, delimiter, path, first_line=2 if declared else 1)
        first = list(islice(records, SEARCHED_ROWS))
        if not first:
            raise InputError("the file is empty; it needs at least a header row", path, 1)
        header, *first = first[find_header([record.cells for record in first], names) :]
        if header.fault:
            raise InputError(f"in the header, {header.fault}", path, header.line)
        positions = column_positions(header.cells, path, header.line)
        if not positions:
            raise InputError("the header names no column", path, header.line)
        super().__init__(str(path), source, list(positions), names)
        self._faults: dict[int, str] = {}
        rows = self._padded(chain(first, records), header.cells, max(positions.values()) + 1)
        self._packed = [
            (batch.numbers, [_CELL_SEPARATOR.join(column).encode() for column in batch.cells])
            for batch in self._batched(rows, positions.values(), self._faults)
        ]

    def batches(self) -> Iterator[Batch]:
        for numbers, columns in self._packed:
            cells = [column.decode().split(_CELL_SEPARATOR) for column in columns]
            yield Batch(numbers, cells, self._faults)

    def _padded(
        self, records: Iterator[Record], header: list[str], named_width: int
    ) -> NumberedRows:
        """Yield each record with a cell for every named column, and note the ragged ones."""
        width = len(header)
        for line, cells, fault in records:
            if cells == header and width > 1:  # where two exports were joined
                continue
            if not named_width <= len(cells) <= width:
                count = f"{len(cells)} cell{'' if len(cells) == 1 else 's'}"
                fault = fault or f"the row has {count}, but the header has {width}"
                cells += [""] * (named_width - len(cells))
            elif len(cells) > named_width and any(map(str.strip, cells[named_width:])):
                fault = fault or f"the row has a cell after the last column, {self.columns[-1]!r}"
            if fault:
                self._faults[line] = fault
            yield line, cells


def _find_delimiter(data: bytes, path: Path, names: Names) -> str:
    """Return the delimiter that gives a header with the site's names and most rows as wide."""
    sample = data[:_SAMPLE_BYTES].decode(errors="ignore")

    def fit(delimiter: str) -> tuple[int, ...]:
        reader = csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True)
        rows = list(islice((row for row in reader if any(map(str.strip, row))), SEARCHED_ROWS))
        if not rows:  # nothing but this delimiter, so the file is empty
            return (1,)
        rows = rows[find_header(rows, names) :]
        width = len(rows[0])
        agreeing = sum(1 if len(row) == width else -1 for row in rows)
        return matches(rows[0], names), width > 1, agreeing if width > 1 else 0, width

    if path.suffix.lower() in (".tsv", ".tab"):  # only the site's names outweigh the extension
        return max("\t,;|", key=lambda delimiter: fit(delimiter)[0])
    return max(",;\t|", key=fit)
