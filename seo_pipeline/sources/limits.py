"""How large a table may be. Each limit is far above real use."""

from pathlib import Path

from seo_pipeline.domain.errors import InputError

MAX_FILE_BYTES = 2_000_000_000
MAX_UNPACKED_BYTES = 250_000_000
MAX_DOWNLOAD_BYTES = 500_000_000
MAX_DOWNLOAD_SECONDS = 300
MAX_ROWS = 5_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 250_000_000
MAX_ROW_BYTES = 20_000_000
MAX_CELL_CHARACTERS = 2_000_000
MAX_SHEET_CELLS = 50_000_000
# What a workbook expands to: the first of each pair, or the second for its file's size if more.
MAX_WORKBOOK_BYTES, WORKBOOK_BYTES_PER_BYTE = 250_000_000, 200
MAX_WORKBOOK_MEMORY, WORKBOOK_MEMORY_PER_BYTE = 750_000_000, 100
WORKBOOK_MEMORY_PER_UNPACKED_BYTE = 3
MAX_WORKBOOK_SECONDS, WORKBOOK_SECONDS_PER_MB = 5, 8
# orjson writes 255 levels, and a cell is stored some levels down in its page's inputs.
MAX_JSON_DEPTH = 100
MAX_JSON_CONTAINERS = 20_000_000
MAX_QUERY_SECONDS = 120.0
MAX_QUERY_BYTES = 2_000_000_000
MAX_RESULT_BYTES = 1_000_000_000
QUERY_REMEDY = "see that each join has its condition, or select less"


def check_bytes(size: int, place: Path | str) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"the table is over the limit of {MAX_FILE_BYTES:,} bytes", place)


def check_unpacked(size: int, place: Path | str) -> None:
    if size > MAX_UNPACKED_BYTES:
        cause = f"the archive expands to over the limit of {MAX_UNPACKED_BYTES:,} bytes"
        raise InputError(f"{cause}; unpack the table first", place)


def check_rows(count: int, place: Path | str) -> None:
    if count > MAX_ROWS:
        cause = f"the table is over the limit of {MAX_ROWS:,} rows; split it between page types"
        raise InputError(cause, place)


def check_columns(count: int, place: Path | str) -> None:
    if count > MAX_COLUMNS:
        raise InputError(f"the table is over the limit of {MAX_COLUMNS:,} columns", place)


def check_cells(count: int, place: Path | str) -> None:
    if count > MAX_CELLS:
        cause = f"the table is over the limit of {MAX_CELLS:,} cells, empty ones included"
        raise InputError(f"{cause}; save fewer rows or columns", place)


def check_row_bytes(size: int, place: Path | str, line: int | None = None) -> None:
    if size > MAX_ROW_BYTES:
        raise InputError(f"a row is over the limit of {MAX_ROW_BYTES:,} bytes", place, line)


def check_json_items(count: int, place: Path | str) -> None:
    if count > MAX_ROWS:
        cause = f"the JSON is over the limit of {MAX_ROWS:,} rows, or items in one list or object"
        raise InputError(f"{cause}; split it between page types", place)


def check_json_containers(count: int, place: Path | str) -> None:
    if count > MAX_JSON_CONTAINERS:
        cause = f"the JSON is over the limit of {MAX_JSON_CONTAINERS:,} objects and lists"
        raise InputError(cause, place)


def is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_JSON_DEPTH + 1):
        if not (nested := [item for item in level if isinstance(item, dict | list)]):
            return False
        level = [x for item in nested for x in (item.values() if isinstance(item, dict) else item)]
    return True
