"""The ties between files: hubs' lists, links, redirects and sitemaps.

Files are read at different moments. So before a tie is reported, the ledger must show that
neither end has changed since, or is due to.
"""

from collections.abc import Collection, Sequence
from itertools import groupby, islice

from seo_pipeline.destinations.protocol import Location
from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.files import INDEX, SHARD
from seo_pipeline.ledger.outputs import audits, objects, publications
from seo_pipeline.ledger.outputs.objects import Object
from seo_pipeline.stages.audit import markup
from seo_pipeline.stages.audit.notes import Kind, Seen
from seo_pipeline.stages.audit.survey import AuditContext
from seo_pipeline.stages.sitemap import HOME_SHARD


def _spoiled(files: Sequence[Seen]) -> list[str]:
    return [one.written.path for one in files if one.condition]


def _as_seen(survey: AuditContext, paths: Collection[str]) -> list[Seen] | None:
    """None unless all of these were read, and are still current."""
    files = [seen for path in paths if (seen := survey.notes.file(path))]
    whole = len(files) == len(paths)
    return files if whole and survey.all_current([one.written for one in files]) else None


def find_orphans(survey: AuditContext) -> None:
    for hub_id, children in groupby(survey.notes.unlisted(), lambda one: one.parent_id or 0):
        with survey.ledger() as tx:
            paths = [one.path for one in audits.files_of_hub(tx, hub_id)]
        if not (hub := _as_seen(survey, paths)):
            continue
        message, mended_by = f"its hub, {min(paths, key=len)}, does not link to it", _spoiled(hub)
        while batch := [one.written for one in islice(children, survey.batch_size)]:
            with survey.ledger() as tx:
                labels = publications.labels(tx, [one.page_id for one in batch])
                settled = audits.settled(tx, batch)
            for one in settled:
                still_below = one.page_id in labels and labels[one.page_id].parent_id == hub_id
                # A layout that lists no children is free to link to them from elsewhere.
                if still_below and (mended_by or not survey.notes.is_linked(one.path)):
                    survey.notes.find(Kind.ORPHAN, one.path, message, mended_by)


def find_broken_links(survey: AuditContext) -> None:
    """A target need not be ours: any file at the destination will do."""
    for links in survey.notes.doubtful_links():
        for batch in chunks(links, survey.batch_size):
            for source, target in _dead(survey, batch):
                if files := _as_seen(survey, [source]):
                    lost = [target] if survey.notes.file(target) else []
                    message = f"it links to {target}, which is not there"
                    survey.notes.find(Kind.BROKEN_LINK, source, message, lost or _spoiled(files))


def _dead(survey: AuditContext, links: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    for ending in ("", "/"):  # servers lead from `/a` to `/a/`
        held = survey.inspect([Location(target + ending) for _, target in links])
        links = [link for link, there in zip(links, held, strict=True) if not there]
    with survey.ledger() as tx:
        busy = audits.being_written(tx)
        ours = objects.at(tx, [target for _, target in links])
        settled = {one.path for one in audits.settled(tx, list(ours.values()))}
    return [
        (source, target)
        for source, target in links
        if target not in busy
        and (target not in ours or (target in settled and survey.notes.file(target)))
    ]


def find_redirect_chains(survey: AuditContext) -> None:
    for first, second, third, *sources in survey.notes.chains():
        if files := _as_seen(survey, set(sources)):
            message = f"it redirects to {second}, which redirects to {third}"
            survey.notes.find(Kind.REDIRECT_CHAIN, first, message, _spoiled(files))


def compare_sitemaps(survey: AuditContext) -> None:
    with survey.ledger() as tx:
        shards = sorted(objects.site_files_of(tx, SHARD), key=lambda one: one.kind)
        index = objects.site_files_of(tx, INDEX)
    if not (survey.config.sitemap and index):
        return
    _compare(survey, index, {one.path for one in shards}, shards)
    for kind, files in groupby(shards, lambda one: one.kind):
        name = kind.removeprefix(SHARD)
        with survey.ledger() as tx:
            wanted = {path for path, _ in publications.sitemap_entries(tx, name)}
        _compare(survey, list(files), {"/"} if name == HOME_SHARD else wanted)


def _compare(
    survey: AuditContext,
    files: Sequence[Object],
    wanted: set[str],
    made_from: Sequence[Object] = (),
) -> None:
    listed: set[str] = set()
    for one in files:
        (body,) = survey.read([Location(one.path, one.receipt)])
        urls = None if body is None else markup.sitemap_urls(body)
        if urls is None:  # it has been reported as missing or altered
            return
        listed |= urls
    expected = {survey.address.absolute(path): path for path in wanted}
    paths = [one.path for one in files]
    if listed == expected.keys() or not _as_seen(survey, paths):
        return
    if not survey.all_current(made_from):
        return
    mended_by = paths  # a sitemap is made from the ledger alone
    for url in expected.keys() - listed:
        survey.notes.find(Kind.SITEMAP, expected[url], f"{paths[0]} leaves it out", mended_by)
    for url in listed - expected.keys():
        message = f"it lists {url}, which does not belong there"
        survey.notes.find(Kind.SITEMAP, paths[0], message, mended_by)
