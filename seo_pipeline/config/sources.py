"""Where a page type's rows come from: a file, or a SQL query."""

import re
from typing import Annotated, Literal, Self

from pydantic import field_validator, model_validator

from seo_pipeline.config.values import SettingError, Settings, Text, variable_name

_FILE_KEYS = ("path", "sheet", "encoding", "delimiter")
_NOT_A_NAME = "must be the name of the environment variable that holds the URL"
_FIRST_TABLE = re.compile(r'\bfrom\s+["`]?([\w.]{1,60})', re.IGNORECASE)


class Source(Settings):
    path: Text | None = None
    sheet: Text | None = None
    encoding: Text | None = None
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    database_url_env: Annotated[Text, variable_name(_NOT_A_NAME)] | None = None
    query: Text | None = None
    asset: Text | None = None
    """The upstream Dagster asset, such as `warehouse/shops`, that says when to read it."""

    @property
    def label(self) -> str:
        """What people are shown: the path, or a short name for the query."""
        if self.path is not None:
            return self.path
        table = _FIRST_TABLE.search(self.query or "")
        return f"query of {table[1] if table else self.database_url_env}"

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
        if self.query is None and self.database_url_env is None:
            if self.path is None:
                raise ValueError("needs path (a file), or database_url_env and query")
            return self
        for key in _FILE_KEYS:
            if getattr(self, key) is not None:
                raise SettingError("is for a file, and this source is a query", key)
        if self.query is None or self.database_url_env is None:
            raise ValueError("a SQL source needs both database_url_env and query")
        return self
