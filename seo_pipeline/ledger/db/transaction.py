"""One short transaction, and the batched statements that differ between the two databases."""

from collections.abc import Collection, Iterable, Iterator, Sequence, Sized
from contextlib import closing
from io import BytesIO
from itertools import chain
from typing import Any

import orjson
import sqlalchemy as sa

from seo_pipeline.domain.events import EventBuffer
from seo_pipeline.domain.metrics import MetricBuffer
from seo_pipeline.ledger.db import arrays, scopes, value_lists
from seo_pipeline.ledger.db.sites import SiteState

Rows = Collection[tuple[Any, ...]]


class Transaction:
    site: SiteState
    """This is set only if the transaction was opened on a site."""

    def __init__(
        self, connection: sa.Connection, now: float, environment: str | None = None
    ) -> None:
        self.connection = connection
        self.postgresql = connection.dialect.name == "postgresql"
        self.now = now
        self.environment = environment
        """This is None for production."""
        self.by: str | None = None
        """Its events are credited to this person, or to this worker's lease token."""
        self.run_id: str | None = None
        self.events = EventBuffer()
        self.metrics = MetricBuffer()

    def scoped(self, name: str) -> str:
        """Return the name under which this environment's site, pause or lease is stored."""
        return scopes.stored_name(name, self.environment)

    def unscoped(self, stored: str) -> str | None:
        """Return the plain name, or None if the stored one belongs to another environment."""
        name, environment = scopes.split(stored)
        return name if environment == self.environment else None

    def rows(self, statement: sa.Executable) -> Sequence[Any]:
        return self.connection.execute(statement).all()

    def stream(self, statement: sa.Executable) -> Iterator[Any]:
        """Fetch rows a few thousand at a time, for results as large as a site."""
        result = self.connection.execute(statement, execution_options={"yield_per": 5000})
        return chain.from_iterable(result.partitions())

    def first(self, statement: sa.Executable) -> Any:
        return self.connection.execute(statement).first()

    def scalar(self, statement: sa.Executable) -> Any:
        return self.connection.execute(statement).scalar()

    def scalars(self, statement: sa.Executable) -> list[Any]:
        return list(self.connection.execute(statement).scalars())

    def exists(self, table: sa.FromClause, *conditions: Any) -> bool:
        found = sa.select(sa.true()).select_from(table).where(*conditions).limit(1)
        return self.first(found) is not None

    def total(self, query: sa.Select[Any], first: Sized, limit: int) -> int:
        """Count a query's rows, given its `first` up to a limit. Fewer than that need no query."""
        if len(first) < limit:
            return len(first)
        return int(self.scalar(sa.select(sa.func.count()).select_from(query.subquery())))

    def execute(self, statement: sa.Executable) -> int:
        """Run a write and return how many rows it touched."""
        return self.connection.execute(statement).rowcount

    def in_site(self, table: sa.FromClause) -> sa.ColumnElement[bool]:
        return table.c.site_id == self.site.id

    def at_target(self, table: sa.FromClause) -> sa.ColumnElement[bool]:
        """Build the condition that a row is about the site's current destination."""
        return table.c.target_id == self.site.target_id

    def among(self, column: Any, values: Iterable[Any]) -> sa.ColumnElement[bool]:
        """Build an `IN` with one parameter, so that any number of values shares one statement."""
        values = list(values)
        if self.postgresql:
            array = sa.cast(arrays.parameter(values), sa.ARRAY(column.type))
            return sa.and_(column == sa.any_(array))
        each = sa.func.json_each(orjson.dumps(values).decode()).table_valued("value")
        return sa.and_(column.in_(sa.select(each.c.value)))

    def new_ids(self, table: sa.Table, count: int) -> Sequence[int]:
        """Return ids for new rows, which must be inserted before the next call."""
        if not count:
            return []
        if self.postgresql:
            draw = sa.select(sa.func.nextval(f"{table.name}_id_seq"))
            return sorted(self.scalars(draw.select_from(sa.func.generate_series(1, count))))
        start = (self.scalar(sa.select(sa.func.max(table.c.id))) or 0) + 1
        return range(start, start + count)

    def insert(
        self, table: sa.Table, columns: Sequence[str], rows: Rows, on_conflict: str = ""
    ) -> None:
        """Insert many rows at the driver's speed."""
        if not rows:
            return
        names = ", ".join(f'"{name}"' for name in columns)
        start = f"INSERT INTO {table.name} ({names})"
        for query, values in self._selects(table, columns, rows):
            self.connection.exec_driver_sql(f"{start} {query} {on_conflict}", values)

    def insert_numbers(self, table: sa.Table, columns: Sequence[str], rows: Rows) -> None:
        """Insert rows of finite numbers. PostgreSQL's COPY takes them in two thirds of the time."""
        if not (self.postgresql and rows):
            return self.insert(table, columns, rows)
        names = ", ".join(f'"{name}"' for name in columns)
        lines = orjson.dumps(list(rows))[2:-2].replace(b"],[", b"\n")
        with closing(self.connection.connection.cursor()) as cursor:
            cursor.copy_expert(f"COPY {table.name} ({names}) FROM STDIN CSV", BytesIO(lines), 65536)

    def upsert(self, table: sa.Table, columns: Sequence[str], rows: Rows) -> None:
        """Insert rows, or give the rows that have their primary keys these values."""
        keys = [column.name for column in table.primary_key]
        changes = ", ".join(f'"{name}" = excluded."{name}"' for name in columns if name not in keys)
        action = f"DO UPDATE SET {changes}" if changes else "DO NOTHING"
        quoted_keys = ", ".join(f'"{key}"' for key in keys)
        self.insert(table, columns, rows, f"ON CONFLICT ({quoted_keys}) {action}")

    def increment(self, table: sa.Table, rows: Rows) -> None:
        """Insert rows, or add their `n` to that of the rows that have their primary keys."""
        keys = ", ".join(column.name for column in table.primary_key)
        on_conflict = f"ON CONFLICT ({keys}) DO UPDATE SET n = {table.name}.n + excluded.n"
        self.insert(table, table.c.keys(), rows, on_conflict)

    def delete(self, column: sa.Column[Any], values: Collection[Any], *conditions: Any) -> None:
        """Delete the rows that have one of these values in a column."""
        if values:
            self.execute(column.table.delete().where(self.among(column, values), *conditions))

    def update(
        self, table: sa.Table, columns: Sequence[str], keys: Sequence[str], rows: Rows
    ) -> int:
        """Set `columns` row by row; each row holds their values and then those of `keys`."""
        if not rows:
            return 0
        changes = ", ".join(f'"{name}" = v.c{index}' for index, name in enumerate(columns))
        same = "IS NOT DISTINCT FROM" if self.postgresql else "IS"
        match = " AND ".join(
            f't."{name}" {"=" if table.c[name].primary_key else same} v.c{index}'
            for index, name in enumerate(keys, len(columns))
        )
        start = f"UPDATE {table.name} AS t SET {changes} FROM"
        return sum(
            self.connection.exec_driver_sql(f"{start} ({query}) v WHERE {match}", values).rowcount
            for query, values in self._selects(table, [*columns, *keys], rows)
        )

    def _selects(
        self, table: sa.Table, columns: Sequence[str], rows: Rows
    ) -> Iterable[tuple[str, Any]]:
        if self.postgresql:
            return [arrays.select(table, columns, rows, self.connection.dialect)]
        return value_lists.selects(rows)
