"""The rows under a sheet's header as they look: merged cells, hidden rows and links."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from seo_pipeline.config.sources import Source
from seo_pipeline.domain.wording import rows_named
from seo_pipeline.sheets.model import Allowance, Sheet
from seo_pipeline.sources.headers import Names, fold

Rows = Iterator[tuple[int, list[str]]]

_UNSPOKEN = re.compile(r"^(?:https?://|mailto:|tel:)?(?:www\.)?|/$")


class Body:
    """One pass over the rows. `notices` is complete once that has ended."""

    def __init__(
        self, sheet: Sheet, after: int, columns: Mapping[str, int], source: Source, names: Names
    ) -> None:
        self._sheet, self._details, self._source = sheet, sheet.details, source
        self._columns, self._places = columns, list(columns.values())
        self._used = set(map(fold, names.certain | names.possible))
        self._links: dict[int, dict[int, str]] = defaultdict(dict)
        for (number, at), address in self._details.links.items():
            if number > after:
                self._links[number][at] = address
        self.link_columns = self._name_links() if source.links else {}
        """The place of the column whose addresses each one holds. They follow a row's cells."""
        self._hidden: list[int] = []
        self._banners: list[int] = []
        self._lost = Counter[int]()

    def rows(self, rows: Rows, allowance: Allowance) -> Rows:
        if self._details.merges:
            rows = self._merged(rows, allowance)
        if self._details.hidden or self._links or self.link_columns:
            rows = self._shown(rows)
        return rows

    def faults(self) -> dict[int, str]:
        """The fault of each row in which the site would take a formula for an empty cell."""
        used = {at: n for n, at in self._columns.items() if not self._used or fold(n) in self._used}
        return {
            number: f"{used[at]!r} is a formula with no saved result; "
            "open the workbook in a spreadsheet program and save it"
            for number, at in self._details.uncalculated
            if at in used
        }

    def notices(self) -> Iterator[str]:
        if not self._details.is_known:
            unseen = "merged cells, hidden rows and links cannot be seen in this kind of workbook"
            yield f"{unseen}; save it as .xlsx if it has any"
        if self._banners:
            cause = "one cell merged across the table is a note or a heading, and is left out"
            yield f"{cause}: {rows_named(self._banners)}; unmerge it to make it a row"
        if self._hidden and self._source.hidden_rows is None:
            count = (
                "1 hidden row is"
                if len(self._hidden) == 1
                else f"{len(self._hidden):,} hidden rows are"
            )
            remedy = (
                "set the source's `hidden_rows` to false to leave them out, or true to keep them"
            )
            yield f"{count} read like any other ({rows_named(self._hidden)}); {remedy}"
        for name, at in self._columns.items():
            if self._lost[at] and fold(name) in self._used:
                cause = f"{name!r} has links whose address is not their text ({self._lost[at]:,})"
                yield f"{cause}; set the source's `links: true` for a column {name + ' link'!r}"

    def _name_links(self) -> dict[str, int]:
        """A column that the site asks for stays when its last link goes."""
        linked = {at for row in self._links.values() for at in row}
        taken, found = set(map(fold, self._columns)), {}
        for column, at in self._columns.items():
            name = f"{column} link 2" if fold(f"{column} link") in taken else f"{column} link"
            if fold(name) not in taken and (at in linked or fold(name) in self._used):
                found[name] = at
        return found

    def _merged(self, rows: Rows, allowance: Allowance) -> Rows:
        """Give a merged cell's text to all that it covers, in the rows that hold anything else."""
        starts: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        for (top, left), (bottom, right) in sorted(self._details.merges.items()):
            starts[top].append((left, right, bottom))
        covered: dict[int, tuple[int, str, str | None]] = {}
        characters = self._sheet.characters
        for number, cells in rows:
            covered = {at: cover for at, cover in covered.items() if cover[0] >= number}
            reach, is_banner = -1, False
            for left, right, bottom in starts.get(number, ()):
                if not reach < left < len(cells) or left in covered or not cells[left].strip():
                    continue
                places = self._places[
                    bisect_left(self._places, left) : bisect_right(self._places, right)
                ]
                if is_banner := not covered and self._is_banner(cells, places):
                    self._banners.append(number)
                    break
                link, reach = self._links.get(number, {}).get(left), right
                covered |= dict.fromkeys(places, (bottom, cells[left], link))
            for at, (_, text, link) in covered.items():
                cells[at] = text
                characters += len(text) + len(link or "")
                if link:
                    self._links[number][at] = link
            allowance.check_text(characters)
            if not is_banner:
                yield number, cells

    def _is_banner(self, cells: list[str], places: list[int]) -> bool:
        if len(places) < 2 or not (
            places[0] == self._places[0] or 2 * len(places) > len(self._places)
        ):
            return False
        label, *others = (text.strip().casefold() for text in cells if text.strip())
        stop = self._source.stop_at  # which must find its row, to leave out those below it too
        return not others and not (stop and label.startswith(stop.casefold()))

    def _shown(self, rows: Rows) -> Rows:
        for number, cells in rows:
            if number in self._details.hidden:
                self._hidden.append(number)
                if self._source.hidden_rows is False:
                    continue
            links = self._links.get(number, {})
            if self._source.links is None:
                self._lost.update(_differing(links.items(), cells))
            yield number, cells + [links.get(at, "") for at in self.link_columns.values()]


def _differing(links: Iterable[tuple[int, str]], cells: Sequence[str]) -> Iterator[int]:
    for at, address in links:
        if at < len(cells) and _bare(address) != _bare(cells[at]):
            yield at


def _bare(address: str) -> str:
    return _UNSPOKEN.sub("", address.strip().lower())
