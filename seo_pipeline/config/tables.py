"""A site's named tables, and which of them a page type's source reads."""

import re
from collections.abc import Mapping
from typing import Self

from pydantic import model_validator

from seo_pipeline.config.pages import PageType
from seo_pipeline.config.sources import Source
from seo_pipeline.config.values import SettingError
from seo_pipeline.domain.rows import ColumnType
from seo_pipeline.domain.wording import suggest


class NamedTable(Source):
    columns: dict[str, ColumnType] = {}
    """Types by column, as in a page type.

    A page type that reads the table has these, and its own replace those of the same name. A query
    sees the columns with these types.
    """

    @property
    def source(self) -> Source:
        """This equals a page type's source that is written alike, so the two share a reading."""
        return Source.model_construct(**{key: getattr(self, key) for key in Source.model_fields})

    @model_validator(mode="after")
    def _has_rows_of_its_own(self) -> Self:
        if self.reads_tables:
            cause = "a table cannot read other tables; give it a path, a url or a database_url_env"
            raise SettingError(cause, "table" if self.table else "query")
        return self


def source_name(table_name: str) -> str:
    """Name a table among the site's sources. No page type's name holds a colon."""
    return f"table:{table_name}"


def tables_read(source: Source, tables: Mapping[str, NamedTable]) -> list[str]:
    """Name the tables that a source may read. A query is given only those that its text names."""
    if source.table:
        return [source.table]
    text = source.query if source.query and source.reads_tables else ""
    return [name for name in tables if re.search(rf"(?<!\w){name}(?!\w)", text, re.IGNORECASE)]


def check_table_names(tables: Mapping[str, NamedTable]) -> None:
    seen: dict[str, str] = {}
    for name in tables:
        if (first := seen.setdefault(name.lower(), name)) != name:
            raise SettingError(f"differs only by case from {first!r}, and SQL ignores case", name)


def check_tables_read(source: Source, tables: Mapping[str, NamedTable], *keys: str) -> None:
    if source.table is None and source.reads_tables and not tables:
        cause = "needs `tables` to read, or the database_url_env of a database"
        raise SettingError(cause, *keys, "query")
    if source.table and source.table not in tables:
        hint = suggest(source.table, tables) if tables else "add it to `tables`"
        raise SettingError(f"there is no table {source.table!r}; {hint}", *keys, "table")


def with_table_columns(name: str, own: PageType, tables: Mapping[str, NamedTable]) -> PageType:
    """Return the page type with its table's `columns` beneath its own."""
    check_tables_read(own.source, tables, name, "source")
    if own.source.table is None:
        return own
    return own.model_copy(update={"columns": tables[own.source.table].columns | own.columns})
