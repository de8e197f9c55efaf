"""CSV and its relatives.

pandas pads a short row in silence, stops at a long one and cannot give a row's line. So opening
a file notes each row's line and fault and squares the table off; pandas reads that, in batches.
"""

import csv
import io
import re
from array import array
from collections.abc import Iterator
from pathlib import Path

from seo_pipeline.config.sources import Source
from seo_pipeline.config.text import decode, read_bytes
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.hashing import digest
from seo_pipeline.sources.records import Record, split_records
from seo_pipeline.sources.table import Batch, Table, clean

_BATCH_CELLS = 50_000
_DECLARED_DELIMITER = re.compile(rb'"?sep=([,;|\t])"?[,;|\t]*\n', re.IGNORECASE)
_FIRST_RECORD = re.compile(rb'\s*((?:"[^"]*"|[^\n])*+)')
_ENCODING_REMEDY = "save it as UTF-8, or set the source's `encoding`"


class DelimitedTable(Table):
    def __init__(self, path: Path, source: Source) -> None:
        data = read_bytes(path)
        self.name = str(path)
        self.version = digest(data)
        data = decode(data, path, source.encoding, _ENCODING_REMEDY).encode()
        if not data.endswith(b"\n"):
            data += b"\n"
        if declared := _DECLARED_DELIMITER.match(data):
            data = data[declared.end() :]
        self._delimiter = source.delimiter or (
            declared[1].decode() if declared else _header_delimiter(data, path)
        )
        records = split_records(data, self._delimiter, path, first_line=2 if declared else 1)
        header = next(records, None)
        if header is None:
            raise InputError("the file is empty; it needs at least a header row", path, 1)
        self._width = len(header.cells)
        self._positions = _column_positions(header, path)
        self.columns = list(self._positions)
        self._numbers = array("q")
        self._faults: dict[int, str] = {}
        self._squared = self._square_off(records)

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
            chunksize=max(100, _BATCH_CELLS // self._width),
        ) as frames:
            done = 0
            for frame in frames:
                cells = [frame[position].tolist() for position in self._positions.values()]
                yield Batch(self._numbers[done : done + len(frame)], cells, self._faults)
                done += len(frame)

    def _square_off(self, records: Iterator[Record]) -> bytes:
        """The table with every record as wide as the header. Notes each one's line and fault."""
        named_width = max(self._positions.values()) + 1
        squared = io.BytesIO()
        squared.write(self._record([""] * self._width))
        for line, cells, raw, fault in records:
            if not named_width <= len(cells) <= self._width:
                count = f"{len(cells)} cell{'' if len(cells) == 1 else 's'}"
                fault = fault or f"the row has {count}, but the header has {self._width}"
            elif any(map(str.strip, cells[named_width:])):
                fault = fault or f"the row has a cell after the last column, {self.columns[-1]!r}"
            if fault:
                self._faults[line] = fault
            self._numbers.append(line)
            squared.write(raw if len(cells) == self._width else self._record(cells))
        return squared.getvalue()

    def _record(self, cells: list[str]) -> bytes:
        text = io.StringIO()
        writer = csv.writer(
            text, delimiter=self._delimiter, quoting=csv.QUOTE_ALL, lineterminator="\n"
        )
        writer.writerow((cells + [""] * self._width)[: self._width])
        return text.getvalue().encode()


def _header_delimiter(data: bytes, path: Path) -> str:
    """A tab if the file's name says so, else the commonest delimiter in the header."""
    if path.suffix.lower() in (".tsv", ".tab"):
        return "\t"
    header = _FIRST_RECORD.match(data)
    unquoted = re.sub(rb'"[^"]*"', b"", header[1] if header else b"").decode()
    return max(",;\t|", key=unquoted.count)


def _column_positions(header: Record, path: Path) -> dict[str, int]:
    """Each named column's place. One with no name, such as an exported index, is left out."""
    if header.fault:
        raise InputError(f"in the header, {header.fault}", path, header.line)
    positions: dict[str, int] = {}
    for position, name in enumerate(clean(header.cells)):
        if name is None:
            continue
        if name in positions:
            places = f"columns {positions[name] + 1} and {position + 1}"
            raise InputError(f"the header has {name!r} twice, in {places}", path, header.line)
        positions[name] = position
    return positions
