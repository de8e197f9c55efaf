"""One short transaction, and the batched statements that SQLite and PostgreSQL spell apart."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import Any
from zoneinfo import ZoneInfo

import orjson
import sqlalchemy as sa

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.ledger.control import alerts
from seo_pipeline.ledger.db import arrays, schema

_EVENT_COLUMNS = [column.name for column in schema.events.c if column.name != "id"]
_KIND = _EVENT_COLUMNS.index("kind")


@dataclass
class SiteState:
    id: int
    name: str
    plan_id: int | None
    snapshot: str | None
    target_id: int
    half_planned: bool
    epoch: int


class Transaction:
    """Events and counts gather here and commit with the changes they describe."""

    site: SiteState

    def __init__(self, connection: sa.Connection, now: float, snapshots: dict[str, Snapshot]):
        self.connection = connection
        self.now = now
        self.postgresql = connection.dialect.name == "postgresql"
        self.actor: str | None = None
        self.run_id: str | None = None
        self.urgent = False
        """A person's own rollback or unpublish, which no pause, ramp or cap holds back."""
        self.tallies: Counter[tuple[int, str, str]] = Counter()
        self.arrivals: Counter[tuple[str, int]] = Counter()
        self._counters: dict[str, float] = {}
        self._events: list[tuple[Any, ...]] = []
        self._snapshots = snapshots

    @property
    def snapshot(self) -> Snapshot:
        """That of the site's current plan."""
        digest = self.site.snapshot
        assert digest, f"{self.site.name} has not been planned"
        if digest not in self._snapshots:
            table = schema.snapshots
            data = orjson.loads(
                self.scalar(sa.select(table.c.data).where(table.c.digest == digest))
            )
            config = SiteConfig.model_validate(data["config"])
            self._snapshots[digest] = Snapshot(digest, config, data["files"], data["static"])
        return self._snapshots[digest]

    @property
    def config(self) -> SiteConfig:
        return self.snapshot.config

    def local_time(self) -> datetime:
        return datetime.fromtimestamp(self.now, ZoneInfo(self.config.timezone))

    def rows(self, statement: sa.Executable) -> Sequence[Any]:
        return self.connection.execute(statement).all()

    def stream(self, statement: sa.Executable) -> Iterator[Any]:
        """Rows a few thousand at a time, for results as large as a site."""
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

    def execute(self, statement: sa.Executable) -> int:
        """Run a write and return how many rows it touched."""
        return self.connection.execute(statement).rowcount

    def among(self, column: Any, values: Iterable[Any]) -> sa.ColumnElement[bool]:
        """`IN` with one parameter, so any number of values costs one cached statement."""
        values = list(values)
        if self.postgresql:
            return sa.and_(
                column == sa.any_(sa.cast(arrays.parameter(values), sa.ARRAY(column.type)))
            )
        each = sa.func.json_each(orjson.dumps(values).decode()).table_valued("value")
        return sa.and_(column.in_(sa.select(each.c.value)))

    def new_ids(self, table: sa.Table, count: int) -> Sequence[int]:
        """Ids for rows that this transaction inserts before it asks again."""
        if not count:
            return []
        if self.postgresql:
            draw = sa.select(sa.func.nextval(f"{table.name}_id_seq"))
            return sorted(self.scalars(draw.select_from(sa.func.generate_series(1, count))))
        start = (self.scalar(sa.select(sa.func.max(table.c.id))) or 0) + 1
        return range(start, start + count)

    def insert(
        self,
        table: sa.Table,
        columns: Sequence[str],
        rows: Collection[tuple[Any, ...]],
        on_conflict: str = "",
    ) -> None:
        """Insert many rows at the driver's speed."""
        if not rows:
            return
        names = ", ".join(f'"{name}"' for name in columns)
        start = f"INSERT INTO {table.name} ({names})"
        if self.postgresql:
            query, values = arrays.select(table, columns, rows, self.connection.dialect)
            self.connection.exec_driver_sql(f"{start} {query} {on_conflict}", values)
        else:
            slots = ", ".join("?" * len(columns))
            self.connection.exec_driver_sql(f"{start} VALUES ({slots}) {on_conflict}", list(rows))

    def upsert(
        self, table: sa.Table, columns: Sequence[str], rows: Collection[tuple[Any, ...]]
    ) -> None:
        """Insert rows, or give the rows that have their primary keys these values."""
        keys = [column.name for column in table.primary_key]
        changes = ", ".join(f'"{name}" = excluded."{name}"' for name in columns if name not in keys)
        action = f"DO UPDATE SET {changes}" if changes else "DO NOTHING"
        quoted_keys = ", ".join(f'"{key}"' for key in keys)
        self.insert(table, columns, rows, f"ON CONFLICT ({quoted_keys}) {action}")

    def update(
        self,
        table: sa.Table,
        columns: Sequence[str],
        keys: Sequence[str],
        rows: Collection[tuple[Any, ...]],
    ) -> int:
        """Set `columns` row by row; each row holds their values and then those of `keys`."""
        if not rows:
            return 0
        if not self.postgresql:
            changes = ", ".join(f'"{name}" = ?' for name in columns)
            match = " AND ".join(f'"{name}" IS ?' for name in keys)
            sql = f"UPDATE {table.name} SET {changes} WHERE {match}"
            return self.connection.exec_driver_sql(sql, list(rows)).rowcount
        names = [*columns, *keys]
        query, values = arrays.select(table, names, rows, self.connection.dialect)
        aliases = ", ".join(f"c{index}" for index in range(len(names)))
        changes = ", ".join(f'"{name}" = v.c{index}' for index, name in enumerate(columns))
        match = " AND ".join(
            f't."{name}" {"=" if table.c[name].primary_key else "IS NOT DISTINCT FROM"} v.c{index}'
            for index, name in enumerate(keys, len(columns))
        )
        sql = f"UPDATE {table.name} t SET {changes} FROM ({query}) v({aliases}) WHERE {match}"
        return self.connection.exec_driver_sql(sql, values).rowcount

    def event(
        self,
        kind: str,
        page_id: int | None = None,
        job_id: int | None = None,
        stage: str | None = None,
        revision_id: int | None = None,
        request_id: int | None = None,
        detail: Mapping[str, Any] | None = None,
    ) -> None:
        """Append to the history of a page, or with no page to that of the site."""
        subject = (page_id, job_id, stage, revision_id, request_id)
        document = orjson.dumps(detail) if detail else None
        self._events.append(
            (self.site.id, self.now, kind, *subject, self.actor, self.run_id, document)
        )

    def count(self, name: str, amount: float = 1) -> None:
        if amount:
            self._counters[name] = self._counters.get(name, 0) + amount

    def counter(self, name: str) -> float:
        table = schema.counters
        query = sa.select(table.c.n).where(table.c.site_id == self.site.id, table.c.name == name)
        return float(self.scalar(query) or 0) + self._counters.get(name, 0)

    def flush(self) -> None:
        self.insert(schema.events, _EVENT_COLUMNS, self._events)
        alarming = (event for event in self._events if event[_KIND] in alerts.EVENTS)
        alerts.note(self, [dict(zip(_EVENT_COLUMNS, event, strict=True)) for event in alarming])
        self._add(schema.tallies, [(*key, n) for key, n in self.tallies.items() if n])
        self._add(schema.counters, list(self._counters.items()))
        self._flush_arrivals()
        self._events.clear()
        self.tallies.clear()
        self._counters.clear()

    def _flush_arrivals(self) -> None:
        table = schema.arrivals
        self._add(table, [(*key, n) for key, n in self.arrivals.items() if n])
        if any(n < 0 for n in self.arrivals.values()):
            self.execute(table.delete().where(table.c.site_id == self.site.id, table.c.n <= 0))
        self.arrivals.clear()

    def _add(self, table: sa.Table, amounts: Sequence[tuple[Any, ...]]) -> None:
        keys = ", ".join(column.name for column in table.primary_key)
        self.insert(
            table,
            table.c.keys(),
            [(self.site.id, *amount) for amount in amounts],
            f"ON CONFLICT ({keys}) DO UPDATE SET n = {table.name}.n + excluded.n",
        )
