"""The kinds of link between published pages.

Each kind is one subclass of `Relation`, which says both how to load its links and which pages
must be written again when another page changes. Defining the class registers it.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any, ClassVar, NamedTuple

from seo_pipeline.content.links import content_links
from seo_pipeline.content.renderers.base import Renderer
from seo_pipeline.content.static_files import path_of
from seo_pipeline.content.urls import Address
from seo_pipeline.domain.content import Link
from seo_pipeline.domain.files import PAGE, REDIRECT
from seo_pipeline.domain.pages import TOP_LEVEL, Change, LinkedPage
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import dirty, objects, publications
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.outputs.neighbours import Rings, digest_of_links
from seo_pipeline.ledger.outputs.publications import Label, reading_order, ref_link

Affected = Mapping[Dirty, Collection[Any]]

RELATIONS: list["Relation"] = []


class Batch(NamedTuple):
    pages: Sequence[LinkedPage]
    address: Address
    chained: bool
    """If set, a page may link to earlier ones of the batch, and is then written `after` them."""

    @property
    def ids(self) -> list[int]:
        return [page.publication.page_id for page in self.pages]


class Changes:
    """Confirmed changes to publications, with what most relations ask about them."""

    def __init__(self, changes: Sequence[Change]) -> None:
        self.all = changes
        renamed = [change for change in changes if change.alters("path", "title", "parent_id")]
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
        children = publications.children(tx, batch.ids)
        for page in batch.pages:
            if listed := children.get(page.publication.page_id):
                show(page, "children", listed)

    def affected_by(self, tx: Transaction, changes: Changes) -> Affected:
        return {Dirty.PAGE: changes.parents, Dirty.HOME: [""] * (TOP_LEVEL in changes.parents)}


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
        rings = Rings(tx, [page.publication for page in batch.pages])
        unwritten: set[str] = set()
        for page in batch.pages:
            beside = rings.neighbours_of(page.publication)
            page.publication.neighbours = digest_of_links(beside)
            related = chain(page.links.get("related", ()), sorted(beside, key=itemgetter(1)))
            page.links["related"] = list(dict.fromkeys(related))
            page.after += tuple(link.path for link in beside if link.path in unwritten)
            if batch.chained and rings.join(page.publication):
                unwritten.add(page.publication.path)

    def affected_by(self, tx: Transaction, changes: Changes) -> Affected:
        return {Dirty.SIBLINGS: changes.parents}  # the deploy works out which pages, just once


class ContentLinks(Relation):
    """The links that a template wrote, which follow their pages through moves and removals."""

    name = "content"

    def load(self, tx: Transaction, batch: Batch) -> None:
        paths = [content_links(page.content.body, batch.address) for page in batch.pages]
        # A static file may have taken the URL of a page that was removed.
        static = map(path_of, tx.site.snapshot.static)
        owners = pages.ids_at(tx, set().union(*paths).difference(static))
        labels = publications.labels(tx, set(owners.values()))
        for page, linked_paths in zip(batch.pages, paths, strict=True):
            publication = page.publication
            for path in linked_paths:
                if (owner := owners.get(path)) is not None:
                    target = publication if owner == publication.page_id else labels.get(owner)
                    page.moved[path] = target.path if target else None
                # `Parent` covers a parent's change.
                if owner not in (publication.page_id, publication.parent_id):
                    page.targets.append(path)

    def affected_by(self, tx: Transaction, changes: Changes) -> Affected:
        if not (moved := [change.page_id for change in changes.all if change.alters("path")]):
            return {}
        paths = {page.path for page in pages.by_id(tx, moved).values() if page.path}
        paths.update(file.path for file in objects.of_pages(tx, moved, PAGE, REDIRECT))
        return {Dirty.PAGE: publications.pointing_at(tx, paths)}


def show(page: LinkedPage, variable: str, labels: Iterable[Label]) -> None:
    """Add links to one of a page's lists. A page never lists itself."""
    others = (label for label in labels if label.page_id != page.publication.page_id)
    page.links.setdefault(variable, []).extend(Link(label.path, label.title) for label in others)


def load(
    tx: Transaction, linked: Sequence[LinkedPage], renderer: Renderer, *, chained: bool = False
) -> Sequence[LinkedPage]:
    """Give the pages every kind of link that the renderer shows, and return them."""
    for relation in RELATIONS:
        if relation.name not in renderer.omits:
            relation.load(tx, Batch(linked, renderer.address, chained))
    return linked


def mark_affected(tx: Transaction, changes: Changes) -> None:
    affected: dict[Dirty, set[object]] = defaultdict(set)
    for relation in RELATIONS:
        for cause, names in relation.affected_by(tx, changes).items():
            affected[cause].update(names)
    for cause, names in affected.items():
        dirty.mark(tx, cause, names)
