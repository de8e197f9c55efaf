"""Says whose each path is before a plan gives out new ones."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from seo_pipeline.content import urls
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.known import Known
from seo_pipeline.stages.plan.resolver import NOBODY

Owners = Iterator[tuple[str, int | DesiredPage]]


def owners_of_paths(
    known: Known, pages: Sequence[DesiredPage], never_public: Collection[int], lines: Iterable[str]
) -> Owners:
    """Also give pages what `adopt` found for them. A later owner of a path outranks an earlier.

    `lines` are the paths that the table and the rows now declare as lines.
    """
    adopted = _adopted(known, pages) if known.adoptions else []

    def owners() -> Owners:
        declared = {path.removesuffix("/") for path in lines} if known.redirects else ()
        for old in known.redirects.values():
            # Deleting a line frees its URL, but what a page once had stays that page's.
            if not old.is_line or old.path.removesuffix("/") in declared:
                yield old.path, old.page_id or old.to_page_id or NOBODY
        for page in known.whole.by_id.values():
            if page.path and not page.removed and page.id not in never_public:
                yield page.path, page.id
        yield from known.whole.written
        yield from known.former_urls
        yield from adopted

    return owners()


def _adopted(known: Known, pages: Sequence[DesiredPage]) -> list[tuple[str, int | DesiredPage]]:
    by_name = {page.name: page for page in pages}
    owners: dict[str, int | DesiredPage] = {}
    for found in known.adoptions:
        page = by_name.get(found.page or "")
        if page and found.wanted_path:
            page.adopted = found
        if page or found.to or found.wanted_path:
            owners[found.path] = page or NOBODY
    taken = {urls.page_identity(path): owner for path, owner in owners.items()}
    for page in pages:
        # A plan from before `adopt` may have dealt the URLs out otherwise.
        if page.known and page.known.path and page.id not in known.published:
            is_elsewhere = page.adopted and page.adopted.path != page.known.path
            if is_elsewhere or taken.get(urls.page_identity(page.known.path), page) is not page:
                page.known.path, page.known.wanted_path, page.known.input_hash = None, None, ""
    return list(owners.items())
