"""What `adopt` has allowed to be replaced at a destination, and others' pages as they were."""

import zlib
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

import sqlalchemy as sa

from seo_pipeline.ledger.db.schema import adoptions, originals
from seo_pipeline.ledger.db.transaction import Transaction


class Adoption(NamedTuple):
    """With no `page` and no `to`, it is a file of the site's own, or a page that has no row."""

    path: str
    digest: str
    """This is empty for a post that is the page's own already, and so needs no permission."""
    receipt: str | None = None
    page: str | None = None
    """This is the `type/key` of the page that is here or, with no `wanted_path`, that once was."""
    wanted_path: str | None = None
    """The page has this path for as long as its pattern gives that one."""
    lastmod: float | None = None
    to: str | None = None
    """This is where a redirect leads that leads to no page."""
    keyed_by: str | None = None
    """The key in `page` is of these columns."""
    in_search: bool = False


_COLUMNS = [adoptions.c[name] for name in Adoption._fields]


def _select(tx: Transaction, *conditions: Any) -> Iterator[Adoption]:
    return (Adoption(*row) for row in tx.stream(sa.select(*_COLUMNS).where(*conditions)))


def every(tx: Transaction, target_id: int) -> list[Adoption]:
    return list(_select(tx, adoptions.c.target_id == target_id))


def any_open(tx: Transaction) -> bool:
    return tx.exists(adoptions, tx.at_target(adoptions))


def at(tx: Transaction, paths: Collection[str]) -> dict[str, Adoption]:
    found = _select(tx, tx.at_target(adoptions), tx.among(adoptions.c.path, paths))
    return {adoption.path: adoption for adoption in found}


def of_pages(tx: Transaction, names: Collection[str]) -> dict[str, Adoption]:
    own = tx.among(adoptions.c.page, names), adoptions.c.wanted_path.is_not(None)
    return {str(found.page): found for found in _select(tx, tx.at_target(adoptions), *own)}


def replace_all(tx: Transaction, found: Iterable[Adoption]) -> None:
    tx.execute(adoptions.delete().where(tx.at_target(adoptions)))
    rows = [(tx.site.target_id, *adoption) for adoption in found]
    tx.insert(adoptions, ["target_id", *Adoption._fields], rows)


def close(tx: Transaction, paths: Collection[str]) -> None:
    """These paths have been written over."""
    tx.delete(adoptions.c.path, paths, tx.at_target(adoptions))


def keep_originals(tx: Transaction, files: Iterable[tuple[str, bytes]]) -> None:
    rows = [(tx.site.target_id, name, zlib.compress(body)) for name, body in files]
    tx.upsert(originals, originals.c.keys(), rows)


def original(tx: Transaction, name: str) -> bytes | None:
    query = sa.select(originals.c.data).where(tx.at_target(originals), originals.c.name == name)
    data = tx.scalar(query)
    return None if data is None else zlib.decompress(data)


def all_originals(tx: Transaction) -> Iterator[tuple[str, bytes]]:
    query = sa.select(originals.c.name, originals.c.data).where(tx.at_target(originals))
    return ((name, zlib.decompress(data)) for name, data in tx.stream(query))
