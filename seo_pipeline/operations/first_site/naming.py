"""Which columns give a page its title."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from seo_pipeline.operations.first_site import vocabulary as words
from seo_pipeline.operations.first_site.columns import Column, Kind, spoken
from seo_pipeline.operations.first_site.features import find_position

_MOSTLY = 0.5
_A_CATEGORY = 0.2
"""Text with less variety than this sorts the rows, and does not name them."""
_FEW_TWINS, _MOST_TWINS = 0.1, 200
_LONGEST_QUALIFIER = 40
_ASIDES = ("comment", "comments", "note", "notes")
_MAKERS = ("artist", "author", "director", "team")
_WARES = ("product", "item", "produkt", "artikel")
_PLAIN_NAMES = ("common", "full", "display", "english", "en")


@dataclass
class Name:
    parts: list[Column]
    reason: str
    joiner: str = " "
    is_sure: bool = True
    qualifiers: list[Column] = field(default_factory=list)
    """These tell apart the pages of one name."""
    twins: list[str] = field(default_factory=list)
    """If only a few names are shared, only these get the qualifiers."""


def find_name(columns: Sequence[Column]) -> Name:
    best = max(columns, key=_rank)
    if not (_is_called_name(best) and best.says(words.NAME) > 1) and (pair := _pair(columns)):
        return pair
    if _is_called_name(best):
        return Name([best], "its header says that it is a name")
    if best.is_wordy and (best.variety >= _A_CATEGORY or best.says(words.THING + words.NAME)):
        return Name([best], "it is the readable text that best tells the rows apart")
    for column in columns:
        is_private = column.says(words.CONTACT + words.SECRET)
        if column.kind is Kind.TEXT and column.variety > 1 - _FEW_TWINS and not is_private:
            return Name([column], "no column holds names, and this is the nearest")
    return Name([best], "no column holds names", is_sure=False)


def _is_called_name(column: Column) -> bool:
    if column.kind not in (Kind.TEXT, Kind.PROSE) or column.filled < _MOSTLY:
        return False
    # `country_name` holds a name, but not this row's, and so it repeats.
    said = column.says(words.NAME)
    leads = column.place == 0 and column.share(lambda cell: cell[-1].isdigit()) < 1
    is_own = column.variety >= _MOSTLY or leads or column.says(_WARES) > 0
    return said > 1 or (said > 0 and column.is_wordy and is_own)


def _rank(column: Column) -> tuple[object, ...]:
    is_called = _is_called_name(column)
    is_exact = is_called and (column.says(words.NAME) > 1 or column.says(_PLAIN_NAMES) > 0)
    is_fit = column.is_wordy and column.filled >= _MOSTLY
    is_aside = column.says(words.CONTACT + words.NO_CATEGORY + _ASIDES)
    score = column.variety + 0.3 * (column.says(words.THING) > 1) - 0.02 * min(column.place, 15)
    score -= 0.6 * bool(is_aside) + column.length / 200
    score += 0.5 * (column.kind is Kind.TEXT)
    is_plain = column.kind in (Kind.TEXT, Kind.DATE, Kind.NUMBER)
    is_secret = column.says(words.SECRET) > 0
    return is_exact and column.variety >= _MOSTLY, is_called, is_fit, not is_secret, is_plain, score


def _pair(columns: Sequence[Column]) -> Name | None:
    texts = [column for column in columns if column.kind is Kind.TEXT and column.filled > _MOSTLY]
    others = [column for column in texts if _is_called_name(column)]
    for firsts, seconds, joiner in words.PAIRS:
        first = next((column for column in texts if column.says(firsts)), None)
        second = next((col for col in texts if col.says(seconds) and col is not first), None)
        if first and second and set(others) <= {first, second} and _are_alike(first, second):
            return Name([first, second], "together they make a name", joiner)
    return None


def _are_alike(first: Column, second: Column) -> bool:
    """`first_name` goes with `last_name`, and not with `last_seen_in`."""
    return words.words_in(first.name)[1:] == words.words_in(second.name)[1:]


def qualify(name: Name, pages: Sequence[Column], key: Sequence[Column]) -> None:
    """Add what tells the pages of one name apart. The columns have a cell for each page."""
    of_page = {column.name: column for column in pages}
    cells = zip(*(of_page[part.name].cells for part in name.parts), strict=True)
    titles = [repr(title).casefold() for title in cells]
    counts = Counter(titles)
    if not (twins := [at for at, title in enumerate(titles) if counts[title] > 1]):
        return
    first = of_page[name.parts[0].name].cells
    shared = sorted({cell for at in twins if (cell := first[at])})
    if len(twins) <= _FEW_TWINS * len(titles) and len(shared) <= _MOST_TWINS and not name.parts[1:]:
        name.twins = shared

    def parts_them(columns: Sequence[Column]) -> bool:
        rows = {(titles[at], *(of_page[col.name].cells[at] for col in columns)) for at in twins}
        return len(rows) == len(twins)

    def is_filled(column: Column) -> bool:
        return all(column.cells[at] for at in twins) if name.twins else column.filled == 1

    telling = (col for col in sorted(pages, key=_telling, reverse=True) if _telling(col))
    if best := next((col for col in telling if is_filled(col) and parts_them([col])), None):
        name.qualifiers = [best]
    else:
        position = find_position(key)
        name.qualifiers = [col for col in key if col not in (*name.parts, *position)]
        for spare in name.qualifiers[::-1]:
            if (others := [col for col in name.qualifiers if col is not spare]) and parts_them(
                others
            ):
                name.qualifiers = others
    if name.qualifiers:
        name.reason += f", with {spoken(name.qualifiers)} since {len(twins):,} pages share a name"


def _telling(column: Column) -> float:
    """How well it would do in brackets after a name, as a state or a year does."""
    if column.kind is not Kind.TEXT:
        return 2 * column.is_year
    is_fit = column.length <= _LONGEST_QUALIFIER and not column.says(words.NO_CATEGORY)
    return is_fit * max(2 * column.says(words.PLACE), column.says(words.CATEGORY + _MAKERS))
