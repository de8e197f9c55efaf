"""Rows passed to SQLite as lists of VALUES, with what they all share bound once.

Its driver takes longer to bind a None, bytes or an enum than SQLite takes to store it.
"""

from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any

_ROWS_PER_STATEMENT = 50


def selects(rows: Collection[tuple[Any, ...]]) -> Iterator[tuple[str, list[tuple[Any, ...]]]]:
    """Yield queries, each with the parameters of its executions, that give these rows in order.

    The columns are named `c0`, `c1` and so on.
    """
    outputs, shared = [], []
    varying: list[tuple[Any, ...]] = []
    for place, values in enumerate(zip(*rows, strict=True)):
        # The first column gives the rows' number.
        if place and values[0] == values[-1] and values.count(values[0]) == len(rows):
            outputs.append(f"? AS c{place}")
            shared.append(values[0])
        else:
            varying.append(values)
            outputs.append(f"column{len(varying)} AS c{place}")
    cells, width = list(chain.from_iterable(zip(*varying, strict=True))), len(varying)
    whole = len(rows) // _ROWS_PER_STATEMENT * _ROWS_PER_STATEMENT * width
    # The rest go one by one, so that the driver has few shapes of statement to keep compiled.
    for size, start, end in ((_ROWS_PER_STATEMENT, 0, whole), (1, whole, len(cells))):
        if start < end:
            listed, step = ", ".join([f"({', '.join('?' * width)})"] * size), size * width
            parameters = [(*shared, *cells[at : at + step]) for at in range(start, end, step)]
            yield f"SELECT {', '.join(outputs)} FROM (VALUES {listed}) WHERE true", parameters
