"""A sample of pages as the live site serves them."""

from contextlib import suppress

from seo_pipeline.destinations.calls import CallFailed, request
from seo_pipeline.ledger.outputs import audits, publications
from seo_pipeline.stages.audit import markup
from seo_pipeline.stages.audit.notes import Kind, Seen
from seo_pipeline.stages.audit.survey import AuditContext, Pace

FETCHES_PER_SECOND = 5.0

_TIMEOUT = 15.0
_LONGEST = 5_000_000


class _AskedToStop(Exception):
    pass


def sample(survey: AuditContext, size: int) -> int:
    """Returns how many pages were fetched. No repair is offered: their files are sound."""
    with survey.ledger() as tx:
        waiting = audits.not_yet_live(tx)
    pace, fetched = Pace(min(survey.rate, FETCHES_PER_SECOND), survey.clock), 0
    with suppress(_AskedToStop):
        for seen in survey.notes.pages_at_random():
            if fetched == size:
                break
            if seen.written.path not in waiting:
                pace.take(1)
                fetched += 1
                _visit(survey, seen)
    return fetched


def _visit(survey: AuditContext, seen: Seen) -> None:
    try:
        problems = _problems(survey, seen)
    except CallFailed as error:
        problems = [(Kind.LIVE, f"the live page could not be fetched: {error}")]
        if error.retry_after or str(error).startswith("HTTP 429"):
            message = f"the sample ended here, as the site asked for less traffic: {error}"
            survey.notes.find(Kind.LIVE, seen.written.path, message)
            raise _AskedToStop from None
    with survey.ledger() as tx:
        unchanged = problems and audits.settled(tx, [seen.written])
    for kind, message in problems if unchanged else ():
        survey.notes.find(kind, seen.written.path, message)


def _problems(survey: AuditContext, seen: Seen) -> list[tuple[Kind, str]]:
    path, page_id = seen.written[:2]
    url = survey.address.absolute(path)
    with request("GET", url, _TIMEOUT, {}) as response:
        body = next(response.iter_bytes(_LONGEST), b"")
    if hops := len(response.history):
        if hops == 1:
            return [(Kind.LIVE, f"the live page redirects to {response.url}")]
        return [(Kind.REDIRECT_CHAIN, f"the live page takes {hops} redirects to {response.url}")]
    page = markup.parse_page(body, path, survey.address)
    with survey.ledger() as tx:
        publication = publications.of(tx, [page_id]).get(page_id)
    problems = []
    # Not the bytes, which hosts compress and add to.
    if seen.title is not None and page.title != seen.title:
        problems.append((Kind.LIVE, f"the live page's title is {page.title!r}, not {seen.title!r}"))
    if others := [one for one in page.canonicals if survey.address.path_of(one) != path]:
        problems.append((Kind.WRONG_CANONICAL, f"the live page's canonical is {others[0]}"))
    by_header = markup.forbids_indexing(response.headers.get("X-Robots-Tag", ""))
    if (page.noindex or by_header) and not (publication and publication.noindex):
        how = "X-Robots-Tag header" if by_header else "head"
        problems.append((Kind.STRAY_NOINDEX, f"the live page's {how} says noindex"))
    return problems
