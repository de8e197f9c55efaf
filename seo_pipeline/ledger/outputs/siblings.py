"""Published pages of one type under one parent, in the order of their keys."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import orjson
import sqlalchemy as sa

from seo_pipeline.domain.content import Link
from seo_pipeline.domain.pages import MAX_KEY_LENGTH
from seo_pipeline.ledger.db.schema import publications
from seo_pipeline.ledger.db.transaction import Transaction

Family = tuple[int, str]
"""A parent's id and a page type."""

AFTER_EVERY_KEY = "\U0010ffff" * (MAX_KEY_LENGTH + 1)

_JUST_BEFORE = """FROM seo_publications
    WHERE parent_id = asked.parent_id AND target_id = :target AND type = asked.type
    AND "key" < asked."key" ORDER BY "key" DESC LIMIT :count"""
_COLUMNS = 'parent_id, type, "key", path, title'
_ON_POSTGRESQL = sa.text(f"""SELECT DISTINCT found.* FROM (
        SELECT (one ->> 0)::bigint AS parent_id, one ->> 1 AS type, one ->> 2 AS "key"
        FROM json_array_elements(CAST(:asked AS json)) one
    ) asked, LATERAL (SELECT {_COLUMNS} {_JUST_BEFORE}) found""")
_ON_SQLITE = sa.text(f"""SELECT {_COLUMNS} FROM seo_publications WHERE rowid IN (
    SELECT found.rowid FROM (
        SELECT json_extract(value, '$[0]') AS parent_id, json_extract(value, '$[1]') AS type,
            json_extract(value, '$[2]') AS "key" FROM json_each(:asked) LIMIT -1 OFFSET 0
    ) asked CROSS JOIN seo_publications found
    WHERE found.rowid IN (SELECT rowid {_JUST_BEFORE}))""")


class Sibling(NamedTuple):
    page_id: int
    link: Link
    neighbours: str


def just_before(
    tx: Transaction, places: Sequence[tuple[int, str, str]], count: int
) -> dict[Family, dict[str, Link]]:
    """By key, the `count` pages that come before each (parent id, type, key)."""
    query = (_ON_POSTGRESQL if tx.postgresql else _ON_SQLITE).bindparams(
        asked=orjson.dumps(places).decode(), target=tx.site.target_id, count=count
    )
    found: dict[Family, dict[str, Link]] = defaultdict(dict)
    for parent_id, page_type, key, path, title in tx.rows(query):
        found[parent_id, page_type][key] = Link(path, title)
    return found


def in_order(tx: Transaction, parent_ids: Sequence[int]) -> Iterator[tuple[Family, Sibling]]:
    """All the children of these parents, a family at a time."""
    column = publications.c
    query = (
        sa.select(column.parent_id, column.type, column.page_id)
        .add_columns(column.path, column.title, column.neighbours)
        .where(tx.among(column.parent_id, parent_ids), column.target_id == tx.site.target_id)
        .order_by(column.parent_id, column.target_id, column.type, column.key)
    )
    for parent_id, page_type, page_id, path, title, neighbours in tx.stream(query):
        yield (parent_id, page_type), Sibling(page_id, Link(path, title), neighbours)
