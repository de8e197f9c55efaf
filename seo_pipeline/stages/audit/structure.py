"""Checks the links between files: hubs' lists, links, redirects and sitemaps.

Files are read at different moments. So before a fault is reported, the ledger must show that
neither end has changed since, or is due to.
"""

from collections.abc import Collection, Sequence
from itertools import groupby, islice

from seo_pipeline.content.urls import respelled
from seo_pipeline.destinations.protocol import Location
from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.files import INDEX, SHARD
from seo_pipeline.ledger.outputs import audits, objects, publications
from seo_pipeline.ledger.outputs.objects import StoredFile
from seo_pipeline.stages.audit import markup
from seo_pipeline.stages.audit.context import AuditContext
from seo_pipeline.stages.audit.store import Kind, Seen
from seo_pipeline.stages.publish.home_pages import written_homes
from seo_pipeline.stages.sitemap import HOME_SHARD


def _damaged(files: Sequence[Seen]) -> list[str]:
    return [file.written.path for file in files if file.condition]


def _seen_if_current(context: AuditContext, paths: Collection[str]) -> list[Seen] | None:
    """Return the files at these paths, or None unless all were read and are still current."""
    files = [seen for path in paths if (seen := context.store.file(path))]
    whole = len(files) == len(paths)
    return files if whole and context.all_current([file.written for file in files]) else None


def find_orphans(context: AuditContext) -> None:
    for hub_id, children in groupby(context.store.unlisted(), lambda file: file.parent_id or 0):
        with context.ledger() as tx:
            paths = [file.path for file in audits.files_of_hub(tx, hub_id)]
        if not (hub := _seen_if_current(context, paths)):
            continue
        message, fixed_by = f"its hub, {min(paths, key=len)}, does not link to it", _damaged(hub)
        while batch := [file.written for file in islice(children, context.batch_size)]:
            with context.ledger() as tx:
                labels = publications.labels(tx, [file.page_id for file in batch])
                settled = audits.settled(tx, batch)
            for file in settled:
                still_below = file.page_id in labels and labels[file.page_id].parent_id == hub_id
                # A layout that lists no children is free to link to them from elsewhere.
                if still_below and (fixed_by or not context.store.is_linked(file.path)):
                    context.store.report(Kind.ORPHAN, file.path, message, fixed_by)


def find_broken_links(context: AuditContext) -> None:
    """Report links to nothing. A target need not be ours: any file at the destination will do."""
    for links in context.store.doubtful_links():
        for batch in chunks(links, context.batch_size):
            for source, target in _dead_links(context, batch):
                if files := _seen_if_current(context, [source]):
                    lost = [target] if context.store.file(target) else []
                    message = f"it links to {target}, which is not there"
                    context.store.report(Kind.BROKEN_LINK, source, message, lost or _damaged(files))


def _dead_links(context: AuditContext, links: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    # Servers answer `/a` with the file `a`, or `a.html`, or by leading to `/a/`.
    for spell in (str, context.renderer.place_of, respelled):
        found = context.inspect([Location(spell(target)) for _, target in links])
        links = [link for link, there in zip(links, found, strict=True) if not there]
    with context.ledger() as tx:
        busy = audits.being_written(tx)
        ours = objects.at(tx, [target for _, target in links])
        settled = {file.path for file in audits.settled(tx, list(ours.values()))}

    def is_broken(path: str) -> bool:
        return bool(path not in ours or (path in settled and context.store.file(path)))

    return [
        (source, target) for source, target in links if target not in busy and is_broken(target)
    ]


def find_redirect_chains(context: AuditContext) -> None:
    for first, second, third, *sources in context.store.chains():
        if files := _seen_if_current(context, set(sources)):
            message = f"it redirects to {second}, which redirects to {third}"
            context.store.report(Kind.REDIRECT_CHAIN, first, message, _damaged(files))


def compare_sitemaps(context: AuditContext) -> None:
    with context.ledger() as tx:
        shards = sorted(objects.site_files_of(tx, SHARD), key=lambda file: file.kind)
        index = objects.site_files_of(tx, INDEX)
    if not (context.config.has_sitemap and index):
        return
    _compare(context, index, {file.path for file in shards}, shards)
    for kind, files in groupby(shards, lambda file: file.kind):
        name = kind.removeprefix(SHARD)
        with context.ledger() as tx:
            paths = {path for path, *_ in publications.sitemap_entries(tx, name)}
            homes = set(written_homes(tx))
        _compare(context, list(files), homes if name == HOME_SHARD else paths)


def _compare(
    context: AuditContext,
    files: Sequence[StoredFile],
    belong: set[str],
    shards: Sequence[StoredFile] = (),
) -> None:
    listed: set[str] = set()
    for file in files:
        (body,) = context.read([Location(file.path, file.receipt)])
        urls = None if body is None else markup.sitemap_urls(body)
        if urls is None:  # it has been reported as missing or altered
            return
        listed |= urls
    expected = {context.address.absolute(path): path for path in belong}
    paths = [file.path for file in files]
    if listed == expected.keys() or not _seen_if_current(context, paths):
        return
    if not context.all_current(shards):
        return
    # A sitemap is made from the ledger alone, so writing it again fixes it.
    for url in expected.keys() - listed:
        context.store.report(Kind.SITEMAP, expected[url], f"{paths[0]} leaves it out", paths)
    for url in listed - expected.keys():
        message = f"it lists {url}, which does not belong there"
        context.store.report(Kind.SITEMAP, paths[0], message, paths)
