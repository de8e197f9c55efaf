"""A table whose rows a reader has already turned into text, held in memory."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from seo_pipeline.config.sources import Source
from seo_pipeline.sources import limits
from seo_pipeline.sources.headers import Names
from seo_pipeline.sources.table import BATCH_CELLS, Batch, Table


class HeldTable(Table):
    def __init__(
        self,
        name: str,
        source: Source,
        names: Names,
        positions: Mapping[str, int],
        rows: Iterable[tuple[int, Sequence[str]]],
        faults: Mapping[int, str] | None = None,
    ) -> None:
        """`rows` are numbered. Blank ones are left out, as they are in a text file."""
        super().__init__(name, source, list(positions), names)
        self._batches: list[Batch] = []
        faults = {} if faults is None else faults
        filled = (row for row in rows if any(map(str.strip, row[1])) or row[0] in faults)
        count = 0
        while some := list(islice(filled, max(100, BATCH_CELLS // max(1, len(positions))))):
            count += len(some)
            limits.check_rows(count, name)
            columns = [[cells[position] for _, cells in some] for position in positions.values()]
            self._batches.append(Batch([number for number, _ in some], columns, faults))

    def batches(self) -> Iterator[Batch]:
        return iter(self._batches)
