"""Checks a sample of pages as the live site serves them."""

from seo_pipeline.domain.calls import CallFailed, request
from seo_pipeline.ledger.outputs import audits, publications
from seo_pipeline.stages.audit import markup
from seo_pipeline.stages.audit.context import AuditContext, Pace
from seo_pipeline.stages.audit.store import Kind, Seen

FETCHES_PER_SECOND = 5.0

_TIMEOUT = 15.0
_MOST_BYTES = 5_000_000


def sample(context: AuditContext, size: int) -> int:
    """Return how many pages were fetched. No repair is offered, since their files are intact."""
    with context.ledger() as tx:
        waiting = audits.not_yet_live(tx)
    pace, fetched = Pace(min(context.rate, FETCHES_PER_SECOND), context.clock), 0
    for seen in context.store.pages_at_random():
        if fetched == size:
            break
        if seen.written.path not in waiting:
            pace.take(1)
            fetched += 1
            if not _visit(context, seen):
                break
    return fetched


def _visit(context: AuditContext, seen: Seen) -> bool:
    """Check one live page, and return whether the site will take more requests."""
    try:
        problems = _problems(context, seen)
    except CallFailed as error:
        problems = [(Kind.LIVE, f"the live page could not be fetched: {error}")]
        if error.retry_after or str(error).startswith("HTTP 429"):
            message = f"the sample ended here, as the site asked for less traffic: {error}"
            context.store.report(Kind.LIVE, seen.written.path, message)
            return False
    with context.ledger() as tx:
        unchanged = problems and audits.settled(tx, [seen.written])
    for kind, message in problems if unchanged else ():
        context.store.report(kind, seen.written.path, message)
    return True


def _problems(context: AuditContext, seen: Seen) -> list[tuple[Kind, str]]:
    path, page_id = seen.written[:2]
    url = context.address.absolute(path)
    with request("GET", url, _TIMEOUT, {}) as response:
        body = next(response.iter_bytes(_MOST_BYTES), b"")
    if hops := len(response.history):
        if hops == 1:
            return [(Kind.LIVE, f"the live page redirects to {response.url}")]
        return [(Kind.REDIRECT_CHAIN, f"the live page takes {hops} redirects to {response.url}")]
    page = markup.parse_page(body, path, context.address)
    with context.ledger() as tx:
        publication = publications.of(tx, [page_id]).get(page_id)
    problems = []
    # The bytes are not compared, since hosts compress them and add to them.
    if seen.title is not None and page.title != seen.title:
        problems.append((Kind.LIVE, f"the live page's title is {page.title!r}, not {seen.title!r}"))
    others = [link for link in page.canonicals if context.address.path_of(link) != path]
    if others and not (publication and publication.canonical):
        problems.append((Kind.WRONG_CANONICAL, f"the live page's canonical is {others[0]}"))
    by_header = markup.forbids_indexing(response.headers.get("X-Robots-Tag", ""))
    is_meant = context.config.noindex or (publication and publication.noindex)
    if (page.noindex or by_header) and not is_meant:
        how = "X-Robots-Tag header" if by_header else "head"
        problems.append((Kind.STRAY_NOINDEX, f"the live page's {how} says noindex"))
    return problems
