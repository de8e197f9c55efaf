"""JSON, JSON Lines and GeoJSON as a table: an object for each row."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from seo_pipeline.config.sources import Source
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.wording import rows_named
from seo_pipeline.sources import limits
from seo_pipeline.sources.cells.native import as_text
from seo_pipeline.sources.formats import GEOJSON, JSON_LINES
from seo_pipeline.sources.headers import Names, column_positions
from seo_pipeline.sources.json import geojson
from seo_pipeline.sources.json import records as json_records
from seo_pipeline.sources.json import text as json_text
from seo_pipeline.sources.table import MemoryTable, Table


class JsonTable(MemoryTable):
    place = json_records.WHOLE
    """Where the document has these records."""
    largest_place = json_records.WHOLE
    has_features = False


def read_json(text: str, path: Path, source: Source, names: Names) -> Table:
    if not text.strip():
        raise InputError("the file is empty; it needs at least one row", path, 1)
    items, place, largest = _records(text, path, source)
    reads_features = path.suffix.lower() in GEOJSON if source.geojson is None else source.geojson
    rows: list[tuple[int, dict[str, str]]] = []
    faults: dict[int, str] = {}
    keys: dict[str, str] = {}
    shapeless: list[int] = []
    has_features = False
    for number, item in items:
        if not isinstance(item, dict):
            faults[number], item = "the row is not a JSON object", {}
        if any(map(limits.is_too_deep, item.values())):
            raise InputError(json_text.TOO_DEEP, path)
        if is_feature := geojson.is_feature(item):
            has_features, item = True, geojson.as_row(item) if reads_features else item
        pairs = list(_flattened(item, source.flatten)) if source.flatten else item.items()
        # Keys are padded now and then in one row alone, and are still the same column.
        cells = {keys.setdefault(key, key.strip()): as_text(value) for key, value in pairs}
        is_shape = is_feature and reads_features
        if is_shape and len(cells.get("geometry", "")) > limits.MAX_CELL_CHARACTERS:
            cells["geometry"] = ""  # a page may need only its position
            shapeless.append(number)
        if isinstance(item, json_text.Repeats) or len(cells) < len(pairs):
            faults[number] = "the row has a key twice"
        rows.append((number, cells))
        limits.check_rows(len(rows), path)
        limits.check_columns(len(keys), path)
        limits.check_cells(len(rows) * len(keys), path)
    header = list(dict.fromkeys(keys.values()))
    if not any(header):
        raise InputError("the file has no rows that are objects, so it has no columns", path)
    shown = [name.encode(errors="replace").decode() for name in header]
    positions = column_positions(shown, path, None)
    padded = ((number, [cells.get(name, "") for name in header]) for number, cells in rows)
    table = JsonTable(str(path), source, names, positions, padded, faults)
    table.place, table.largest_place, table.has_features = place, largest, has_features
    if shapeless:
        cause = f"`geometry` is over the limit of {limits.MAX_CELL_CHARACTERS:,} characters"
        table.notices.append(
            f"{cause} in {rows_named(shapeless)}, and is left empty; simplify the shape"
        )
    return table


def _records(text: str, path: Path, source: Source) -> tuple[Iterable[tuple[int, Any]], str, str]:
    """Return the records with their numbers, their place, and the place that has the most."""
    by_line = path.suffix.lower() in JSON_LINES and not text.lstrip().startswith("[")
    document = None if by_line else json_text.sole_value(text, path)
    if document is None:
        if source.records:
            raise InputError("the source has `records`, but this file has a row on each line", path)
        return json_text.lines(text, path), json_records.WHOLE, json_records.WHOLE
    if geojson.is_feature(document) and path.suffix.lower() in GEOJSON:
        document = [document]
    places = json_records.places_in(document)
    place = source.records or json_records.default_place(document, places, path)
    records = json_records.records_at(document, place, places, path)
    limits.check_rows(len(records), path)
    return enumerate(records, 1), place, json_records.largest(places) if places else place


def _flattened(
    item: dict[str, Any], spread: Collection[str], prefix: str = ""
) -> Iterator[tuple[str, Any]]:
    for key, value in item.items():
        name = prefix + key.strip()
        if name in spread and isinstance(value, dict):
            yield from _flattened(value, spread, f"{name}.")
        elif name not in spread or value is not None:
            yield name, value
