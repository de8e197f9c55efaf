"""Works out what adopting a destination would do, and records it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

from seo_pipeline.config.home import NOT_FOUND_PATH
from seo_pipeline.config.project import Site
from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content import urls
from seo_pipeline.content.hosts.base import adopted_part
from seo_pipeline.destinations import capabilities_of, destination_identity
from seo_pipeline.destinations.protocol import DestinationError
from seo_pipeline.domain.batches import batched
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.files import NO_FILE, PAGE
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.domain.pages import split_type
from seo_pipeline.ledger.catalog import plans
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import adoptions, dirty, objects
from seo_pipeline.ledger.outputs.adoptions import Adoption
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.outputs.objects import FileState, StoredFile
from seo_pipeline.ledger.queue import jobs
from seo_pipeline.sources import Downloads
from seo_pipeline.stages.plan.adoption.matching import Match, asked_path, match_pages, post_identity
from seo_pipeline.stages.plan.adoption.survey import Item, Survey
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.diff import Diff, compare
from seo_pipeline.stages.plan.renames import keyed_by
from seo_pipeline.stages.publish.writes import place_of

Write = Callable[..., AbstractContextManager[Transaction]]

_DEEPEST = 6
_ORIGINALS_AT_ONCE = 200


@dataclass
class Takeover:
    adoptions: list[Adoption] = field(default_factory=list)
    replaced: dict[str, Adoption] = field(default_factory=dict)
    """These are other tools' pages and files, by their places."""
    own_pages: int = 0
    redirects: int = 0
    unmatched: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    """These pages have a row and are not there. A person may have taken them down."""
    vanished: list[str] = field(default_factory=list)
    """The ledger has these of them as published."""
    suspect: list[str] = field(default_factory=list)
    """The ledger's record of these paths is out of date."""


def examine(
    ledger: Ledger, site: Site, snapshot: Snapshot, survey: Survey, *, only_ours: bool
) -> Takeover:
    """A child's URL may start with its parent's, so plan again until no parent changes place."""
    tried: list[Adoption] = []
    for _ in range(_DEEPEST):
        diff = compare(ledger, site, snapshot, Downloads(), adoptions=tried)
        written = _written(ledger, diff, survey)
        survey.add({survey.renderer.place_of(path) for path in diff.redirects.stated})
        matches = match_pages(diff, survey)
        found = _Classifier(diff, survey, written, matches, only_ours).classify()
        parents = {page.parent for page in diff.pages}
        moved = any(page in parents and page.path != path for page, path in matches.values())
        if not moved or found.adoptions == tried:
            break
        tried = found.adoptions
    return found


def _written(ledger: Ledger, diff: Diff, survey: Survey) -> dict[str, StoredFile]:
    if diff.known.target_id is None:
        return {}
    with ledger.read(diff.snapshot.config.name, diff.known.target_id) as tx:
        files = objects.select(tx)
    kept = (file for file in files if file.state != FileState.GONE and file.digest != NO_FILE)
    return {place_of(survey.renderer, file): file for file in kept}


@dataclass
class _Classifier:
    """Sorts what was found into what is adopted, what the ledger knows, and what is left alone."""

    diff: Diff
    survey: Survey
    written: dict[str, StoredFile]
    matches: dict[str, Match]
    only_ours: bool

    def classify(self) -> Takeover:
        survey, result = self.survey, Takeover()
        place_of_path = survey.renderer.place_of
        self._stated = {place_of_path(path): path for path in self.diff.redirects.stated}
        self._hubs = {urls.hub_stem(path) for _, path in self.matches.values()} | {""}
        self._planned = {page.path: page for page in self.diff.pages}
        for item in [*survey.pages.values(), *survey.site_files.values()]:
            known = self.written.get(item.place)
            if (known and known.digest == item.digest) or (self.only_ours and not item.is_ours):
                continue
            result.suspect += [known.path] if known else []
            if adoption := self._adopt(item, result):
                result.adoptions.append(adoption)
                if not item.is_ours:
                    result.replaced[item.place] = adoption
        # Sitemaps and the like were not read, so they are written again.
        read = survey.pages.keys() | survey.site_files.keys()
        result.suspect += [file.path for at, file in self.written.items() if at not in read]
        there = {page for page, _ in self.matches.values()}
        there |= {page for page in self.diff.pages if page.id in self._live_ids}
        homes = {"/", *self.diff.snapshot.config.home_paths}
        absent = (page for page in self.diff.pages if page not in there and page.path not in homes)
        result.absent = [page.name for page in absent if not (page.known and page.known.pinned)]
        published = {page.name for page in self.diff.pages if page.id in self.diff.known.published}
        result.vanished = [name for name in result.absent if name in published]
        return result

    @cached_property
    def _live_ids(self) -> set[int]:
        present = (file for at, file in self.written.items() if at in self.survey.pages)
        return {file.page_id for file in present if file.kind == PAGE}

    def _adopt(self, item: Item, result: Takeover) -> Adoption | None:
        path = self.survey.path_at(item.place)
        plain = Adoption(path, item.digest, item.receipt)
        if item.place in self.survey.site_files:
            return self._site_file(item)
        if match := self.matches.get(item.place):
            page, path = match
            result.own_pages += item.is_ours
            lastmod = self.survey.lastmods.get(item.place)
            is_its_own = path == asked_path(page) or not item.identity or self._is_suffixed(match)
            wanted = asked_path(page) if is_its_own else path
            if item.identity and item.identity == post_identity(
                self.diff.snapshot.config.name, page
            ):
                plain = plain._replace(digest="")  # so that a person's edit of it goes to review
            own = plain._replace(path=path, wanted_path=wanted, lastmod=lastmod)
            return self._of_page(own, page)._replace(in_search=item.in_search)
        if item.place in self._stated:
            result.redirects += bool(item.redirect_to)
            return plain._replace(path=self._stated[item.place])
        if to := item.redirect_to:
            result.redirects += 1
            match = self.matches.get(self.survey.renderer.place_of(to)) if to[0] == "/" else None
            if target := match[0] if match else self._planned.get(to):
                return self._of_page(plain, target)
            return plain._replace(to=self.survey.renderer.address.url_of(to))
        if urls.is_list_path(path) and urls.hub_stem(path) in self._hubs:
            return None if item.is_ours else plain
        if item.place not in self.written:
            result.unmatched.append(path)
            # A newcomer must not take it. Another tool's page is safe without that.
            return plain._replace(wanted_path=path) if item.is_ours else None
        return None

    def _of_page(self, adoption: Adoption, page: DesiredPage) -> Adoption:
        own = self.diff.snapshot.config.declared_types[split_type(page.type)[0]]
        return adoption._replace(page=page.name, keyed_by=keyed_by(own))

    def _is_suffixed(self, match: Match) -> bool:
        page, path = match
        columns = len(self.diff.snapshot.config.types[page.type].identity)
        return path in islice(urls.alternatives(asked_path(page), page.key, columns=columns), 3)

    def _site_file(self, item: Item) -> Adoption | None:
        config = self.diff.snapshot.config
        is_404 = item.place in (NOT_FOUND_PATH, *config.not_found_paths)
        yields = is_404 and not config.not_found_template
        is_static = self.diff.snapshot.static.get(item.place[1:]) == item.digest
        if item.is_ours or yields or is_static:
            return None
        homes = {self.survey.renderer.place_of(path): path for path in config.home_paths}
        return Adoption(homes.get(item.place, item.place), item.digest, item.receipt)


def keep_originals(write: Write, site: Site, survey: Survey, takeover: Takeover) -> None:
    """Store other tools' pages first, since the record that follows lets them be replaced."""
    by_identity = capabilities_of(site.config).by_identity

    def named() -> Iterator[tuple[str, bytes]]:
        ours = (item.place for item in survey.site_files.values() if item.is_ours)
        for place, body in survey.read(ours):
            if rules := adopted_part(body):  # a former ledger adopted these
                yield urls.file_name(place), rules
        for place, body in survey.read(takeover.replaced):
            if by_identity:
                yield f"{place.strip('/') or 'index'}.json", body
            elif digest(body) == takeover.replaced[place].digest:
                yield urls.file_name(place), body
            else:
                raise DestinationError(f"{place} changed while it was being adopted; adopt again")

    for batch in batched(named(), _ORIGINALS_AT_ONCE):
        with write() as tx:
            _enter_target(tx, site)
            adoptions.keep_originals(tx, batch)


def record(tx: Transaction, site: Site, takeover: Takeover, *, only_ours: bool) -> None:
    _enter_target(tx, site)
    # What an earlier `adopt` allowed still holds when only our own files were looked at.
    earlier = adoptions.every(tx, tx.site.target_id) if only_ours else []
    adoptions.replace_all(
        tx, {found.path: found for found in [*earlier, *takeover.adoptions]}.values()
    )
    dirty.mark(tx, Dirty.SUSPECT, takeover.suspect)
    dirty.outdate_layout(tx)
    plans.outdate(tx)
    again = [
        jobs.follow(job, job.kind, Stage.PUBLISH, job.lane, job.revision_id)
        for job in jobs.failed_in(tx, Stage.PUBLISH, "destination")
    ]
    jobs.enqueue(tx, again, EventKind.RETRIED, cause="its place was adopted")
    counts = {"replaced": len(takeover.replaced), "own_pages": takeover.own_pages}
    tx.events.add(EventKind.ADOPTED, detail=counts | {"unmatched": len(takeover.unmatched)})


def _enter_target(tx: Transaction, site: Site) -> None:
    """Make the transaction be about the site's destination, which no plan may have named yet."""
    tx.site = replace(tx.site, target_id=plans.add_target(tx, destination_identity(site.config)))
