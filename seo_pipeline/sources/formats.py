"""The file formats of tables, by suffix and by media type."""

from pathlib import PurePath

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
PARQUET = {".parquet", ".pq"}
GEOJSON = {".geojson", ".geojsonl"}
JSON_LINES = {".jsonl", ".ndjson", ".geojsonl"}
JSON = {".json", *GEOJSON, *JSON_LINES}
ARCHIVES = {".gz", ".zip", ".bz2", ".xz", ".zst"}
TABLES = {".csv", ".tsv", ".tab", *WORKBOOKS, *PARQUET, *JSON}
SUFFIXES = TABLES | ARCHIVES

# application/vnd.ms-excel is left out, since servers send it for CSV too.
SUFFIX_OF_TYPE = {
    "text/tab-separated-values": ".tsv",
    "application/gzip": ".gz",
    "application/x-gzip": ".gz",
    "application/x-bzip2": ".bz2",
    "application/x-xz": ".xz",
    "application/zstd": ".zst",
    "application/zip": ".zip",
    "application/x-zip-compressed": ".zip",
    "application/json": ".json",
    "application/geo+json": ".geojson",
    "application/jsonl": ".jsonl",
    "application/x-ndjson": ".jsonl",
    "application/vnd.apache.parquet": ".parquet",
    "application/vnd.oasis.opendocument.spreadsheet": ".ods",
    "application/x-vnd.oasis.opendocument.spreadsheet": ".ods",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ".xlsx",
}


def unpacked_name(name: str) -> str:
    """Return a file's name without the suffix of an archive: shops.csv for shops.csv.gz."""
    path = PurePath(name)
    return path.stem if path.suffix.lower() in ARCHIVES else path.name


def format_suffix(name: str) -> str:
    """Return the suffixes that tell a file's format, such as .csv or .json.gz, if it has any."""
    outer, inner = (PurePath(own).suffix.lower() for own in (name, unpacked_name(name)))
    if outer in ARCHIVES and inner in {*TABLES, ".tar"}:
        return inner + outer
    return outer if outer in SUFFIXES else ""
