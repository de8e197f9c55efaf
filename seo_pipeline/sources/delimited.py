"""CSV and its relatives.

pandas pads a short row in silence, stops at a long one and cannot give a row's line. So opening
a file notes each row's line and fault and squares the table off; pandas reads that, in batches.
"""

import csv
import io
import re
from array import array
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from seo_pipeline.config.sources import Source
from seo_pipeline.config.text import decode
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
from seo_pipeline.sources.table import BATCH_CELLS, Batch, Table

_SAMPLE_BYTES = 500_000
_DECLARED_DELIMITER = re.compile(rb'"?sep=([,;|\t])"?[,;|\t]*\n', re.IGNORECASE)
_ENCODING_REMEDY = "save it as UTF-8, or set the source's `encoding`"


class DelimitedTable(Table):
    def __init__(self, data: bytes, path: Path, source: Source, names: Names) -> None:
        data = decode(data, path, source.encoding, _ENCODING_REMEDY).encode()
        if not data.endswith(b"\n"):
            data += b"\n"
        if declared := _DECLARED_DELIMITER.match(data):
            data = data[declared.end() :]
        self._delimiter = source.delimiter or (
            declared[1].decode() if declared else _find_delimiter(data, path, names)
        )
        self.semicolons = self._delimiter == ";"
        if b'"' not in data:  # then each line is a row, and a refusal need not wait for parsing
            limits.check_rows(data.count(b"\n") - data.count(b"\n\n") - SEARCHED_ROWS, path)
        records = split_records(data, self._delimiter, path, first_line=2 if declared else 1)
        first = list(islice(records, SEARCHED_ROWS))
        if not first:
            raise InputError("the file is empty; it needs at least a header row", path, 1)
        header, *first = first[find_header([record.cells for record in first], names) :]
        if header.fault:
            raise InputError(f"in the header, {header.fault}", path, header.line)
        self._width = len(header.cells)
        self._positions = column_positions(header.cells, path, header.line)
        if not self._positions:
            raise InputError("the header names no column", path, header.line)
        super().__init__(str(path), source, list(self._positions), names)
        self._numbers = array("q")
        self._faults: dict[int, str] = {}
        self._squared = self._square_off(chain(first, records), header.cells)

    def batches(self) -> Iterator[Batch]:
        if not self._numbers:
            return
        import pandas  # slow to import, and `source_version` has no use for it

        with pandas.read_csv(
            io.BytesIO(self._squared),
            sep=self._delimiter,
            header=0,
            names=range(self._width),
            index_col=False,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            engine="c",
            chunksize=max(100, BATCH_CELLS // self._width),
        ) as frames:
            done = 0
            for frame in frames:
                cells = [frame[position].tolist() for position in self._positions.values()]
                yield Batch(self._numbers[done : done + len(frame)], cells, self._faults)
                done += len(frame)

    def _square_off(self, records: Iterator[Record], header: list[str]) -> bytes:
        """The table with every record as wide as the header. Notes each one's line and fault."""
        named_width = max(self._positions.values()) + 1
        squared = io.BytesIO()
        squared.write(self._record([""] * self._width))
        for line, cells, raw, fault in records:
            if cells == header and self._width > 1:  # where two exports were joined
                continue
            if not named_width <= len(cells) <= self._width:
                count = f"{len(cells)} cell{'' if len(cells) == 1 else 's'}"
                fault = fault or f"the row has {count}, but the header has {self._width}"
            elif len(cells) > named_width and any(map(str.strip, cells[named_width:])):
                fault = fault or f"the row has a cell after the last column, {self.columns[-1]!r}"
            if fault:
                self._faults[line] = fault
            self._numbers.append(line)
            limits.check_rows(len(self._numbers), self.name)
            squared.write(raw if len(cells) == self._width else self._record(cells))
        return squared.getvalue()

    def _record(self, cells: list[str]) -> bytes:
        text = io.StringIO()
        writer = csv.writer(
            text, delimiter=self._delimiter, quoting=csv.QUOTE_ALL, lineterminator="\n"
        )
        writer.writerow((cells + [""] * self._width)[: self._width])
        return text.getvalue().encode()


def _find_delimiter(data: bytes, path: Path, names: Names) -> str:
    """The one that gives a header with the site's names, and most rows as wide as it."""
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
