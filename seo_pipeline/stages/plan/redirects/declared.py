"""Works out every redirect that a site declares, each as one hop, and which have changed."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from seo_pipeline.config.project import Site
from seo_pipeline.content import urls
from seo_pipeline.content.site_urls import SiteUrls
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.domain.errors import InputError, PageError
from seo_pipeline.domain.files import SITE
from seo_pipeline.domain.pages import split_type
from seo_pipeline.ledger.outputs.redirects import Redirect
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.facts import row_context
from seo_pipeline.stages.plan.known import Known
from seo_pipeline.stages.plan.redirects.graph import Graph, Owner
from seo_pipeline.stages.plan.redirects.row_paths import alias_path
from seo_pipeline.stages.plan.redirects.table import RedirectTable
from seo_pipeline.stages.plan.redirects.targets import BadTarget, Hop, Removed, Target, name_by_key


class PlannedRedirect(NamedTuple):
    """A `Redirect` whose pages may have no ids yet."""

    path: str
    target: Target
    owner: Owner = None
    is_line: bool = False

    @property
    def stored(self) -> Redirect:
        owner = self.owner if self.owner is None or isinstance(self.owner, int) else self.owner.id
        if isinstance(self.target, str):
            return Redirect(self.path, None, self.target, owner, self.is_line)
        return Redirect(self.path, self.target.id, None, owner, self.is_line)


@dataclass
class Declared:
    total: int = 0
    planned: dict[str, PlannedRedirect] = field(default_factory=dict)
    stated: set[str] = field(default_factory=set)
    """The site's files ask for redirects at these paths."""
    changed: list[PlannedRedirect] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    unusable: set[int] = field(default_factory=set)
    """These pages have a `redirect_to` that leads nowhere, and stay as they are."""
    problems: list[str] = field(default_factory=list)


class Redirector:
    """Call `add_rows`, then add the former URLs to its graph, then `add_table` and `finish`."""

    def __init__(
        self,
        site: Site,
        templates: Mapping[str, PageTemplates],
        known: Known,
        pages: Sequence[DesiredPage],
        graph: Graph,
    ) -> None:
        self._config, self._templates = site.config, templates
        self._known, self._pages = known, pages
        self._site_urls = SiteUrls(site.base_urls)
        self._graph, self._targets = graph, graph.targets
        self._lines: dict[Hop, int] = {}
        self._mistyped: set[Hop] = set()
        self._table = RedirectTable()
        self._result = Declared()

    def add_rows(self, redirecting: Sequence[DesiredPage]) -> None:
        """Add the pages that lead elsewhere or have gone, and every row's aliases."""
        by_name = self._targets.by_name
        for page in self._known.by_id.values():
            if page.id not in self._graph.by_id:
                self._graph.by_id[page.id] = by_name[page.name] = Hop(page.name, None)
        for row in redirecting:
            hop = by_name.setdefault(row.name, Hop(row.name, None))
            assert isinstance(hop, Hop)
            self._graph.rows[hop] = row
        for hop, row in self._graph.rows.items():
            hop.to = self._meant_by(row)
        for row in self._pages:
            if self._config.types[row.type].aliases:
                self._add_aliases(row, row)
        for hop, row in self._graph.rows.items():
            self._add_aliases(row, hop)

    def _meant_by(self, row: DesiredPage) -> str:
        """A translation leads to its target in the same language, if that has a page there."""
        by_name, to = self._targets.by_name, row.redirect_to or ""
        declared, locale = split_type(row.type)
        columns = len(self._config.types[row.type].identity)
        sibling = name_by_key(declared, to, columns=columns)
        translation = name_by_key(row.type, to, columns=columns)
        for name in (translation, f"{to}@{locale}") if locale else ():
            if isinstance(found := by_name.get(name), DesiredPage) or found in self._graph.rows:
                return name
        return sibling if sibling in by_name else to

    def _add_aliases(self, page: DesiredPage, to: DesiredPage | Hop) -> None:
        if not page.rows or page.errors:  # a bad row takes no URL away
            for path in self._known.aliases.get(page.id, ()):
                self._graph.add(path, Hop(path, to))
        if not (page.rows and self._config.types[page.type].aliases):
            return
        try:
            aliases = self._templates[page.type].aliases(row_context(self._config, page))
        except PageError as error:
            aliases = []
            self._report(page, str(error))
        for alias in aliases:
            try:
                path = alias_path(self._config, self._site_urls, page, alias)
                if (other := self._graph.sources.get(path)) and other[0].to is not to:
                    raise ValueError(
                        f"{path} is also an alias of {getattr(other[0].to, 'name', '')}"
                    )
                if (holder := self._graph.holder(path)) and holder != page.name:
                    raise ValueError(f"{path} is the URL of {holder}")
            except ValueError as error:
                self._report(page, f"aliases: {error}")
            else:
                self._graph.add(path, Hop(path, to), is_line=to is not page)

    def add_table(self, table: RedirectTable) -> None:
        """A line outranks an alias or a former URL at its path."""
        self._table = table
        for number, path, to in table.lines:
            hop, (other, _) = Hop(path, to), self._graph.sources.get(path, (None, None))
            if other in self._lines and other and other.to != to:
                cause = f"line {self._lines[other]} already redirects {path} to {other.to}"
                self._refuse(cause, number)
            self._lines[hop] = number
            if (holder := self._graph.holder(path)) is None or self._is_respelling(path, hop):
                self._graph.add(path, hop, is_line=True)
            else:
                remedy = "remove the line, or give the page `redirect_to`"
                cause = f"{path} is the URL of {holder}, so it cannot be redirected; {remedy}"
                self._refuse(cause, number)

    def _refuse(self, cause: str, number: int) -> None:
        if not self._table.is_trial:
            raise InputError(cause, self._table.name, number)

    def _is_respelling(self, path: str, hop: Hop) -> bool:
        """Tell whether it leads to the page itself from another case or ending of its URL."""
        page = self._targets.page_at(path)
        with suppress(BadTarget):
            return bool(
                page and page.path != path and self._targets.follow(Hop(path, hop.to)) is page
            )
        return False

    def finish(self) -> Declared:
        result = self._result
        for hop, row in self._graph.rows.items():
            try:
                self._targets.follow(hop)
            except BadTarget as error:
                self._report(row, f"redirect_to: {error}")
                result.unusable.add(row.id)
                if not isinstance(error, Removed):
                    self._mistyped.add(hop)
        for hop, number in self._lines.items():
            try:
                self._targets.follow(hop)
            except Removed as error:
                result.problems.append(f"{self._table.name}, row {number}: {error}")
            except BadTarget as error:
                self._refuse(str(error), number)
        planned = result.planned = {redirect.path: redirect for redirect in self._resolved()}
        for redirect in list(planned.values()) if self._config.urls.trailing_slash is True else ():
            # Such a site's hosts take `/a` for `/a/`, and only the folder can hold a stub.
            folder = f"{redirect.path}/"
            is_bare = redirect.owner is None and urls.is_bare(redirect.path)
            if is_bare and self._graph.is_free(folder):
                planned.setdefault(folder, redirect._replace(path=folder))
        before = self._known.redirects
        for path, redirect in planned.items():
            is_new = isinstance(redirect.target, DesiredPage) and not redirect.target.id
            if is_new or redirect.stored != before.get(path):
                result.changed.append(redirect)
        unplanned = before.keys() - planned.keys()
        kept = {path for path in unplanned if self._is_stuck(before[path])}
        result.dropped = list(unplanned - kept)
        result.stated = {path for path, redirect in planned.items() if redirect.owner is None}
        result.stated.update(hop.name for hop in self._lines)
        result.total = len(planned) + len(kept)
        return result

    def _resolved(self) -> Iterator[PlannedRedirect]:
        for path, (hop, owner) in self._graph.sources.items():
            with suppress(BadTarget):
                target = self._targets.follow(hop)
                if (target if isinstance(target, str) else target.path) != path:
                    yield PlannedRedirect(path, target, owner, hop in self._graph.lines)

    def _is_stuck(self, old: Redirect) -> bool:
        """A redirect stays as it is while the row behind it is unusable."""
        lines = self._lines_at(old.path)
        if old.is_line and not lines:
            return False
        if any(line.to in self._mistyped for line in lines):
            return True
        return not self._result.unusable.isdisjoint({old.page_id, old.to_page_id} - {SITE, None})

    def _lines_at(self, path: str) -> list[Hop]:
        """A line for `/a` may have made the redirect at `/a/`."""
        found = map(self._graph.sources.get, (path, path.removesuffix("/")))
        return [hop for hop, _ in filter(None, found) if hop in self._graph.lines]

    def _report(self, page: DesiredPage, cause: str) -> None:
        place = page.name
        if page.type in self._config.row_types:
            place = f"{self._config.source_label(page.type)}, row {page.row_number}"
        self._result.problems.append(f"{place}: {cause}")
