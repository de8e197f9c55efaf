"""The types and shorthands with which the tables are written."""

from typing import Any

import sqlalchemy as sa

metadata = sa.MetaData()

Text, Bytes, Bool, Int, BigInt = sa.Text, sa.LargeBinary, sa.Boolean, sa.Integer, sa.BigInteger
Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
Time: sa.Double[float] = sa.Double()
SortedText = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
"""This text sorts by code point, as it does in Python."""


def table(name: str, *parts: Any, **options: Any) -> sa.Table:
    return sa.Table(f"seo_{name}", metadata, *parts, **options)


def serial_id() -> sa.Column[int]:
    return sa.Column("id", Id, primary_key=True)


def primary_key(**kinds: Any) -> list[sa.Column[Any]]:
    return [sa.Column(*column, primary_key=True, autoincrement=False) for column in kinds.items()]


def required(**kinds: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in kinds.items()]


def optional(**kinds: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name, kind in kinds.items()]


def with_default(name: str, kind: Any, default: str) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, server_default=sa.text(default))


def index(name: str, *columns: Any, where: str | None = None, unique: bool = False) -> sa.Index:
    only = None if where is None else sa.text(where)
    return sa.Index(
        f"seo_{name}", *columns, unique=unique, sqlite_where=only, postgresql_where=only
    )
