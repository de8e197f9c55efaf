"""The old URLs that a plan has gathered so far, and the pages that they may lead to."""

from collections.abc import Sequence

from seo_pipeline.config.project import Site
from seo_pipeline.content import urls
from seo_pipeline.domain.pages import Page
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.redirects.targets import Hop, Targets

Owner = DesiredPage | Page | int | None
"""The page that once had an old URL, `SITE` for no page's, or None if a setting declares it."""


class Graph:
    def __init__(self, site: Site, pages: Sequence[DesiredPage], files: set[str]) -> None:
        self.targets = Targets(site, pages, files)
        self.by_id: dict[int, DesiredPage | Hop] = {page.id: page for page in pages if page.id}
        """A known page that is no longer planned is a hop."""
        self.sources: dict[str, tuple[Hop, Owner]] = {}
        """This has every path that is to be a redirect."""
        self.rows: dict[Hop, DesiredPage] = {}
        """These rows have a `redirect_to`."""
        self.lines: set[Hop] = set()
        """The table's lines, and the paths that those rows declare, which act as lines."""

    def add(self, path: str, hop: Hop, owner: Owner = None, is_line: bool = False) -> None:
        self.sources[path], self.targets.old[path] = (hop, owner), hop
        if is_line:
            self.lines.add(hop)

    def add_unless_taken(
        self, path: str, to: str | Hop | DesiredPage | None, owner: Owner, is_line: bool = False
    ) -> None:
        page, (alias, _) = self.targets.page_at(path), self.sources.get(path, (None, None))
        if (
            (alias is None or alias.to is to)
            and path not in self.targets.files
            and page in (None, to)
        ):
            self.add(path, Hop(path, to), owner, is_line)

    def is_free(self, path: str) -> bool:
        return self.holder(path) is None and path not in self.targets.old

    def holder(self, path: str) -> str | None:
        if page := self.targets.page_at(path):
            return page.name
        is_file = path in self.targets.files or urls.html_place(path) in self.targets.files
        return "a file of the site" if is_file else None
