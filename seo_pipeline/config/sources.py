"""Where a page type's rows come from: a file, a URL, a SQL query, or the site's `tables`."""

import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    Field,
    SerializerFunctionWrapHandler,
    field_validator,
    model_serializer,
    model_validator,
)

from seo_pipeline.config.values import (
    Duration,
    Name,
    SettingError,
    Settings,
    Text,
    Words,
    added_later,
    variable_name,
)
from seo_pipeline.domain.digests import digest

WORKBOOK_KEYS = ("sheet", "links", "hidden_rows")
_FILE_KEYS: tuple[str, ...] = ("path", "url", "url_env", *WORKBOOK_KEYS, "encoding", "delimiter")
_FILE_KEYS += ("short_rows", "records", "flatten", "geojson", "member", "stop_at")
_NOT_A_NAME = "must be the name of the environment variable that holds the URL"
_FIRST_TABLE = re.compile(r'\bfrom\s+["`]?([\w.]{1,60})', re.IGNORECASE)
_REDACTED = re.compile(r"https?://[^/]+/#redacted-[0-9a-f]{32}")
_QUERY_POLL, _URL_POLL = 60.0, 300.0


def check_url(url: str) -> str:
    """Return a table's URL, or raise a `ValueError` that does not quote it."""
    try:
        parts = urlsplit(url := url.strip())
        host, _ = parts.hostname, parts.port
    except ValueError:
        host = None
    if not host or parts.scheme not in ("https", "http", "s3") or re.search(r"[\x00-\x1f]", url):
        raise ValueError("must be a URL that starts with https:// or s3://")
    if parts.scheme == "s3" and ("@" in parts.netloc or not parts.path.strip("/")):
        raise ValueError("must name an object, as s3://BUCKET/KEY does")
    return url


def _redacted(url: str) -> str:
    """Any part of a web address but its host may be what gives access to the table."""
    parts = urlsplit(url)
    if parts.scheme == "s3" or _REDACTED.fullmatch(url):
        return url
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}/#redacted-{digest(url.encode())}"


class Source(Settings):
    path: Text | None = None
    """A file. Its extension gives its format.

    - Workbooks: `.xlsx`, `.xlsm`, `.xlsb`, `.xls`, `.ods`.
    - Records: `.json`, `.geojson`; or one on each line: `.jsonl`, `.ndjson`, `.geojsonl`.
    - Parquet: `.parquet`, `.pq`.
    - Any other extension is delimited text.

    `.gz`, `.bz2`, `.xz`, `.zst` and `.zip` are unpacked, and the name inside gives the format.
    """
    url: Annotated[Text, AfterValidator(check_url)] | None = Field(None, repr=False)
    """An `https://` or `s3://` address, in place of `path`.

    `http://` works too, and `https://USER:PASSWORD@HOST/` signs in with basic authentication.
    `s3://BUCKET/KEY` needs the extra `s3`. For a Google Sheet, share it by link and end its address
    in `/export?format=csv`.

    The format is told by the extension, else by the file name or media type that the server gives.
    A web address is treated as a secret: messages, the ledger and Dagster show only its host and a
    digest.
    """
    url_env: Annotated[Text, variable_name(_NOT_A_NAME)] | None = None
    """The variable that holds that address."""
    poll: Annotated[Duration, Field(gt=0)] | None = None
    """How often Dagster reads it. Default: `5m` for a URL, `1m` for a database.

    If it has changed, the site is planned. Each poll is a new process of a few seconds. A `path` is
    watched instead.
    """
    sheet: Text | None = None
    """The workbook's sheet. Default: detected.

    That is the visible sheet with most of the site's columns. A tie is refused.

    A date reads as `2024-02-01`, a time as `09:30:00`, and a percentage as `50%`. Other formats of
    a number, such as a currency, are dropped. A formula with no saved result makes a bad row. A key
    that is merged down several rows gives each of them that key, so use `group_by`.
    """
    links: bool | None = added_later(None)
    """`true` adds columns for the addresses of a workbook's links.

    `Website` gains `Website link`, which is `row.website_link`. Without this key, a notice names
    each column in use whose links differ from their text. `false` ends the notice.
    """
    hidden_rows: bool | None = added_later(None)
    """`false` leaves out a workbook's hidden and filtered rows.

    Without this key they are read, and a notice counts them. `true` ends the notice.
    """
    encoding: Text | None = None
    """A text file's encoding, such as `windows-1250`. Default: detected.

    The guess is among Unicode, cp1252, four East Asian code pages, and the one of the site's
    `language` or else cp1251. A warning names a guessed code page with a sample word. With this
    key nothing is guessed, but a byte-order mark outranks it.
    """
    delimiter: str | None = None
    """One ASCII character, or `tab`. Default: detected.

    That goes by a first line `sep=;`, or by whichever of comma, semicolon, tab and `|` fits the
    first rows. `.tsv` and `.tab` mean a tab, unless another gives the site's columns.
    """
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Default: as the cells show.

    With it, a cell that contradicts it is reported. Without it, so is a cell that has two readings,
    such as `1,234`, if no other cell settles which.
    """
    day_first: bool | None = None
    """Whether `01/02/2024` is in February. Default: as the cells show.

    With it, a cell that contradicts it is reported. Without it, so is a cell that has two readings,
    if no other in its column settles which.
    """
    member: Text | None = added_later(None)
    """The file to read in a `.zip` of several tables.

    Folders, hidden files and READMEs are passed over. The archive may have no password, and no
    archive inside it.
    """
    stop_at: Text | None = added_later(None)
    """Ends the table before the last row that starts with this text.

    The row's first filled cell is compared, in any case. If no row matches, all are read. A notice
    says when it cuts off what looks like data.
    """
    empty: Words = added_later(())
    """Words that mean an empty cell, such as `[n/a, "-"]`.

    A cell that is just one of them, in any case and any column, is empty.
    """
    database_url_env: Annotated[Text, variable_name(_NOT_A_NAME)] | None = None
    """The variable that holds the SQLAlchemy URL of a database to `query`.

    `postgresql://`, `sqlite:///shops.db` and `duckdb:///shops.duckdb` work as installed, with paths
    relative to `site.yaml`. Other databases need their driver. Messages never show the URL.
    """
    query: Text | None = None
    """One `SELECT`, for that database or else for DuckDB over `tables`.

    In a database it is never committed. It is also read-only on PostgreSQL, SQLite, DuckDB, MySQL,
    MariaDB and Oracle; elsewhere, use a read-only account. The order of its rows does not count as
    a change.

    Over `tables`, a column is text unless its table's `columns` gives it a type. One bad cell in a
    table stops the plan; to tolerate it, leave the column as text and use `TRY_CAST`. The query
    reads no other file and no network, and `now()`, `random()` and the like are refused. The page
    type's `where` applies to the result.
    """
    asset: Text | None = None
    """The upstream Dagster asset that says when to read it.

    Write its key with `/` between the parts, as in `warehouse/shops`. The site is planned when it
    materializes, and the source is neither watched nor polled.
    """
    table: Name | None = added_later(None)
    """One of `tables`, in place of every other key."""
    short_rows: bool = added_later(False)
    """Lets delimited rows omit their last, empty cells."""
    records: Text | None = added_later(None)
    """Where JSON has its rows, such as `data.items`.

    It is needed if the document has several lists of objects. Records may also be an object of
    objects, whose keys become the column `_key`; a list of lists, of which the first is the header;
    or an object with a list for each column.
    """
    flatten: Words = added_later(())
    """Nested JSON objects whose members become columns.

    With `[address, address.geo]`, templates see `row["address.city"]` and `row["address.geo.lat"]`.
    Otherwise a nested object is one `json` cell.
    """
    geojson: bool | None = added_later(None)
    """Reads JSON as GeoJSON. Default: by its extension.

    A feature's columns are its properties, and then `id`, `geometry`, `latitude` and `longitude`
    unless a property has that name. A shape's position is the middle of its bounds.
    """

    @property
    def label(self) -> str:
        """What people are shown: the path, or a short name that gives no secret away."""
        if named := self.path or self.url_env:
            return named
        if self.url:
            parts = urlsplit(_redacted(self.url))
            return self.url if parts.scheme == "s3" else f"{parts.hostname}-{parts.fragment[-6:]}"
        if self.table:
            return f"table {self.table}"
        table = _FIRST_TABLE.search(self.query or "")
        return f"query of {table[1] if table else self.database_url_env or 'tables'}"

    @property
    def reads_tables(self) -> bool:
        """Whether its rows come from the site's `tables`: one of them, or a query over them."""
        return bool(self.table or (self.query and not self.database_url_env))

    @property
    def is_remote(self) -> bool:
        return bool(self.url or self.url_env)

    @property
    def poll_interval(self) -> float | None:
        """Seconds between looks at a source that must be fetched or queried to see a change."""
        if self.path or self.asset or self.reads_tables:
            return None
        return self.poll or (_URL_POLL if self.is_remote else _QUERY_POLL)

    def _has(self, key: str) -> bool:
        return bool(getattr(self, key) != Source.model_fields[key].default)

    @model_serializer(mode="wrap")
    def _stored(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Leave out the URL's secret, and keys whose absence stored digests depend on."""
        stored: dict[str, Any] = serialize(self)
        if stored.get("url"):
            stored["url"] = _redacted(stored["url"])
        unset = [key for key in ("url", "url_env", "poll") if getattr(self, key) is None]
        return {key: value for key, value in stored.items() if key not in unset}

    @model_validator(mode="before")
    @classmethod
    def _path_alone(cls, given: object) -> object:
        return {"path": given} if isinstance(given, str) else given

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        if encoding is not None:
            try:
                "a".encode(encoding)
            except (LookupError, ValueError):
                cause = f"{encoding!r} is not a text encoding; write one like utf-8 or windows-1252"
                raise ValueError(cause) from None
        return encoding

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, delimiter: str | None) -> str | None:
        if delimiter in ("tab", "\\t", "\t"):
            return "\t"
        if delimiter is not None and not re.fullmatch(r'[^" \r\n\0\x80-\U0010ffff]', delimiter):
            remedy = "write tab, or one ASCII character other than a space or a double quote"
            raise ValueError(f"{delimiter!r} cannot separate cells; {remedy}")
        return delimiter

    @field_validator("asset")
    @classmethod
    def _asset_key(cls, asset: str | None) -> str | None:
        if asset is not None and not all(part.strip() for part in asset.split("/")):
            raise ValueError(f"{asset!r} is not an asset key; write one like warehouse/shops")
        return asset

    @model_validator(mode="after")
    def _file_or_query(self) -> Self:
        if self.table:
            for key in Source.model_fields:
                if key != "table" and self._has(key):
                    raise SettingError("cannot go with `table`; set it in `tables`", key)
            return self
        if self.poll and (self.path or self.asset):
            watched = "its `asset` says when to read it" if self.asset else "a `path` is watched"
            raise SettingError(f"is not needed, since {watched}", "poll")
        if self.query is None and self.database_url_env is None:
            places = [key for key in ("path", "url", "url_env") if getattr(self, key)]
            if not places:
                raise ValueError("needs path (a file), url, url_env, table or query")
            if len(places) > 1:
                raise SettingError(f"give either {places[0]} or {places[1]}, not both", places[1])
            if re.match("(https?|s3)://", self.path or "", re.IGNORECASE):
                raise SettingError("is for a local file; give a web or S3 address as `url`", "path")
            return self
        for key in _FILE_KEYS:
            if self._has(key):
                raise SettingError("is for a file, and this source is a query", key)
        if self.query is None:
            raise ValueError("a SQL source needs both database_url_env and query")
        for key in ("poll", "asset") if self.reads_tables else ():
            if getattr(self, key):
                cause = "needs database_url_env; for a query over `tables`, set it on the table"
                raise SettingError(cause, key)
        return self
