"""Builds a page's input: its rows, and what its templates read of its parent, refs and lists.

Nothing more of those pages is encoded, so other changes to them redraft nothing. Titles and
labels that other pages show are kept in the ledger, so a plan renders only those that changed.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping

import orjson

from seo_pipeline.config.project import Site
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content import payload
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.content.templates.reads.items import ItemReads
from seo_pipeline.domain.digests import compact_json, digest
from seo_pipeline.domain.errors import PageError
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.lists.members import Members
from seo_pipeline.stages.plan.lists.selection import Picked
from seo_pipeline.stages.plan.reading.groups import counted_if_large

MAX_RELATED = 100


class Facts:
    def __init__(
        self, site: Site, templates: Mapping[str, PageTemplates], members: Members
    ) -> None:
        self._site, self._config = site, site.config
        self._templates = templates
        self._members = members
        self._encoded: dict[ItemReads, dict[DesiredPage, bytes]] = defaultdict(dict)
        self._shared: dict[int, bytes] = {}
        self._contexts: dict[tuple[str, bytes | None], payload.Context] = {}
        self._naming: set[DesiredPage] = set()
        self._paths_are_final = False
        self._parent_reads = {
            n: ItemReads(own.uses("parent"), None) for n, own in templates.items()
        }
        self._ref_reads = {n: ItemReads(own.uses("refs"), None) for n, own in templates.items()}

    def settle(self) -> None:
        """Say that every page has its path. Titles may have been made before their refs had."""
        self._encoded.clear()
        self._paths_are_final = True

    def payload_of(self, page: DesiredPage) -> bytes:
        others = self._own(page)
        if self._config.types[page.type].lists:
            others.append(self.of_lists(page))
        if self._config.types[page.type].sections and (former := self._former(page)):
            others.append(b'"former":{%b}' % former)
        if page.unchanged:  # only checks read this, so it is no part of the input's hash
            others.append(b'"unchanged":%b' % orjson.dumps(page.unchanged))
        if page.search:
            others.append(b'"search":' + page.search)
        rows = page.rows
        if isinstance(rows, list) and self._templates[page.type].only_counts_rows:
            rows = counted_if_large(rows)  # a preview's groups are whole, for any later template
        return payload.encode(rows, self.of_parent(page), self.of_refs(page), others)

    def _former(self, page: DesiredPage) -> bytes:
        """Encode the rows for which its sections may have been bought, if those were others."""
        parts = [payload.encode_rows(page.former_rows)] if page.former_rows else []
        if parent := _former_row(page.parent, self._parent_reads[page.type]):
            parts.append(b'"of_parent":%b' % parent)
        refs = zip(self._config.types[page.type].refs, page.refs, strict=False)
        rows = {name: _former_row(ref, self._ref_reads[page.type]) for name, ref in refs}
        if of_refs := {name: orjson.Fragment(row) for name, row in rows.items() if row}:
            parts.append(b'"of_refs":%b' % orjson.dumps(of_refs))
        if of_lists := self._former_members(page):
            parts.append(b'"of_lists":%b' % orjson.dumps(of_lists))
        return b",".join(parts)

    def _former_members(self, page: DesiredPage) -> dict[str, list[orjson.Fragment]]:
        found = {}
        for name, reads in self._templates[page.type].list_reads.items():
            members = self._members.of(page, name).members if _is_whole_row(reads) else ()
            if any(rows := [_former_row(member, reads) for member in members]):
                found[name] = [orjson.Fragment(row or b"null") for row in rows]
        return found

    def context(self, page: DesiredPage, refs: Collection[str] | None = None) -> payload.Context:
        """Return what a page's patterns see while it is planned, with only these refs."""
        parent, own = self.of_parent(page), self._own(page)
        if own or page.refs or not (page.rows and isinstance(page.rows, bytes)):
            encoded = payload.encode(page.rows, parent, self.of_refs(page, refs), own)
            return payload.decode(encoded, self._config, page.type)
        # Most pages differ from their siblings only in their rows.
        if (shared := self._contexts.get((page.type, parent))) is None:
            shared = payload.decode(payload.encode(b"{}", parent, {}), self._config, page.type)
            self._contexts[page.type, parent] = shared
        return {**shared, "row": payload.row_of(page.rows, self._config.types[page.type], ())}

    def date_of(self, page: DesiredPage) -> float | None:
        """Return when a page may be published, changed or not. For a bad date that is never."""
        if self._config.types[page.type].publish_after is None:
            return None
        try:
            return self._templates[page.type].publish_after(self.context(page))
        except PageError:
            return math.inf

    def of_parent(self, page: DesiredPage) -> bytes | None:
        return self._of_page(page.parent, self._parent_reads[page.type]) if page.parent else None

    def of_refs(
        self, page: DesiredPage, only: Collection[str] | None = None
    ) -> dict[str, bytes | None]:
        if not page.refs:
            return {}
        names, reads = self._config.types[page.type].refs, self._ref_reads[page.type]
        return {
            name: self._of_page(ref, reads) if ref and ref.rows else None
            for name, ref in zip(names, page.refs, strict=False)
            if only is None or name in only
        }

    def of_lists(self, page: DesiredPage) -> bytes:
        """Encode the lists that are read, and the keys of the related pages."""
        lists = []
        for name, reads in self._templates[page.type].list_reads.items():
            picked = self._members.of(page, name)
            items = self._items(picked, reads)
            if picked.distances and "distance" in reads.facts:
                pairs = zip(items, picked.distances, strict=True)
                items = [b'%b,"distance":%r}' % (item[:-1], far) for item, far in pairs]
            lists.append(b'"%b":[%b]' % (name.encode(), b",".join(items)))
        return b'"lists":{%b}%b' % (b",".join(lists), self._related(page))

    def digest_of_lists(self, page: DesiredPage) -> str:
        """Every plan needs this of every page, so a list that pages share is digested once."""
        parts = [self._related(page)]
        for name, reads in self._templates[page.type].list_reads.items():
            picked = self._members.of(page, name)
            if picked.is_shared:
                if (part := self._shared.get(id(picked))) is None:
                    items = b"".join(self._items(picked, reads))
                    part = self._shared[id(picked)] = digest(items).encode()
            else:
                part = digest(b"".join(self._items(picked, reads))).encode()
            distances = picked.distances if "distance" in reads.facts else None
            parts += name.encode(), part, orjson.dumps(distances or None)
        return digest(b"\0".join(parts))

    def nameless(self, listable: Mapping[str, list[DesiredPage]]) -> set[DesiredPage]:
        """Find the pages that a list would show by a title or label that fails or is empty.

        Only members are named, unless one of them is at fault: any page may then take its place.
        """
        found: set[DesiredPage] = set()
        for type_name, templates in self._templates.items():
            for name, reads in templates.list_reads.items():
                listed_type = self._config.types[type_name].lists[name].type
                for fact in reads.facts & {"title", "label"}:
                    field = self._field_of(fact, listed_type)
                    members = self._members.listed_in(type_name, name)
                    if any(self._lacks(member, field) for member in members):
                        found.update(p for p in listable[listed_type] if self._lacks(p, field))
        return found

    def _lacks(self, page: DesiredPage, field: str) -> bool:
        return not (page.is_stand_in or self.name(page, field))

    def _items(self, picked: Picked, reads: ItemReads) -> list[bytes]:
        known = self._encoded[reads]
        return [known.get(member) or self._of_page(member, reads) for member in picked.members]

    def _related(self, page: DesiredPage) -> bytes:
        own = self._config.types[page.type]
        if not own.related:
            return b""
        keys = [member.key for member in self._members.of(page, own.related).members[:MAX_RELATED]]
        return b',"related":%b' % orjson.dumps([own.lists[own.related].type, keys])

    def _own(self, page: DesiredPage) -> list[bytes]:
        own = [b'"dates":%b' % orjson.dumps(page.dates)] if page.dates else []
        if self._templates[page.type].reads_page:
            own.append(b'"page":%b' % orjson.dumps({"key": page.key, "url": page.path}))
        return own

    def _of_page(self, other: DesiredPage, reads: ItemReads) -> bytes:
        known = self._encoded[reads]
        if other in known:
            return known[other]
        facts: dict[str, object] = {"page": other.name}
        if "url" in reads.facts:
            facts["url"] = other.path
        if "title" in reads.facts:
            facts["title"] = self.name(other, "title")
        if "label" in reads.facts:
            facts["label"] = self.name(other, self._field_of("label", other.type))
        if "row" in reads.facts and other.rows:
            facts["row"] = _row(other.first_row, reads.columns)
            if other.dates:
                facts["dates"] = other.dates
        known[other] = compact_json(facts)
        return known[other]

    def _field_of(self, fact: str, type_name: str) -> str:
        """A page with no `label` goes by its title."""
        return "title" if self._config.types[type_name].label is None else fact

    def name(self, page: DesiredPage, field: str) -> str | None:
        """Return a title or label, or None if it fails. The page says why when it is drafted."""
        name: str | None = getattr(page, field)
        templates = self._templates[page.type]
        if name is not None or page in self._naming or not page.rows:
            return name
        if field == "title" and (templates.title_uses_lists or templates.section_reads.in_title):
            if self._config.types[page.type].label is None:
                cause = "title: it reads `lists`, so other pages cannot show it; give a `label`"
                raise self._site.error(cause, *self._config.keys_of(page.type), "title")
            return self.name(page, "label")
        self._naming.add(page)
        try:
            context = self.context(page, None if templates.names_use_refs else ())
            name = templates.title(context) if field == "title" else templates.label(context)
        except (PageError, RecursionError):
            return None
        finally:
            self._naming.discard(page)
        # The ledger keeps it for the next plan, and PostgreSQL's text cannot hold a NUL.
        if self._paths_are_final and not templates.names_use_refs and "\0" not in name:
            setattr(page, field, name)
        return name


def _is_whole_row(reads: ItemReads) -> bool:
    return "row" in reads.facts and not reads.columns


def _former_row(other: DesiredPage | None, reads: ItemReads) -> bytes | None:
    """Only a row that is read as a whole shows the columns that it has lost."""
    if not (other and other.former_rows and _is_whole_row(reads)):
        return None
    return other.former_rows if isinstance(other.former_rows, bytes) else other.former_rows[0]


def _row(row: bytes, columns: Collection[str] | None) -> object:
    if not columns:  # if none is named, the row is tested as a whole
        return orjson.Fragment(row)
    return {column: cell for column, cell in orjson.loads(row).items() if column in columns}


def row_context(config: SiteConfig, page: DesiredPage) -> payload.Context:
    """Return a page's row and its parent's, even if the page cannot be made."""

    def row_of(other: DesiredPage) -> object:
        if not other.rows:
            return other.bad_row or {}
        return payload.row_of(other.first_row, config.types[other.type], other.dates)

    def url_of(other: DesiredPage) -> str | None:
        """Until it has had its turn in this plan, a page is where the last plan put it."""
        return other.path or other.wanted_path or (other.known.path if other.known else None)

    above = page.parent
    parent = above and {"url": url_of(above), "row": row_of(above)}
    named = payload.naming(config, config.locale_of(page.type), page.type, page.key)
    return {"row": row_of(page), "parent": parent, "page": named | {"key": page.key}}
