"""Reading a plan's static files for the destination."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content.static_files import path_of, read_planned
from seo_pipeline.domain.files import SITE, STATIC, File
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import dirty, publications
from seo_pipeline.ledger.outputs.dirty import Dirty

BYTES_PER_WRITE = 16_000_000


def revive_links(tx: Transaction, names: Sequence[str]) -> None:
    """Links to a removed page were dropped. They come back when a file takes its URL."""
    inherited = pages.ids_at(tx, [path_of(name) for name in names])
    dirty.mark(tx, Dirty.PAGE, publications.pointing_at(tx, inherited))


def name_at(snapshot: Snapshot, path: str) -> str | None:
    return next((name for name in snapshot.static if path_of(name) == path), None)


def read(snapshot: Snapshot, directory: Path, name: str) -> bytes | None:
    """None if it has changed since the plan."""
    return read_planned(snapshot.config, directory, name, snapshot.static[name])


def batches(
    snapshot: Snapshot, directory: Path, names: Sequence[str], report: Callable[[str], None]
) -> Iterator[list[File]]:
    """The files, read a few megabytes at a time. `report` is told of any that cannot be had."""
    batch: list[File] = []
    size = 0
    for name in names:
        body = read(snapshot, directory, name)
        if body is None:
            report(f"{path_of(name)}: the static file has changed or gone since the last plan")
            continue
        batch.append(File.of(path_of(name), body, SITE, STATIC))
        size += len(body)
        if size >= BYTES_PER_WRITE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
