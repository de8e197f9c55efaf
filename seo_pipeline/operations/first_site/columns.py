"""What a column holds, judged by its header and its cells."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import Any

from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.wording import suggest
from seo_pipeline.operations.first_site import vocabulary as words
from seo_pipeline.sources.cells.amounts import figure_in
from seo_pipeline.sources.cells.dates import parse_date
from seo_pipeline.sources.cells.parsers import parse_json, parse_list
from seo_pipeline.sources.headers import fold

_SAMPLED = 500
_NEARLY_ALL = 0.9
_LONGEST_LINE = 120
_SEEN_OF_A_CELL = 2_000
_LONGEST_TAG = 40
_URL = re.compile(r"https?://\S+\Z")
_NEXT_URL = re.compile(r"[,;|] ?https?://")
_PICTURE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|svg)(?:[?#]|\Z)", re.IGNORECASE)
_MARKUP = re.compile(
    r"</(?:p|li|ul|div|span|b|i|a|em|strong|h[1-6])>|<br ?/?>|&lt;/p&gt;", re.IGNORECASE
)
_CODE = re.compile(
    r"(?=.*\d)(?=.*[A-Za-z#])[\w#][-\w./:]{0,39}\Z|[A-Z][-A-Z]{0,4}\Z|[a-z]+(?:[-_][a-z]+)+\Z"
)
_PADDED = re.compile(r"0\d|\+\d{7}|\d{16}")
_WORD = re.compile(r"[^\W\d_]{2}|[^\W\x00-\u2e7f]")
_BRACKET = re.compile(r"[(\[{][^)\]}]*[,;|]")
_SWITCHES = {"true", "false", "yes", "no"}


class Kind(Enum):
    EMPTY = auto()
    TEXT = auto()
    PROSE = auto()
    HTML = auto()
    NUMBER = auto()
    DATE = auto()
    BOOLEAN = auto()
    URL = auto()
    LIST = auto()
    JSON = auto()


def parses(parse: Callable[..., Any], cell: str, *options: object) -> bool:
    try:
        parse(cell, *options)
    except ValueError:
        return False
    return True


def number_in(cell: str) -> float | None:
    """Read it with either decimal mark. Only the whole table can say which is right."""
    value = figure_in(cell, ".")
    return figure_in(cell, ",") if value is None else value


def is_number(cell: str) -> bool:
    return number_in(cell) is not None


def is_date(cell: str) -> bool:
    return not is_number(cell) and any(parses(parse_date, cell, first) for first in (True, False))


class Column:
    def __init__(self, name: str, place: int, cells: Sequence[str | None]) -> None:
        self.name, self.place, self.cells = name, place, cells
        self.counts = Counter(filter(None, cells))
        self.filled = self.counts.total() / len(cells) if cells else 1.0
        """The share of its cells that are not empty."""
        self.variety = len(self.counts) / len(cells) if cells else 1.0
        """This is 1 if each row has a cell of its own."""
        self.sample = list(self.counts)[:: len(self.counts) // _SAMPLED + 1]

    def __repr__(self) -> str:
        return repr(self.name)

    def __eq__(self, other: object) -> bool:
        """Some of a column's rows, such as one for each page, are still that column."""
        return isinstance(other, Column) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def says(self, vocabulary: words.Words) -> float:
        """Score its header against these words: 0 for none, over 1 if it is just one of them."""
        return words.match(self.name, vocabulary)

    def of_rows(self, rows: Iterable[int], *, is_alike: bool = True) -> "Column":
        """Return these rows of it. With `is_alike` they keep its kind, which is not judged anew."""
        part = Column(self.name, self.place, [self.cells[at] for at in rows])
        if is_alike:
            part.kind = self.kind
        return part

    def share(self, test: Callable[[str], object]) -> float:
        """Return the share of its different cells that pass."""
        passing = sum(bool(test(cell[:_SEEN_OF_A_CELL])) for cell in self.sample)
        return passing / max(1, len(self.sample))

    @cached_property
    def length(self) -> float:
        return sum(map(len, self.sample)) / max(1, len(self.sample))

    @cached_property
    def items(self) -> Counter[str]:
        """The items of its cells, read as lists."""
        found: Counter[str] = Counter()
        for cell, count in self.counts.items():
            found.update(dict.fromkeys(parse_list(cell) or (), count))
        return found

    @cached_property
    def kind(self) -> Kind:
        if not self.counts:
            return Kind.EMPTY if self.cells else Kind.TEXT
        if all(cell[0] in "[{" and parses(parse_json, cell) for cell in self.sample):
            return Kind.LIST if all(map(_is_list_of_text, self.sample)) else Kind.JSON
        if all(map(is_number, self.sample)):
            return Kind.NUMBER
        if all(map(is_date, self.sample)):
            return Kind.DATE
        if {cell.lower() for cell in self.sample} <= _SWITCHES:
            return Kind.BOOLEAN
        if self.share(lambda cell: _URL.match(_NEXT_URL.split(cell)[0])) >= _NEARLY_ALL:
            return Kind.LIST if self.share(_NEXT_URL.search) else Kind.URL
        if self.says(("html",)) or self.share(_MARKUP.search) > 1 - _NEARLY_ALL:
            return Kind.HTML if not self.says(words.NAME) else Kind.TEXT
        if self._lists_items():
            return Kind.LIST
        return Kind.PROSE if self.length > _LONGEST_LINE else Kind.TEXT

    def _lists_items(self) -> bool:
        if self.says(words.NAME) or not all(parses(parse_list, cell) for cell in self.counts):
            return False
        several = self.share(lambda cell: re.search("[,;|]", cell))
        if not several or sum(map(len, self.items)) > _LONGEST_TAG * len(self.items):
            return False
        # A comma may be part of one value, as in "Fats, oils", so it takes more to count.
        is_plural = self.name.lower().endswith("s") and not self.says(words.CONTACT)
        uses = sum(len(parse_list(cell) or ()) for cell in self.counts) / max(1, len(self.items))
        if self.says(words.TAGS):
            return is_plural or uses >= 2
        is_marked = self.share(lambda cell: re.search("[;|]", cell)) > several / 2
        return (is_plural or is_marked) and uses >= 2 and not self.share(_BRACKET.search)

    @cached_property
    def is_named_as_key(self) -> bool:
        *_, last = "", *words.words_in(self.name)
        is_joined = self.variety == 1 and words.JOINED_ID.fullmatch(last)
        is_named = self.says(words.KEY) or words.match(last, words.NUMBERING) or is_joined
        return bool(is_named) and not self.says(words.NAME) > 1 and not self._counts_rows

    @property
    def _counts_rows(self) -> bool:
        is_serial = set(words.words_in(self.name)) <= {*words.NUMBERING, *words.SERIAL}
        return is_serial and all(cell == str(at) for at, cell in enumerate(self.cells, 1))

    @property
    def may_be_amount(self) -> bool:
        """Only its place as the first column suggests that it is a code."""
        return self.kind is Kind.NUMBER and not (self.is_named_as_key or self.share(_PADDED.match))

    @cached_property
    def is_code(self) -> bool:
        """Whether its cells identify something, and are not for reading or calculating."""
        if self.kind is Kind.NUMBER:
            if self.share(_PADDED.match):
                return True
            is_leading = self.place == 0 and not self.says(words.AMOUNT + words.YEAR)
            is_named = self.is_named_as_key or (is_leading and not self.is_row_place)
            return is_named and all(map(str.isdigit, (c.lstrip("-") for c in self.sample)))
        if self.kind is not Kind.TEXT:
            return False
        if self.is_named_as_key:
            return self.share(lambda cell: cell.count(" ") > 1) < 0.5
        is_uniform = len(self.counts) > 20 and len(set(map(len, self.counts))) == 1
        looks_so = self.share(_CODE.match) >= _NEARLY_ALL or (
            is_uniform and not self.share(lambda cell: " " in cell or not cell.isascii())
        )
        return bool(looks_so) and not self.says(words.NAME + words.AMOUNT)

    @property
    def is_row_place(self) -> bool:
        """A rank or a row's number passes to another row when one is added."""
        is_named = self.says(words.ROW_PLACE) or self.name == "#" or self._counts_rows
        return self.kind is Kind.NUMBER and bool(is_named) and not self.is_named_as_key

    @cached_property
    def is_year(self) -> bool:
        if self.kind is not Kind.NUMBER:
            return False
        is_plausible = self.share(re.compile(r"(?:1[6-9]|20)\d\d\Z").match) == 1
        is_named = self.says(words.YEAR) or (is_plausible and not self.says(words.AMOUNT))
        is_named = is_named or (self.says(words.SINCE) and max(map(len, self.sample)) == 4)
        return bool(is_named) and self.share(str.isdigit) == 1

    @cached_property
    def is_wordy(self) -> bool:
        return self.kind is Kind.TEXT and not self.is_code and self.share(_WORD.search) > 0.5

    @cached_property
    def holds_urls(self) -> bool:
        is_list = self.kind is Kind.LIST and bool(self.items) and all(map(_URL.match, self.items))
        return self.kind is Kind.URL or is_list

    @cached_property
    def holds_images(self) -> bool:
        cells = list(self.items) if self.kind is Kind.LIST else self.sample
        pictures = sum(bool(_PICTURE.search(cell)) for cell in cells)
        is_named = self.says(words.IMAGE) and not self.says(("page", "source", "credit", "license"))
        return self.holds_urls and bool(is_named or pictures >= _NEARLY_ALL * len(cells))


def _is_list_of_text(cell: str) -> bool:
    value = parse_json(cell)
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def named(columns: Sequence[Column], names: Iterable[str], option: str) -> list[Column]:
    """Find the columns that an option names, each alone or with commas between them."""
    known = {fold(column.name): column for column in columns}
    known |= {column.name: column for column in columns}
    found = []
    for given in names:
        for name in [given] if given in known or fold(given) in known else given.split(","):
            if (column := known.get(name) or known.get(fold(name))) is None:
                hint = suggest(name, [column.name for column in columns])
                raise InputError(f"{option}: the table has no column {name!r}; {hint}")
            found.append(column)
    return list(dict.fromkeys(found))


def spoken(columns: Iterable[Column]) -> str:
    """Write their headers for a sentence, as `'a', 'b' and 'c'`."""
    *firsts, last = map(repr, columns)
    return f"{', '.join(firsts)} and {last}" if firsts else last
