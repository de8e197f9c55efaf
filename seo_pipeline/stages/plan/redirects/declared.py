"""Works out every redirect that a site declares, each as one hop.

A URL that a page once had goes on leading wherever that page does, even when the setting or the
row that made it a redirect has gone.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from seo_pipeline.config.project import Site
from seo_pipeline.content import urls
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.domain.errors import InputError, PageError
from seo_pipeline.domain.files import SITE
from seo_pipeline.domain.pages import Page, split_type
from seo_pipeline.ledger.outputs.redirects import Redirect
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.facts import row_context
from seo_pipeline.stages.plan.known import Known
from seo_pipeline.stages.plan.redirects.table import OldUrls, RedirectTable
from seo_pipeline.stages.plan.redirects.targets import (
    BadTarget,
    Hop,
    Removed,
    Target,
    Targets,
    name_by_key,
)

Owner = DesiredPage | Page | int | None


class Planned(NamedTuple):
    """A `Redirect` whose pages may have no ids yet."""

    path: str
    target: Target
    owner: Owner = None

    @property
    def stored(self) -> Redirect:
        owner = self.owner if self.owner is None or isinstance(self.owner, int) else self.owner.id
        if isinstance(self.target, str):
            return Redirect(self.path, None, self.target, owner)
        return Redirect(self.path, self.target.id, None, owner)


@dataclass
class Declared:
    total: int = 0
    stated: set[str] = field(default_factory=set)
    """The site's files ask for redirects at these paths."""
    changed: list[Planned] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    unusable: set[int] = field(default_factory=set)
    """These pages have a `redirect_to` that leads nowhere, and stay as they are."""
    problems: list[str] = field(default_factory=list)


class Redirector:
    """Call `add_rows`, `add_former_urls` and `add_table`, in that order, and then `finish`."""

    def __init__(
        self,
        site: Site,
        templates: Mapping[str, PageTemplates],
        known: Known,
        pages: Sequence[DesiredPage],
        files: set[str],
    ) -> None:
        self._config, self._templates = site.config, templates
        self._known, self._pages = known, pages
        self._old_urls = OldUrls(site.base_urls)
        self._targets = Targets(site, pages, files)
        self._by_id: dict[int, DesiredPage | Hop] = {page.id: page for page in pages if page.id}
        self._sources: dict[str, tuple[Hop, Owner]] = {}
        self._rows: dict[Hop, DesiredPage] = {}
        self._lines: dict[Hop, int] = {}
        self._table = RedirectTable()
        self._result = Declared()

    def add_rows(self, redirecting: Sequence[DesiredPage]) -> None:
        """Add the pages that lead elsewhere or have gone, and every row's aliases."""
        by_name = self._targets.by_name
        for page in self._known.by_id.values():
            if page.id not in self._by_id:
                self._by_id[page.id] = by_name[page.name] = Hop(page.name, None)
        for row in redirecting:
            hop = by_name.setdefault(row.name, Hop(row.name, None))
            assert isinstance(hop, Hop)
            self._rows[hop] = row
        for hop, row in self._rows.items():
            hop.to = self._meant_by(row)
        for row in self._pages:
            if self._config.types[row.type].aliases:
                self._add_aliases(row, row)
        for hop, row in self._rows.items():
            self._add_aliases(row, hop)

    def _meant_by(self, row: DesiredPage) -> str:
        """A translation leads to its target in the same language, if that has a page there."""
        by_name, to = self._targets.by_name, row.redirect_to or ""
        declared, locale = split_type(row.type)
        columns = len(self._config.types[row.type].identity)
        sibling = name_by_key(declared, to, columns=columns)
        translation = name_by_key(row.type, to, columns=columns)
        for name in (translation, f"{to}@{locale}") if locale else ():
            if isinstance(found := by_name.get(name), DesiredPage) or found in self._rows:
                return name
        return sibling if sibling in by_name else to

    def _add_aliases(self, page: DesiredPage, to: DesiredPage | Hop) -> None:
        if not page.rows or page.errors:  # a bad row takes no URL away
            for path in self._known.redirects_to.get(page.id, ()):
                self._add(path, Hop(path, to))
        if not (page.rows and self._config.types[page.type].aliases):
            return
        try:
            aliases = self._templates[page.type].aliases(row_context(self._config, page))
        except PageError as error:
            aliases = []
            self._report(page, str(error))
        for alias in aliases:
            try:
                locale, path = self._config.locale_of(page.type), self._old_urls.path_of(alias)
                path = path if locale.holds(path) else locale.path(path)
                if (other := self._sources.get(path)) and other[0].to is not to:
                    raise ValueError(
                        f"{path} is also an alias of {getattr(other[0].to, 'name', '')}"
                    )
                if (holder := self._holder(path)) and holder != page.name:
                    raise ValueError(f"{path} is the URL of {holder}")
            except ValueError as error:
                self._report(page, f"aliases: {error}")
            else:
                self._add(path, Hop(path, to))

    def add_former_urls(self, homes: Mapping[str, str]) -> None:
        """Add the URLs that pages and these home pages once had, and what `adopt` found."""
        known, former = self._known, defaultdict(set)
        for path, new in homes.items():
            self._add_unless_taken(path, new, SITE)
        for path, page_id in known.former_urls:
            former[page_id].add(path)
        for old in known.redirects.values():
            if old.page_id == SITE:
                self._add_unless_taken(old.path, self._target_of(old), SITE)
            elif old.page_id:
                former[old.page_id].add(old.path)
                hop = self._by_id[old.page_id]
                if isinstance(hop, Hop) and hop.to is None and old.to_page_id != old.page_id:
                    hop.to = self._target_of(old)
        gone = {n: hop for n, hop in self._by_id.items() if isinstance(hop, Hop)}
        for page_id, hop in gone.items():
            page = known.by_id[page_id]
            if not page.removed:  # its aliases go where it does
                former[page_id].update(known.redirects_to.get(page_id, ()))
            if page.path and not self._targets.page_at(page.path):
                self._targets.old.setdefault(page.path, hop)
        self._lead_to_parents(gone)
        for page_id, paths in former.items():
            for path in paths:
                self._add_unless_taken(path, self._by_id[page_id], known.by_id[page_id])
        for path, page_id in known.moved_from():
            self._targets.old.setdefault(path, self._by_id[page_id])
        for hop, row in self._rows.items():
            if not former.get(row.id) and (asked := self._asked_path(row)):
                self._add_unless_taken(asked, hop, None)
        self._add_adopted()

    def _lead_to_parents(self, gone: Mapping[int, Hop]) -> None:
        for page_id, hop in gone.items():
            page = self._known.by_id[page_id]
            own = self._config.types.get(page.type)
            if hop in self._rows or not (own and own.on_remove == "parent"):
                continue
            if isinstance(hop.to, Hop) and hop.to.to is None and hop.to not in self._rows:
                hop.to = None  # what it led to has gone too
            seen = {page_id}
            while hop.to is None and (above := self._by_id.get(page.parent_id)):
                if isinstance(above, DesiredPage) or above.to is not None:
                    hop.to = above
                elif (page := self._known.by_id[page.parent_id]).id in seen:
                    break
                seen.add(page.id)

    def _add_adopted(self) -> None:
        for found in self._known.adoptions:
            page = self._targets.by_name.get(found.page or "")
            if isinstance(page, DesiredPage):
                self._add_unless_taken(found.path, page, page)
            elif page or found.to:
                self._add_unless_taken(found.path, page or found.to, SITE)

    def add_table(self, table: RedirectTable) -> None:
        """A line outranks an alias or a former URL at its path."""
        self._table = table
        for number, path, to in table.lines:
            hop, (other, _) = Hop(path, to), self._sources.get(path, (None, None))
            if other in self._lines and other and other.to != to:
                cause = f"line {self._lines[other]} already redirects {path} to {other.to}"
                self._refuse(cause, number)
            self._lines[hop] = number
            if (holder := self._holder(path)) is None or self._is_respelling(path, hop):
                self._add(path, hop)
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
        result, planned = self._result, {}
        for hop, row in self._rows.items():
            try:
                self._targets.follow(hop)
            except BadTarget as error:
                self._report(row, f"redirect_to: {error}")
                result.unusable.add(row.id)
        for hop, number in self._lines.items():
            try:
                self._targets.follow(hop)
            except Removed as error:
                result.problems.append(f"{self._table.name}, row {number}: {error}")
            except BadTarget as error:
                self._refuse(str(error), number)
        for one in self._resolved():
            planned[one.path] = one
        for one in list(planned.values()) if self._config.urls.trailing_slash is True else ():
            # Such a site's hosts take `/a` for `/a/`, and only the folder can hold a stub.
            folder = f"{one.path}/"
            if one.owner is None and urls.is_bare(one.path) and self._is_free(folder):
                planned.setdefault(folder, one._replace(path=folder))
        before = self._known.redirects
        for path, one in planned.items():
            is_new = isinstance(one.target, DesiredPage) and not one.target.id
            if is_new or one.stored != before.get(path):
                result.changed.append(one)
        kept = {path for path, old in before.items() if self._is_stuck(old)} - planned.keys()
        result.dropped = list(before.keys() - planned.keys() - kept)
        result.stated = {path for path, one in planned.items() if one.owner is None}
        result.stated.update(hop.name for hop in self._lines)
        result.total = len(planned) + len(kept)
        return result

    def _resolved(self) -> Iterator[Planned]:
        for path, (hop, owner) in self._sources.items():
            with suppress(BadTarget):
                target = self._targets.follow(hop)
                if (target if isinstance(target, str) else target.path) != path:
                    yield Planned(path, target, owner)

    def _is_stuck(self, old: Redirect) -> bool:
        """A redirect stays as it is while the row behind it is unusable."""
        return not self._result.unusable.isdisjoint({old.page_id, old.to_page_id} - {SITE, None})

    def _add(self, path: str, hop: Hop, owner: Owner = None) -> None:
        self._sources[path], self._targets.old[path] = (hop, owner), hop

    def _add_unless_taken(
        self, path: str, to: str | Hop | DesiredPage | None, owner: Owner
    ) -> None:
        page, (alias, _) = self._targets.page_at(path), self._sources.get(path, (None, None))
        if (
            (alias is None or alias.to is to)
            and path not in self._targets.files
            and page in (None, to)
        ):
            self._add(path, Hop(path, to), owner)

    def _is_free(self, path: str) -> bool:
        return self._holder(path) is None and path not in self._targets.old

    def _holder(self, path: str) -> str | None:
        if page := self._targets.page_at(path):
            return page.name
        is_file = path in self._targets.files or urls.html_place(path) in self._targets.files
        return "a file of the site" if is_file else None

    def _target_of(self, old: Redirect) -> str | Hop | DesiredPage | None:
        if old.to_page_id:
            return self._by_id[old.to_page_id]
        return urls.Address(self._config.base_url).url_of(old.to or "")

    def _asked_path(self, row: DesiredPage) -> str | None:
        """Return the URL of a row that has only ever been a redirect, if its pattern gives one."""
        with suppress(PageError):
            return self._templates[row.type].path(row_context(self._config, row))
        return None

    def _report(self, page: DesiredPage, cause: str) -> None:
        place = page.name
        if page.type in self._config.row_types:
            place = f"{self._config.source_label(page.type)}, row {page.row_number}"
        self._result.problems.append(f"{place}: {cause}")
