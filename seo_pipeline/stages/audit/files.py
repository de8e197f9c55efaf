"""Compares each file or post with the ledger's record, and finds those that it does not list."""

from collections.abc import Sequence
from itertools import compress

from seo_pipeline.content.stamp import is_stamped
from seo_pipeline.content.urls import extension
from seo_pipeline.destinations.protocol import Location
from seo_pipeline.domain.batches import batched
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.files import (
    DECLARED,
    NO_FILE,
    PAGE,
    PLACED_KINDS,
    REDIRECT,
    RELEASE,
    RULES,
    SITE,
)
from seo_pipeline.domain.pages import TOP_LEVEL, Publication
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.outputs import audits, publications
from seo_pipeline.ledger.outputs.objects import FileState, StoredFile
from seo_pipeline.stages.audit import markup
from seo_pipeline.stages.audit.context import AuditContext
from seo_pipeline.stages.audit.store import Kind, Seen
from seo_pipeline.stages.publish.writes import locations_of

_MESSAGES = {
    Kind.MISSING: "it was published, and is no longer there",
    Kind.ALTERED: "it is not what was published",
}
# Nothing else bears our stamp, and others' files may be of any size.
_STAMPED_ENDINGS = ("/", ".xml", ".txt", ".css", ".md", ".json", "/_redirects")
_STUBS = (REDIRECT, DECLARED)


def compare(context: AuditContext) -> int:
    """Compare all that the ledger lists, and return how many files or posts that was."""
    compared, after = 0, ""
    while True:
        with context.ledger() as tx:
            batch = audits.present_after(tx, after, context.batch_size)
        if not batch:
            return compared
        after = batch[-1].path
        batch = [file for file in batch if file.digest != NO_FILE]
        if context.capabilities.by_identity:
            compared += _compare_posts(context, [file for file in batch if file.kind == PAGE])
            continue
        compared += _compare_files(context, [file for file in batch if file.kind in PLACED_KINDS])
        for file in batch:  # singly, since a sitemap can be 50 MB
            if file.kind not in PLACED_KINDS and file.kind != RELEASE:  # that is new each deploy
                compared += _compare_files(context, [file])


def _judge(context: AuditContext, written: StoredFile, found: str | None) -> Kind | None:
    if found == written.digest:
        return None
    kind = Kind.MISSING if found is None else Kind.ALTERED
    context.store.report(kind, written.path, _MESSAGES[kind], [written.path])
    return kind


def _compare_posts(context: AuditContext, batch: Sequence[StoredFile]) -> int:
    with context.ledger() as tx:
        planned = pages.by_id(tx, [post.page_id for post in batch])
    locations = locations_of(context.snapshot, batch, planned)
    found = dict(zip(batch, context.inspect(locations), strict=True))
    with context.ledger() as tx:
        settled = audits.settled(tx, batch)
    for post in settled:
        stored = found[post]
        context.store.add_file(Seen(post, _judge(context, post, stored.digest if stored else None)))
    return len(settled)


def _compare_files(context: AuditContext, batch: Sequence[StoredFile]) -> int:
    locations = locations_of(context.snapshot, batch, {})
    bodies = dict(zip(batch, context.read(locations), strict=True))
    page_ids = {file.page_id for file in batch}
    with context.ledger() as tx:
        published = publications.of(tx, page_ids)
        hubs = audits.hubs_among(tx, page_ids - {SITE}) | {TOP_LEVEL}
        settled, current = audits.settled(tx, batch), context.current(tx, batch)
    for file in settled:
        body, publication = bodies[file], published.get(file.page_id)
        seen = Seen(file, _judge(context, file, None if body is None else digest(body)))
        if body is not None and file.kind in PLACED_KINDS and context.capabilities.site_files:
            page = markup.parse_page(body, file.path, context.address)
            parent_id = publication.parent_id if publication and file.kind == PAGE else None
            seen = seen._replace(parent_id=parent_id, title=page.title)
            # Versions that link only to each other are still orphans.
            context.store.add_links(seen, page.links - page.alternates)
            context.store.add_alternates(file.path, page.alternates)
            if page.redirect:
                context.store.add_redirects(file.path, [(file.path, page.redirect)])
            if file.kind not in _STUBS and file.page_id in hubs:
                context.store.add_listed(file.page_id, page.links)
            if file.kind not in _STUBS and file.path in current:
                _judge_head(context, seen, page, publication)
        elif body is not None and file.kind == RULES:
            context.store.add_redirects(file.path, markup.redirect_rules(body, context.address))
        context.store.add_file(seen)
    return len(settled)


def _judge_head(
    context: AuditContext, seen: Seen, page: markup.Markup, publication: Publication | None
) -> None:
    path = seen.written.path
    # What a template wrote would only be written again.
    fixed_by = [path] if seen.condition else []
    is_own = set(page.canonicals) == {context.address.absolute(path)}
    is_given = publication and publication.canonical and not seen.condition
    if not (is_own or is_given) and (page.canonicals or fixed_by):
        message = f"its canonical is {' and '.join(page.canonicals) or 'missing'}"
        context.store.report(Kind.WRONG_CANONICAL, path, message, fixed_by)
    if page.noindex and not (context.config.noindex or (publication and publication.noindex)):
        message = "it says noindex, and its page type does not"
        context.store.report(Kind.STRAY_NOINDEX, path, message, fixed_by)


def find_strays(context: AuditContext) -> None:
    listing = (file for file in context.destination.listing() if _could_be_ours(context, file))
    for batch in batched(listing, context.batch_size):
        before = _unlisted(context, batch)
        suspects = [file for file in batch if file.path in before]
        if not suspects:
            continue
        if context.capabilities.by_identity:
            ours = [post is not None for post in context.inspect(suspects)]
        else:
            ours = [bool(body and is_stamped(body)) for body in context.read(suspects)]
        suspects = list(compress(suspects, ours))
        for path, removed in _unlisted(context, suspects).items():
            if removed != before[path]:
                continue
            if removed:
                context.store.report(
                    Kind.STRAY, path, "it was removed, and has come back", [removed.path]
                )
            else:
                message = "it bears our stamp, but this ledger did not write it"
                context.store.report(Kind.STRAY, path, message)


def _could_be_ours(context: AuditContext, location: Location) -> bool:
    if any("\ud800" <= character <= "\udfff" for character in location.path):  # it is not UTF-8
        return False
    if not context.capabilities.by_identity:
        return location.path.endswith(_STAMPED_ENDINGS) or bool(extension(location.path))
    return (location.identity or "").startswith(f"{context.config.name}:")


def _unlisted(context: AuditContext, batch: Sequence[Location]) -> dict[str, StoredFile | None]:
    """Return the paths at which nothing of ours should be, each with any record of removal."""
    served = {file.path: [file.path, *context.renderer.paths_at(file.path)] for file in batch}
    with context.ledger() as tx:
        busy = audits.being_written(tx)
        known = audits.ever_written(tx, {path for paths in served.values() for path in paths})
    unlisted = {}
    for place, paths in served.items():
        records = [known[path] for path in paths if path in known]
        if busy.isdisjoint(paths) and all(file.state == FileState.GONE for file in records):
            unlisted[place] = records[0] if records else None
    return unlisted
