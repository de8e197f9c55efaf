"""Each file or post against the ledger's record of it, and those that the ledger does not list."""

from collections.abc import Sequence
from itertools import islice

from seo_pipeline.content.stamp import is_stamped
from seo_pipeline.destinations.protocol import Location
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.files import HOME, LIST, PAGE, REDIRECT, RELEASE, RULES, SITE
from seo_pipeline.domain.pages import TOP_LEVEL, Publication
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.outputs import audits, publications
from seo_pipeline.ledger.outputs.objects import Object, State
from seo_pipeline.stages.audit import markup
from seo_pipeline.stages.audit.notes import Kind, Seen
from seo_pipeline.stages.audit.survey import AuditContext
from seo_pipeline.stages.publish.writes import locations_of

_MESSAGES = {
    Kind.MISSING: "it was published, and is no longer there",
    Kind.ALTERED: "it is not what was published",
}
# Nothing else bears our stamp, and others' files may be of any size.
_STAMPED_ENDINGS = ("/", ".html", ".xml", ".txt", ".css", "/_redirects")


def compare(survey: AuditContext) -> int:
    """Returns how many were compared."""
    compared, after = 0, ""
    while True:
        with survey.ledger() as tx:
            batch = audits.present_after(tx, after, survey.batch_size)
        if not batch:
            return compared
        after = batch[-1].path
        if survey.capabilities.by_identity:
            compared += _compare_posts(survey, [one for one in batch if one.kind == PAGE])
            continue
        compared += _compare_files(survey, [one for one in batch if one.page_id != SITE])
        for one in batch:  # singly, since a sitemap can be 50 MB
            if one.page_id == SITE and one.kind != RELEASE:  # each deploy writes that anew
                compared += _compare_files(survey, [one])


def _judge(survey: AuditContext, written: Object, found: str | None) -> Kind | None:
    if found == written.digest:
        return None
    kind = Kind.MISSING if found is None else Kind.ALTERED
    survey.notes.find(kind, written.path, _MESSAGES[kind], [written.path])
    return kind


def _compare_posts(survey: AuditContext, batch: Sequence[Object]) -> int:
    with survey.ledger() as tx:
        planned = pages.by_id(tx, [one.page_id for one in batch])
    places = locations_of(survey.config, batch, planned)
    found = dict(zip(batch, survey.inspect(places), strict=True))
    with survey.ledger() as tx:
        settled = audits.settled(tx, batch)
    for one in settled:
        held = found[one]
        survey.notes.saw(Seen(one, _judge(survey, one, held.digest if held else None)))
    return len(settled)


def _compare_files(survey: AuditContext, batch: Sequence[Object]) -> int:
    places = [Location(one.path, one.receipt) for one in batch]
    bodies = dict(zip(batch, survey.read(places), strict=True))
    page_ids = {one.page_id for one in batch}
    with survey.ledger() as tx:
        published = publications.of(tx, page_ids)
        hubs = audits.hubs_among(tx, page_ids - {SITE}) | {TOP_LEVEL}
        settled, current = audits.settled(tx, batch), survey.current(tx, batch)
    for one in settled:
        body, publication = bodies[one], published.get(one.page_id)
        seen = Seen(one, _judge(survey, one, None if body is None else digest(body)))
        if body is not None and one.kind in (PAGE, LIST, HOME, REDIRECT):
            page = markup.parse_page(body, one.path, survey.address)
            parent_id = publication.parent_id if publication and one.kind == PAGE else None
            seen = seen._replace(parent_id=parent_id, title=page.title)
            survey.notes.links(seen, page.links)
            if page.redirect:
                survey.notes.redirects(one.path, [(one.path, page.redirect)])
            if one.kind != REDIRECT and one.page_id in hubs:
                survey.notes.lists(one.page_id, page.links)
            if one.kind != REDIRECT and one.path in current:
                _judge_head(survey, seen, page, publication)
        elif body is not None and one.kind == RULES:
            survey.notes.redirects(one.path, markup.redirect_rules(body, survey.address))
        survey.notes.saw(seen)
    return len(settled)


def _judge_head(
    survey: AuditContext, seen: Seen, page: markup.Markup, publication: Publication | None
) -> None:
    path = seen.written.path
    # What a template wrote would only be written again.
    mended_by = [path] if seen.condition else []
    if set(page.canonicals) != {survey.address.absolute(path)} and (page.canonicals or mended_by):
        message = f"its canonical is {' and '.join(page.canonicals) or 'missing'}"
        survey.notes.find(Kind.WRONG_CANONICAL, path, message, mended_by)
    if page.noindex and not (publication and publication.noindex):
        message = "it says noindex, and its page type does not"
        survey.notes.find(Kind.STRAY_NOINDEX, path, message, mended_by)


def find_strays(survey: AuditContext) -> None:
    listing = (one for one in survey.destination.listing() if _could_be_ours(survey, one))
    while batch := list(islice(listing, survey.batch_size)):
        before = _unlisted(survey, batch)
        suspects = [one for one in batch if one.path in before]
        if not suspects:
            continue
        if not survey.capabilities.by_identity:
            bodies = zip(suspects, survey.read(suspects), strict=True)
            suspects = [one for one, body in bodies if body and is_stamped(body)]
        else:
            held = zip(suspects, survey.inspect(suspects), strict=True)
            suspects = [one for one, there in held if there]
        for path, removed in _unlisted(survey, suspects).items():
            if removed != before[path]:
                continue
            if removed:
                survey.notes.find(Kind.STRAY, path, "it was removed, and has come back", [path])
            else:
                message = "it bears our stamp, but this ledger did not write it"
                survey.notes.find(Kind.STRAY, path, message)


def _could_be_ours(survey: AuditContext, location: Location) -> bool:
    if any("\ud800" <= character <= "\udfff" for character in location.path):  # it is not UTF-8
        return False
    if not survey.capabilities.by_identity:
        return location.path.endswith(_STAMPED_ENDINGS)
    return (location.identity or "").startswith(f"{survey.config.name}:")


def _unlisted(survey: AuditContext, batch: Sequence[Location]) -> dict[str, Object | None]:
    """The paths at which nothing of ours should be, each with the record of its removal."""
    with survey.ledger() as tx:
        busy = audits.being_written(tx)
        known = audits.ever_written(tx, [one.path for one in batch])
    records = {one.path: known.get(one.path) for one in batch if one.path not in busy}
    return {path: one for path, one in records.items() if one is None or one.state == State.GONE}
