"""The file formats of tables, by suffix and by media type."""

WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
PARQUET = {".parquet", ".pq"}
GEOJSON = {".geojson", ".geojsonl"}
JSON_LINES = {".jsonl", ".ndjson", ".geojsonl"}
JSON = {".json", *GEOJSON, *JSON_LINES}
ARCHIVES = {".gz", ".zip", ".bz2", ".xz", ".zst"}
SUFFIXES = {".csv", ".tsv", ".tab", *WORKBOOKS, *PARQUET, *JSON, *ARCHIVES}

# application/vnd.ms-excel is left out, since servers send it for CSV too.
SUFFIX_OF_TYPE = {
    "text/tab-separated-values": ".tsv",
    "application/json": ".json",
    "application/geo+json": ".geojson",
    "application/jsonl": ".jsonl",
    "application/x-ndjson": ".jsonl",
    "application/vnd.apache.parquet": ".parquet",
    "application/vnd.oasis.opendocument.spreadsheet": ".ods",
    "application/x-vnd.oasis.opendocument.spreadsheet": ".ods",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ".xlsx",
}
