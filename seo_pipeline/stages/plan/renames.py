"""Finds the pages whose row has a new type or key, so that each stays the page that it was.

It refuses the renames that cannot be followed: of adopted pages, and of a locale to the default.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import orjson

from seo_pipeline.config.locales import as_original
from seo_pipeline.config.pages import OneOffType, PageType
from seo_pipeline.config.project import Site
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.payload import stored_rows
from seo_pipeline.domain.pages import Page, cell_text, split_type
from seo_pipeline.domain.rows import Values
from seo_pipeline.ledger.catalog import revisions
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.known import Known
from seo_pipeline.stages.plan.reading.reader import TypePages, key_in

T = TypeVar("T")


def rename_known(
    ledger: Ledger, site: Site, known: Known, read: Mapping[str, TypePages]
) -> dict[int, str]:
    """Give the known pages their new names, and return the former names by id."""
    if known.config is None:
        return {}
    desired = {name: own.pages for name, own in read.items()}
    before, now = _as_declared(known.config), _as_declared(site.config)
    # The names of these types' pages no longer say which rows they are.
    remade = {
        name for name in before if name not in now or now[name].identity != before[name].identity
    }
    given = {name: site.config.types[name].renamed_from for name in now if name not in before}
    remade.update(filter(None, given.values()))
    left = {
        name: [
            page
            for page in known.pages.get(name, {}).values()
            if name in remade or not (page.removed or page.key in desired[name])
        ]
        for name in before
    }
    if not any(left.values()):
        return {}
    come = {
        name: [page for page in desired[name].values() if _is_new(page, known, remade)]
        for name in now
    }
    matches: dict[int, DesiredPage] = {}
    for old, new, is_sure in _candidates(before, now, given):
        taken = set(matches.values())
        pages = [page for page in left[old] if page.id not in matches]
        rows = [page for page in come[new] if page not in taken]
        if not (pages and (rows or (is_sure and read[new].unplaced))):
            continue
        pair = _Pair(ledger, before[old], now[new], pages, rows)
        matches |= (found := pair.matches() if is_sure else pair.similar_matches())
        is_lost = any(page.id not in found and not page.removed for page in pages)
        if old in remade and is_lost and (is_sure or found):
            _require_sound_rows(site, new, read[new], set(matches.values()))
    former = {page_id: known.by_id[page_id].name for page_id in known.by_id.keys() & matches.keys()}
    names = {page_id: (row.type, row.key) for page_id, row in matches.items()}
    wanted = set(names.values())
    for page in known.by_id.values():
        is_displaced = page.type in remade and page.key in desired.get(page.type, ())
        if page.id not in names and (is_displaced or (page.type, page.key) in wanted):
            former[page.id], names[page.id] = page.name, (page.type, f"{page.key}~{page.id}")
    known.pages = {}
    for page in known.by_id.values():
        page.type, page.key = names.get(page.id, (page.type, page.key))
        known.pages.setdefault(page.type, {})[page.key] = page
    return {n: name for n, name in former.items() if name != known.by_id[n].name}


def _as_declared(config: SiteConfig) -> dict[str, PageType]:
    return {name: config.declared_types[split_type(name)[0]] for name in config.types}


def _require_sound_rows(site: Site, name: str, read: TypePages, matched: set[DesiredPage]) -> None:
    """A page that found no row would be removed, though its row may only be bad."""
    bad = (page for page in read.pages.values() if page.errors and page not in matched)
    causes = [cause for page in bad if not page.excluded for cause in (page.errors or {}).values()]
    if causes := [*causes, *(read.problems if read.unplaced else ())]:
        cause = "its name or key has changed, and a bad row cannot be given its page; mend it"
        raise site.error(f"{cause}: {causes[0]}", *site.config.keys_of(name))


def _is_new(page: DesiredPage, known: Known, remade: set[str]) -> bool:
    same_name = known.pages.get(page.type, {}).get(page.key)
    return not page.excluded and (page.type in remade or not same_name or same_name.removed)


def _candidates(
    before: Mapping[str, PageType], now: Mapping[str, PageType], given: Mapping[str, str | None]
) -> Iterator[tuple[str, str, bool]]:
    """Yield each former and present type that may share rows, likeliest first, and if they must."""
    yield from ((old, new, True) for new, old in given.items() if old and old in before)
    yield from ((name, name, True) for name in before if name in now)

    def likeness(pair: tuple[str, str]) -> tuple[bool, bool]:
        was, own = before[pair[0]], now[pair[1]]
        return was.url == own.url, was.template == own.template

    pairs = [(old, new) for old in before for new in now if old != new]
    pairs = [(old, new) for old, new in pairs if split_type(old)[1] == split_type(new)[1]]
    for old, new in sorted(pairs, key=likeness, reverse=True):
        was, own = before[old], now[new]
        is_replaced = old not in now and new not in before
        if isinstance(was, OneOffType) or isinstance(own, OneOffType):
            if is_replaced and type(was) is type(own) and was.url == own.url:
                yield old, new, True
        elif bool(was.group_by) == bool(own.group_by):
            same_rows = was.source.model_dump() == own.source.model_dump()
            if same_rows and was.identity == own.identity:
                yield old, new, True
            elif is_replaced:
                yield old, new, False


@dataclass
class _Pair:
    """The pages that a type has lost, and the rows that a type has gained."""

    ledger: Ledger
    was: PageType
    own: PageType
    pages: list[Page]
    rows: list[DesiredPage]
    """These two have those that are still unmatched."""

    def __post_init__(self) -> None:
        self._all_pages, self._all_rows = self.pages, self.rows

    def matches(self) -> dict[int, DesiredPage]:
        old_key, new_key = self.was.identity, self.own.identity
        if old_key == new_key:
            return self._joined(lambda page: page.key, lambda row: row.key)
        cells, last = self._cells, self._last_cells
        found = self._joined(lambda page: page.key, lambda row: key_in(cells[row], old_key))
        found |= self._joined(lambda page: key_in(last[page.id], new_key), lambda row: row.key)
        had, has = (set[str]().union(*side.values()) for side in (last, cells))
        if not (has.issuperset(old_key) or had.issuperset(new_key)):  # the key column is another
            both = sorted(had & has)
            found |= self._joined(
                lambda page: _texts(last[page.id], both), lambda row: _texts(cells[row], both)
            )
            found |= self._joined(lambda page: page.key, lambda row: row.key, self._is_similar)
        return found

    def similar_matches(self) -> dict[int, DesiredPage]:
        """A bad row has no cells to compare, and goes by its key if the others did."""
        by_id, found = {page.id: page for page in self._all_pages}, self.matches()
        alike = {n: row for n, row in found.items() if self._is_similar(by_id[n], row)}
        return alike and alike | {n: row for n, row in found.items() if not row.rows}

    def _joined(
        self,
        of_page: Callable[[Page], Hashable],
        of_row: Callable[[DesiredPage], Hashable],
        accepts: Callable[[Page, DesiredPage], bool] = lambda page, row: True,
    ) -> dict[int, DesiredPage]:
        """Pair those that alone have a value, and leave the rest for the next try."""
        live = [page for page in self.pages if not page.removed]
        pages = _alone(self.pages, of_page) | _alone(live, of_page)
        rows = _alone(self.rows, of_row)
        pairs = ((pages[value], rows[value]) for value in pages.keys() & rows.keys())
        found = {page.id: row for page, row in pairs if accepts(page, row)}
        taken = set(found.values())
        self.pages = [page for page in self.pages if page.id not in found]
        self.rows = [row for row in self.rows if row not in taken]
        return found

    def _is_similar(self, page: Page, row: DesiredPage) -> bool:
        old, new = (
            set(map(cell_text, side.values())) - {"None"}
            for side in (self._last_cells[page.id], self._cells[row])
        )
        return len(old & new) > min(len(old), len(new)) / 2

    @cached_property
    def _cells(self) -> dict[DesiredPage, Values]:
        rows = self._all_rows
        return {row: as_original(orjson.loads(row.first_row)) if row.rows else {} for row in rows}

    @cached_property
    def _last_cells(self) -> dict[int, Values]:
        ids = [page.id for page in self._all_pages]
        with self.ledger.read() as tx:
            stored = revisions.last_payloads(tx, ids)
        return {n: as_original(stored_rows(stored[n])[0][0]) if n in stored else {} for n in ids}


def _alone(items: list[T], value_of: Callable[[T], Hashable]) -> dict[Hashable, T]:
    values = list(map(value_of, items))
    counts = Counter(values)
    return {v: item for v, item in zip(values, items, strict=True) if v and counts[v] == 1}


def _texts(cells: Values, columns: list[str]) -> tuple[str, ...]:
    return tuple(cell_text(cells.get(column)) for column in columns) if cells else ()


def keep_pins(ledger: Ledger, pages: list[DesiredPage]) -> list[DesiredPage]:
    """A rename or a new locale is no new input, so it lifts no pin.

    Return the pages that need only a new hash.
    """
    pinned = [p for p in pages if p.known and p.known.pinned and not p.known.removed and p.rows]
    with ledger.read() as tx:
        stored = revisions.last_payloads(tx, [page.id for page in pinned])
    kept = []
    for page in pinned:
        assert page.known
        last = stored_rows(stored[page.id])[0][0] if page.id in stored else {}
        row = orjson.loads(page.first_row)
        if last and all(last[column] == row[column] for column in last.keys() & row.keys()):
            page.known.input_hash, page.path = page.input_hash, page.known.path
            kept.append(page)
    return kept


def keyed_by(page_type: PageType) -> str:
    return ", ".join(page_type.identity)


def require_same_names(site: Site, known: Known) -> None:
    """What was adopted for a page is found by its name, so that must still mean the same row."""
    types = site.config.declared_types
    for found in known.adoptions:
        if found.page and found.path not in known.redirects:
            name = found.page.partition("/")[0]
            if name not in types or keyed_by(types[name]) != found.keyed_by:
                cause = f"{found.path} was adopted for {found.page}, whose type or key has changed"
                raise site.error(f"{cause}; run `seo-pipeline adopt` again", "page_types")


def require_same_default(site: Site, known: Known) -> None:
    """Pages go by their names, so one language's would take over the URLs of another's."""
    code = site.config.language
    was = known.config and known.config.locale_named(code)
    if was and not was.is_default and was.language.lower() == code.lower():
        cause = f"language: {code} is one of the site's `locales`, whose pages under {was.prefix}"
        remedy = "take it out of `locales` and redirect its URLs first"
        raise site.error(f"{cause} would go without redirects; {remedy}", "language")
