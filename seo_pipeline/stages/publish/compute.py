"""Wrapping revisions in the layout, with links to the pages that are published now."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager
from operator import itemgetter
from typing import NamedTuple, Protocol

from seo_pipeline.content.links import content_links
from seo_pipeline.content.renderers.html import HtmlRenderer, Surroundings
from seo_pipeline.content.renderers.posts import PostRenderer
from seo_pipeline.content.static_files import path_of
from seo_pipeline.content.urls import Address
from seo_pipeline.domain.content import Content, Link
from seo_pipeline.domain.errors import PageError
from seo_pipeline.domain.pages import Publication
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import objects, publications
from seo_pipeline.ledger.outputs.neighbours import Rings, digest_of_links
from seo_pipeline.ledger.outputs.objects import LIST, PAGE, State
from seo_pipeline.ledger.outputs.publications import Label, reading_order, ref_link
from seo_pipeline.stages.publish.files import File


class ReadableSite(Protocol):
    """What wrapping needs of a site. A preview has it without the right to publish."""

    @property
    def address(self) -> Address: ...

    @property
    def layout(self) -> HtmlRenderer | PostRenderer: ...

    def read(self) -> AbstractContextManager[Transaction]: ...


class Wrapped(NamedTuple):
    files: list[File]
    """The further list pages, then the page that links to them."""
    links: list[str]
    """What the page points at, so that it can be found when one of those changes."""
    neighbours: str
    """For `Publication.neighbours`."""


def wrap(
    public: ReadableSite, batch: Sequence[tuple[Publication, Content]], *, chained: bool = False
) -> dict[int, Wrapped | PageError]:
    """By page id. `chained` lets a page link to earlier ones of the batch, and go `after` them."""
    own_links = {one.page_id: content_links(content.body, public.address) for one, content in batch}
    page_ids = list(own_links)
    with public.read() as tx:
        # A static file may have taken the URL of a page that was removed.
        files_at = map(path_of, tx.site.snapshot.static)
        owners = pages.ids_at(tx, set().union(*own_links.values()).difference(files_at))
        children = publications.children(tx, page_ids)
        referrers = publications.linking_to(tx, [ref_link(page_id) for page_id in page_ids])
        near = {*owners.values()}.union(*referrers.values())
        near.update(*((one.parent_id, *one.refs) for one, _ in batch))
        labels = _with_ancestors(tx, near)
        # A post has no neighbours: each new one would cost a request for six others.
        rings = Rings(tx, [one for one, _ in batch if isinstance(public.layout, HtmlRenderer)])

    unwritten: set[str] = set()
    results: dict[int, Wrapped | PageError] = {}
    for one, content in batch:
        pointing_here = [labels[other] for other in referrers.get(ref_link(one.page_id), ())]
        referred_to = _links((labels[other] for other in one.refs if other in labels), one)
        beside = rings.neighbours_of(one)
        around = Surroundings(
            _links(_ancestors(one, labels), one),
            _links(children.get(one.page_id, ()), one),
            list(dict.fromkeys([*referred_to, *sorted(beside, key=itemgetter(1))])),
            _links(sorted(pointing_here, key=reading_order), one),
        )
        moved, links = {}, [ref_link(other) for other in one.refs]
        for path in own_links[one.page_id]:
            owner = owners.get(path)
            if owner is not None:
                now = one if owner == one.page_id else labels.get(owner)
                moved[path] = now.path if now else None
            if owner not in (one.page_id, one.parent_id):  # a parent's change reaches its children
                links.append(path)
        try:
            (path, body), *lists = public.layout.wrap(one.path, content, around, moved)
        except PageError as error:
            results[one.page_id] = error
        else:
            after = tuple(link.path for link in beside if link.path in unwritten)
            files = [File.of(*further, one.page_id, LIST, after) for further in reversed(lists)]
            files.append(File.of(path, body, one.page_id, PAGE, after))
            results[one.page_id] = Wrapped(files, links, digest_of_links(beside))
            if chained and rings.join(one):
                unwritten.add(one.path)
    return results


def retire_surplus_lists(tx: Transaction, page_ids: Collection[int], files: Iterable[File]) -> None:
    """A hub that shrank or moved leaves list pages behind."""
    wanted = {file.entry.path for file in files}
    lists = objects.of_pages(tx, page_ids, LIST)
    surplus = [one.path for one in lists if one.state == State.PRESENT and one.path not in wanted]
    objects.update(tx, surplus, state=State.OBSOLETE)


def _with_ancestors(tx: Transaction, page_ids: set[int]) -> dict[int, Label]:
    labels: dict[int, Label] = {}
    while level := publications.labels(tx, page_ids - {0}):
        labels.update(level)
        page_ids = {label.parent_id for label in level.values()} - labels.keys()
    return labels


def _ancestors(one: Publication, labels: dict[int, Label]) -> list[Label]:
    trail: dict[int, Label] = {}
    page_id = one.parent_id
    # Two pages that swap places are each other's parent until both are published.
    while page_id in labels and page_id not in trail and page_id != one.page_id:
        trail[page_id] = labels[page_id]
        page_id = labels[page_id].parent_id
    return list(reversed(trail.values()))


def _links(labels: Iterable[Label], source: Publication) -> list[Link]:
    return [Link(label.path, label.title) for label in labels if label.page_id != source.page_id]
