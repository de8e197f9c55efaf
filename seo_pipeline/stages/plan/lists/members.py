"""Which pages a list may hold, and the members of every page's lists."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import orjson

from seo_pipeline.config.lists import PageList
from seo_pipeline.config.project import Site
from seo_pipeline.content import payload
from seo_pipeline.content.ordering import column_of, key_order
from seo_pipeline.content.templates.row_expressions import ListFilter
from seo_pipeline.domain.errors import PageError
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.lists.selection import NOTHING, Cells, ListError, Picked, Selection
from seo_pipeline.stages.plan.reading.groups import with_items

_FAULTY_SHARE = 0.1
"""If more of its rows than this cannot be used, the fault is the list's and not theirs."""


class Members:
    def __init__(self, site: Site) -> None:
        self._site, self._types = site, site.config.types
        self._picked: dict[tuple[str, str], Mapping[DesiredPage, Picked]] = {}
        self._cells: dict[DesiredPage, dict[str, object]] = {}
        self._columns: dict[str, set[str]] = {name: set() for name in self._types}
        for name, page_type in self._types.items():
            for listed in page_type.lists.values():
                self._columns[name].update(_own_columns(listed))
                self._columns[listed.type].update(_listed_columns(listed))
        self.problems: list[str] = []

    def of(self, page: DesiredPage, name: str) -> Picked:
        return self._picked[page.type, name].get(page, NOTHING)

    def listed_in(self, type_name: str, name: str) -> set[DesiredPage]:
        """Return the pages that are in this list on any page."""
        distinct = {id(picked): picked.members for picked in self._picked[type_name, name].values()}
        return set().union(*distinct.values())

    def pick(
        self,
        listing: Mapping[str, Sequence[DesiredPage]],
        listable: Mapping[str, list[DesiredPage]],
    ) -> None:
        """Fill the lists of the `listing` pages. Both are given by their types' names."""
        self.problems = []
        for type_name, candidates in listable.items():
            by_key = key_order(self._site.config.locale_of(type_name).language)
            candidates.sort(key=lambda page: by_key(page.key))
        for type_name, pages in listing.items():
            for name, listed in self._types[type_name].lists.items():
                keys = *self._site.config.keys_of(type_name), "lists", name
                try:
                    self._picked[type_name, name] = self._pick(
                        listed, pages, listable[listed.type], name
                    )
                except ListError as error:
                    raise self._site.error(f"lists.{name}: {error}", *keys, error.key) from None
        self._cells.clear()

    def _pick(
        self, listed: PageList, pages: Sequence[DesiredPage], listable: list[DesiredPage], name: str
    ) -> Mapping[DesiredPage, Picked]:
        size, faults = len(listable), dict[DesiredPage, ListError]()
        if listed.where:
            listable = list(filter(self._where(listed, faults), listable))
        language = self._site.config.locale_of(listed.type).language
        selection = Selection(listed, self._cells_of(listable), language, faults)
        picked = selection.for_pages(self._cells_of(pages))
        of_type = {page.type: size if page.type == listed.type else len(pages) for page in faults}
        for type_name, count in of_type.items():
            own = [error for page, error in faults.items() if page.type == type_name]
            if len(own) > max(_FAULTY_SHARE * count, 1) or len(own) == count:
                raise own[0]
        self.problems += [f"lists.{name}: {error}; it is left out" for error in faults.values()]
        return picked

    def _where(
        self, listed: PageList, faults: dict[DesiredPage, ListError]
    ) -> Callable[[DesiredPage], bool]:
        config = self._site.config
        where = ListFilter(config, config.locale_of(listed.type), listed.where or "")
        page_type = self._types[listed.type]

        def lets_in(page: DesiredPage) -> bool:
            try:
                return where(payload.row_of(page.first_row, page_type, page.dates))
            except PageError as error:
                faults[page] = ListError("where", f"`where` fails for {page.name}: {error.cause}")
                return False

        return lets_in

    def _cells_of(self, pages: Iterable[DesiredPage]) -> Cells:
        found = {}
        for page in pages:
            if (cells := self._cells.get(page)) is None:
                columns = self._columns[page.type]
                row = orjson.loads(page.first_row) if columns else {}
                if group_by := self._types[page.type].group_by:
                    row = with_items(row, group_by, page.key)
                cells = self._cells[page] = {column: row.get(column) for column in columns}
            found[page] = cells
        return found


def _own_columns(listed: PageList) -> list[str]:
    return [*listed.match.values(), *listed.measured, *filter(None, [listed.keys])]


def _listed_columns(listed: PageList) -> list[str]:
    return [*listed.match, *listed.measured, *map(column_of, listed.order_by)]
