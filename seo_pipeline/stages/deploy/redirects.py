"""Points every old URL straight at its target, by the host's rules and by stubs."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import NamedTuple

from seo_pipeline.content.hosts import host_of
from seo_pipeline.content.hosts.base import ADOPTED, RULE_FILES, Served
from seo_pipeline.content.static_files import own_rules
from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.files import DECLARED, NO_FILE, PAGE, REDIRECT, RULES, SITE, File
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import (
    adoptions,
    dirty,
    live_settings,
    objects,
    publications,
    redirects,
)
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.outputs.objects import FileState, StoredFile
from seo_pipeline.ledger.outputs.redirects import Redirect
from seo_pipeline.stages.publish.shared_files import STATIC_CHANGED
from seo_pipeline.stages.publish.site_writer import FILES_PER_WRITE, SiteWriter
from seo_pipeline.stages.publish.writes import sharing_files


class _OldUrls(NamedTuple):
    targets: dict[str, str]
    written: dict[str, StoredFile]
    """This is what we have at those paths now."""
    moved: dict[str, int]
    """These stay the URLs of the pages that moved from them, even if a line leads elsewhere."""
    occupied: set[str]
    """These need a stub even beside a rule: to replace a file, or as their only record there."""
    deferred: bool


def write_redirects(writer: SiteWriter) -> bool:
    """Return whether some must wait for a post to be removed, and so for another call."""
    with writer.read() as tx:
        marks = dirty.marked(tx, Dirty.REDIRECTS)
        if not ("" in marks if writer.is_confined else marks):  # a plan's have names
            return False
        if writer.is_confined:
            rows = live_settings.declared_redirects(tx)
        else:
            rows = list(redirects.every(tx).values())
        old = _load(tx, writer, rows)
        shared = sharing_files(tx, writer.renderer, old.targets)
        surplus = {file.path for file in objects.site_files_of(tx, DECLARED)}
    ruled, is_whole = _write_rules(writer, old.targets)
    if not is_whole and writer.config.host:  # stubs for all would be a poor stand-in
        ruled = set(old.targets)
    stubs = _stubs(writer, old, ruled, shared)
    render = lru_cache(maxsize=1024)(writer.renderer.redirect)
    for batch in chunks(stubs, FILES_PER_WRITE):
        files = [File.of(path, render(old.targets[path]), *_owner(old, path)) for path in batch]
        is_whole &= not writer.store(files)
    stubless = (old.written[path] for path in old.moved.keys() - set(stubs))
    leftover = [file for file in stubless if file.digest != NO_FILE]
    for files_batch in chunks(leftover, writer.destination.batch_size):
        writer.remove(files_batch, digest=NO_FILE)
    with writer.write() as tx:
        dirty.mark(tx, Dirty.OBSOLETE, surplus.difference(stubs))
        if not writer.is_confined:
            live_settings.save_redirects(tx, rows)
            if is_whole and not old.deferred:
                dirty.clear(tx, Dirty.REDIRECTS, marks)
    return old.deferred


def _owner(old: _OldUrls, path: str) -> tuple[int, str]:
    return (old.moved[path], REDIRECT) if path in old.moved else (SITE, DECLARED)


def _load(tx: Transaction, writer: SiteWriter, rows: Collection[Redirect]) -> _OldUrls:
    written = {file.path: file for file in objects.redirects(tx)}
    current = publications.labels(tx, {file.page_id for file in written.values()})
    targets = {path: current[written[path].page_id].path for path in sorted(written)}
    moved = {path: file.page_id for path, file in written.items()}
    live = publications.labels(tx, {row.to_page_id for row in rows if row.to_page_id})
    declared = {r.path: live[r.to_page_id].path if r.to_page_id in live else r.to for r in rows}
    deferred = False
    written |= objects.at(tx, declared)
    for path in sorted(declared):
        file, to = written.get(path), declared[path]
        if to is None or to in (path, targets.get(path)):
            continue
        if file and file.kind not in (REDIRECT, DECLARED):
            if file.state == FileState.PRESENT:  # its page has yet to move or go
                continue
            if writer.capabilities.by_identity and file.kind == PAGE:
                deferred = True
                continue
        targets[path] = to
    occupied = {*written, *(adoptions.at(tx, declared) if adoptions.any_open(tx) else ())}
    occupied.update(row.path for row in rows if row.page_id is not None)
    return _OldUrls(targets, written, moved, occupied, deferred)


def _write_rules(writer: SiteWriter, targets: Mapping[str, str]) -> tuple[set[str], bool]:
    """Return the paths that the host is sure to redirect, and whether its files were written."""
    if writer.capabilities.by_identity:
        return set(), True
    host, own = host_of(writer.config), {}
    static = own_rules(writer.config, writer.worker.site.directory, writer.snapshot.static)
    for name, text in static.items():
        if text is None:
            writer.report_unmade(RULES, f"/{name}", STATIC_CHANGED)
            return set(), False
        own[name] = text
    with writer.read() as tx:
        pages = objects.not_folders(tx) if writer.config.host else []
        for name in RULE_FILES:  # even those of a former host, which are not ours to delete
            if name not in writer.snapshot.static and (adopted := adoptions.original(tx, name)):
                own[name] = ADOPTED + adopted.decode(errors="replace")
    rules = host.rules(targets, own)
    is_written = writer.store_set(RULES, host.merged(Served(rules, pages), own))
    return set(rules) if host.serves_rules else set(), is_written


def _stubs(writer: SiteWriter, old: _OldUrls, ruled: set[str], shared: set[str]) -> list[str]:
    """Choose the old URLs that get a stub. Two that are one file get it once."""
    if not writer.renderer.has_stubs:
        return []
    host, by_place = host_of(writer.config), dict[str, str]()
    for path, to in old.targets.items():
        if (
            path in shared
            or host.redirects_itself(path, to)
            or (path in ruled and path not in old.occupied)
        ):
            continue
        # Servers lead from `/a` to the folder `/a/` by themselves.
        is_spare = f"{path}/" in old.targets or f"{path}/" == to
        if path in old.occupied or not is_spare or writer.capabilities.by_identity:
            by_place.setdefault(writer.renderer.place_of(path), path)
    return list(by_place.values())
