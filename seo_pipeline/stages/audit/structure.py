"""Checks the links between files: hubs' lists, links, alternates, redirects and sitemaps.

Files are read at different moments. So before a fault is reported, the ledger must show that
neither end has changed since, or is due to.
"""

from collections.abc import Collection, Sequence
from itertools import groupby, islice

from seo_pipeline.content.urls import respelled
from seo_pipeline.destinations.protocol import Location
from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.files import INDEX, SHARD
from seo_pipeline.domain.pages import TOP_LEVEL
from seo_pipeline.ledger.outputs import audits, dirty, objects, publications
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.outputs.objects import StoredFile
from seo_pipeline.stages.audit import markup
from seo_pipeline.stages.audit.context import AuditContext
from seo_pipeline.stages.audit.store import Kind, Seen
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
        while batch := [file.written for file in islice(children, context.batch_size)]:
            with context.ledger() as tx:
                labels = publications.labels(tx, [file.page_id for file in batch])
                settled = audits.settled(tx, batch)
            for file in settled:
                still_below = file.page_id in labels and labels[file.page_id].parent_id == hub_id
                own = _in_locale_of(context, file.path, hub) if hub_id == TOP_LEVEL else hub
                fixed_by = _damaged(own)
                # A layout that lists no children is free to link to them from elsewhere.
                if own and still_below and (fixed_by or not context.store.is_linked(file.path)):
                    first = min((seen.written.path for seen in own), key=len)
                    message = f"its hub, {first}, does not link to it"
                    context.store.report(Kind.ORPHAN, file.path, message, fixed_by)


def _in_locale_of(context: AuditContext, path: str, homes: Sequence[Seen]) -> list[Seen]:
    """Select the home page, and its list pages, that should link to a path."""

    def prefix(of: str) -> str:
        return max(own.prefix for own in context.config.all_locales.values() if own.holds(of))

    return [home for home in homes if prefix(home.written.path) == prefix(path)]


def find_broken_links(context: AuditContext) -> None:
    """Report links to nothing. A target need not be ours: any file at the destination will do."""
    for links in context.store.doubtful_links():
        for batch in chunks(links, context.batch_size):
            for source, target in _dead_links(context, batch):
                if files := _seen_if_current(context, [source]):
                    lost = [target] if context.store.file(target) else []
                    message = f"it links to {target}, which is not there"
                    context.store.report(Kind.BROKEN_LINK, source, message, lost or _damaged(files))


def find_wrong_alternates(context: AuditContext) -> None:
    """Search engines ignore a version that is not named both ways. Others' files are not read."""
    for pairs in context.store.one_way_alternates():
        for batch in chunks(pairs, context.batch_size):
            dead = set(_dead_links(context, batch))
            for source, target in batch:
                is_dead = (source, target) in dead
                ends = [source, target] if context.store.file(target) or not is_dead else [source]
                if files := _seen_if_current(context, ends):
                    fault = "is not there" if is_dead else "does not name it back"
                    message = f"its hreflang names {target}, which {fault}"
                    context.store.report(Kind.HREFLANG, source, message, _damaged(files))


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
            if name == HOME_SHARD:  # it has no mark of its own, and follows the homes in a deploy
                if dirty.marked(tx, Dirty.HOME) or dirty.marked(tx, Dirty.SITE_FILES):
                    continue
                paths = set(objects.written_homes(tx))
        _compare(context, list(files), paths)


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
