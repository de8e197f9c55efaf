"""The kinds of link between published pages.

Each kind is one subclass of `Relation`, which says both how to load its links and which pages
must be written again when another page changes. Defining the class registers it.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any, ClassVar, NamedTuple

from seo_pipeline.config.home import HOME_TYPE, is_home
from seo_pipeline.config.pages import ONE_OFF_KEY
from seo_pipeline.content import payload
from seo_pipeline.content.links import content_links
from seo_pipeline.content.ordering import reading_order
from seo_pipeline.content.renderers.base import Renderer
from seo_pipeline.content.renderers.layout_reads import LayoutReads
from seo_pipeline.content.static_files import path_of
from seo_pipeline.content.urls import Address, respelled
from seo_pipeline.domain.content import Link
from seo_pipeline.domain.files import PAGE, REDIRECT
from seo_pipeline.domain.pages import TOP_LEVEL, Change, LinkedPage, split_type
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import dirty, objects, publications, redirects, translations
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.outputs.neighbours import Rings, digest_of_links, with_related
from seo_pipeline.ledger.outputs.publications import Label, ref_link, related_link
from seo_pipeline.ledger.outputs.shown_rows import load_rows, with_rows

Affected = Mapping[Dirty, Collection[Any]]

RELATIONS: list["Relation"] = []
_NOBODY = -1


class Batch(NamedTuple):
    pages: Sequence[LinkedPage]
    address: Address
    reads: LayoutReads
    chained: bool
    """If set, a page may link to earlier ones of the batch, and is then written `after` them."""
    lanes: int
    """No such chain is much longer than the batch divided by this."""

    @property
    def ids(self) -> list[int]:
        return [page.publication.page_id for page in self.pages]


class Changes:
    """Confirmed changes to publications, with what most relations ask about them."""

    def __init__(self, changes: Sequence[Change], reads: LayoutReads) -> None:
        self.all, self.reads = changes, reads
        shown = ["path", "title", "label", "parent_id", *["input_id"] * reads.links]
        renamed = [change for change in changes if change.alters(*shown)]
        self.relabelled = {change.page_id for change in renamed}
        """A link to any of these pages now looks different, or has come or gone."""
        self.parents = {version.parent_id for change in renamed for version in change.versions}
        """These are their parents, both old and new."""


class Relation(ABC):
    name: ClassVar[str]

    def __init_subclass__(cls) -> None:
        RELATIONS.append(cls())

    @abstractmethod
    def load(self, tx: Transaction, batch: Batch) -> None:
        """Give each page its links of this kind, which may name only published pages."""

    @abstractmethod
    def affected_by(self, tx: Transaction, changes: Changes) -> Affected:
        """Return what shows these changes through this kind of link."""


class Parent(Relation):
    name = "parent"

    def load(self, tx: Transaction, batch: Batch) -> None:
        labels: dict[int, Label] = {}
        level = {page.publication.parent_id for page in batch.pages}
        while found := publications.labels(tx, level - labels.keys() - {TOP_LEVEL}):
            labels.update(found)
            level = {label.parent_id for label in found.values()}
        for page in batch.pages:
            trail: dict[int, Label] = {}
            up = page.publication.parent_id
            # Two pages that swap places are each other's parent until both are published.
            while up in labels and up not in trail and up != page.publication.page_id:
                trail[up] = labels[up]
                up = labels[up].parent_id
            show(page, "breadcrumbs", reversed(trail.values()))

    def affected_by(self, tx: Transaction, changes: Changes) -> Affected:
        return {Dirty.PAGE: publications.descendants(tx, changes.relabelled)}


class Children(Relation):
    name = "children"

    def load(self, tx: Transaction, batch: Batch) -> None:
        listing = [page for page in batch.pages if batch.reads.children_of(page.publication.type)]
        hubs = {p.publication.page_id: p for p in listing if not is_home(p.publication.type)}
        for hub_id, listed in publications.children(tx, hubs).items():
            show(hubs[hub_id], "children", listed)
        for home in (page for page in listing if is_home(page.publication.type)):
            show(home, "children", _top_level(tx, split_type(home.publication.type)[1]))

    def affected_by(self, tx: Transaction, changes: Changes) -> Affected:
        reread = (c for c in changes.all if c.versions[0].type in changes.reads.shown_types)
        hubs = changes.parents | {page.parent_id for change in reread for page in change.versions}
        if TOP_LEVEL not in hubs:
            return {Dirty.PAGE: hubs}
        for name in (locale.type_of(HOME_TYPE) for locale in tx.site.config.all_locales.values()):
            hubs.update(pages.ids_by_key(tx, name, [ONE_OFF_KEY]).values())
        return {Dirty.PAGE: hubs, Dirty.HOME: [""]}


class Refs(Relation):
    name = "refs"

    def load(self, tx: Transaction, batch: Batch) -> None:
        referring = [page for page in batch.pages if page.publication.refs]
        labels = publications.labels(tx, {to for page in referring for to in page.publication.refs})
        for page in referring:
            refs = dict.fromkeys(page.publication.refs)
            show(page, "related", (labels[to] for to in refs if to in labels))
            page.targets += map(ref_link, refs)

    def affected_by(self, tx: Transaction, changes: Changes) -> Affected:
        return {Dirty.PAGE: publications.pointing_at(tx, [*map(ref_link, changes.relabelled)])}


class Referrers(Relation):
    name = "referrers"

    def load(self, tx: Transaction, batch: Batch) -> None:
        referrers = publications.linking_to(tx, [*map(ref_link, batch.ids)])
        labels = publications.labels(tx, set().union(*referrers.values()))
        for page in batch.pages if referrers else ():
            link = ref_link(page.publication.page_id)
            listed = [labels[other] for other in referrers.get(link, ())]
            show(page, "referrers", sorted(listed, key=reading_order))

    def affected_by(self, tx: Transaction, changes: Changes) -> Affected:
        referring = (
            version
            for change in changes.all
            if change.page_id in changes.relabelled or change.alters("refs")
            for version in change.versions
        )
        return {Dirty.PAGE: {to for version in referring for to in version.refs}}


class Neighbours(Relation):
    name = "neighbours"

    def load(self, tx: Transaction, batch: Batch) -> None:
        others = with_related(tx)
        ringed = [page for page in batch.pages if page.publication.type not in others]
        rings = Rings(tx, [page.publication for page in ringed], batch.lanes)
        unwritten: set[str] = set()
        for page in ringed:
            beside = rings.neighbours_of(page.publication)
            page.publication.neighbours = digest_of_links(beside)
            related = chain(page.links.get("related", ()), sorted(beside, key=attrgetter("text")))
            page.links["related"] = list(dict.fromkeys(related))
            page.after += tuple(link.path for link in beside if link.path in unwritten)
            if batch.chained and rings.join(page.publication):
                unwritten.add(page.publication.path)

    def affected_by(self, tx: Transaction, changes: Changes) -> Affected:
        if changes.reads.links:  # their rows are in no digest, so each may have to be seen again
            families = publications.children(tx, changes.parents).values()
            return {Dirty.PAGE: [label.page_id for family in families for label in family]}
        return {Dirty.SIBLINGS: changes.parents}  # the deploy works out which pages, just once


class Related(Relation):
    """The live members of the list that a page type's `related` names."""

    name = "related"

    def load(self, tx: Transaction, batch: Batch) -> None:
        types = with_related(tx)
        listing = {p.publication.page_id: p for p in batch.pages if p.publication.type in types}
        if not listing:
            return
        inputs = publications.inputs_of(tx, {n: page.publication for n, page in listing.items()})
        lists = {page_id: payload.related_of(stored) for page_id, stored in inputs.items()}
        keys: dict[str, set[str]] = defaultdict(set)
        for listed_type, its_keys in lists.values():
            keys[listed_type].update(its_keys)
        ids = {name: pages.ids_by_key(tx, name, keys[name]) for name in keys}
        labels = publications.labels(tx, {n for found in ids.values() for n in found.values()})
        for page_id, (listed_type, its_keys) in lists.items():
            page, found = listing[page_id], ids[listed_type]
            members = [found[key] for key in its_keys if key in found]
            live = (labels[n] for n in members if n in labels and n not in page.publication.refs)
            show(page, "related", live)
            page.targets += map(related_link, members)

    def affected_by(self, tx: Transaction, changes: Changes) -> Affected:
        listed = [*map(related_link, changes.relabelled)] if with_related(tx) else []
        return {Dirty.PAGE: publications.pointing_at(tx, listed)}


class Alternates(Relation):
    """A page's versions in every language. One that is out of search names none, nor any it.

    A new or moved page names none until the deploy, which has its versions name each other.
    """

    name = "alternates"

    def load(self, tx: Transaction, batch: Batch) -> None:
        if not tx.site.config.locales:
            return
        listing = [
            page for page in batch.pages if page.publication.is_in_search and not page.is_new
        ]
        sets = translations.sets_of(tx, [page.publication.page_id for page in listing])
        found = translations.versions_in(tx, set(sets.values()))
        for page in (page for page in listing if page.publication.page_id in sets):
            own = page.publication  # its record may be older than this write
            others = (v for v in found[sets[own.page_id]] if v.page_id != own.page_id)
            page.links["alternates"] = [
                Link(own.path, "", type=own.type),
                *translations.links(others),
            ]

    def affected_by(self, tx: Transaction, changes: Changes) -> Affected:
        if not tx.site.config.locales:
            return {}
        ids = [change.page_id for change in changes.all if change.alters("path", "is_in_search")]
        return {Dirty.ALTERNATES: set(translations.sets_of(tx, ids).values())}


class ContentLinks(Relation):
    """The links that a template wrote, which follow their pages through moves and removals."""

    name = "content"

    def load(self, tx: Transaction, batch: Batch) -> None:
        paths = [content_links(page.content.body, batch.address) for page in batch.pages]
        for page, linked_paths in zip(batch.pages, paths, strict=True):
            if (page.content.canonical or "").startswith("/"):
                linked_paths.add(page.content.canonical or "")
        # A static file may have taken the URL of a page that was removed.
        static = map(path_of, tx.site.snapshot.static)
        wanted = set().union(*paths).difference(static)
        owners = publications.where_live(tx, wanted) if wanted else {}
        former = pages.ids_at(tx, wanted.difference(owners))
        labels = publications.labels(tx, set(former.values()))
        for path, owner in former.items():
            owners[path] = owner, labels[owner].path if owner in labels else None
        if unserved := {path for path in wanted if not owners.get(path, (0, None))[1]}:
            for path, to in redirects.targets(tx, unserved).items():
                owners[path] = _NOBODY, to if not to or to.startswith("/") else path
        if tx.site.config.urls.trailing_slash is not True:
            others = {respelled(path): path for path in wanted.difference(owners)}
            owners |= {
                others[at]: found for at, found in publications.where_live(tx, others).items()
            }
        for page, linked_paths in zip(batch.pages, paths, strict=True):
            own_id, parent_id = page.publication.page_id, page.publication.parent_id
            for path in linked_paths:
                owner, leads_to = owners.get(path) or (_NOBODY, path)
                if owner == own_id:
                    leads_to = page.publication.path
                elif owner != parent_id:  # `Parent` covers a parent's change
                    page.targets.append(path)
                if leads_to != path:
                    page.moved[path] = leads_to

    def affected_by(self, tx: Transaction, changes: Changes) -> Affected:
        moved = [change.page_id for change in changes.all if change.alters("path")]
        if not (moved and publications.any_links(tx)):
            return {}
        paths = {page.path for page in pages.by_id(tx, moved).values() if page.path}
        paths.update(file.path for file in objects.of_pages(tx, moved, PAGE, REDIRECT))
        paths.update(redirects.leading_to(tx, moved))
        if tx.site.config.urls.trailing_slash is not True:
            paths.update([*map(respelled, paths)])
        return {Dirty.PAGE: publications.pointing_at(tx, paths)}


def show(page: LinkedPage, variable: str, labels: Iterable[Label]) -> None:
    """Add links to one of a page's lists. A page never lists itself."""
    others = (label for label in labels if label.page_id != page.publication.page_id)
    page.links.setdefault(variable, []).extend(label.link for label in others)


def load(
    tx: Transaction,
    linked: Sequence[LinkedPage],
    renderer: Renderer,
    *,
    chained: bool = False,
    lanes: int = 1,
) -> Sequence[LinkedPage]:
    """Give the pages every kind of link that the renderer shows, and return them."""
    chained &= not renderer.reads.links  # a page that is not live yet has no row to show
    for relation in RELATIONS:
        if relation.name not in renderer.omits:
            relation.load(tx, Batch(linked, renderer.address, renderer.reads, chained, lanes))
    if renderer.reads.shown_types:
        load_rows(tx, linked, renderer.reads)
    return linked


def top_level(tx: Transaction, renderer: Renderer) -> list[Link]:
    """Return the links of the renderer's home page, which no job makes."""
    if not renderer.reads.children_of(None):
        return []
    locale = renderer.locale
    labels = _top_level(tx, None if locale.is_default else locale.language)
    links = [label.link for label in labels if label.path != locale.home_path]
    return with_rows(tx, links) if renderer.reads.children_rows(None) else links


def _top_level(tx: Transaction, locale: str | None) -> list[Label]:
    return publications.children(tx, [TOP_LEVEL], translations.in_locale(locale))[TOP_LEVEL]


def mark_affected(tx: Transaction, changes: Changes) -> None:
    affected: dict[Dirty, set[object]] = defaultdict(set)
    for relation in RELATIONS:
        for cause, names in relation.affected_by(tx, changes).items():
            affected[cause].update(names)
    for cause, names in affected.items():
        dirty.mark(tx, cause, names)
