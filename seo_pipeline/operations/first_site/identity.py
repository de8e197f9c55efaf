"""Which columns identify a page, so that it keeps its URL when its row is edited.

An edit to a key makes another page, with no redirect. So amounts, ranks, rows' numbers and
postcodes are avoided, even where they are unique today.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.pages import MAX_KEY_LENGTH, page_key
from seo_pipeline.operations.first_site import vocabulary as words
from seo_pipeline.operations.first_site.columns import Column, Kind, spoken
from seo_pipeline.operations.first_site.features import find_position
from seo_pipeline.operations.first_site.naming import Name

_NEARLY_FULL = 0.99
_COMBINED = 10
_ADDED_TO_CODE, _ADDED_TO_NAME = 4, 2
_ROWS_OF_A_LOG = 3
"""With this many rows for each name, and no key, the rows are records about the named thing."""


@dataclass
class Identity:
    columns: list[Column]
    reason: str
    is_grouped: bool = False
    is_safe: bool = False


def find_identity(columns: Sequence[Column], name: Name, place: str) -> Identity:
    usable = [column for column in columns if _fits([column]) and not column.says(words.SECRET)]
    if not any(column.kind is not Kind.EMPTY for column in usable):
        raise InputError("no column is short enough to identify a row; add an id column", place)
    codes = sorted(filter(_may_be_key, usable), key=_code_rank, reverse=True)
    for code in codes:
        if code.variety == 1 and not code.may_be_amount:
            return Identity([code], "it is a code that each row has, and no two share", False, True)
    # Better that a rare row waits for its name than that every key holds something unsteady.
    full = [col for col in usable if col.filled >= (_NEARLY_FULL if col in name.parts else 1)]
    parts = [part for part in name.parts if part in full]
    if name.is_sure and parts == name.parts and _is_unique(parts):
        return Identity(parts, "no code tells the rows apart, and the name does")
    for column in full:
        is_address = column.kind is Kind.URL and not column.holds_images
        is_time = (column.kind is Kind.DATE or column.is_year) and not name.is_sure
        if column.variety == 1 and (is_address or is_time):
            return Identity([column], "each row has its own", False, True)
    found = _combined([col for col in codes if col in full], parts, name.is_sure, full)
    if found and found.is_grouped and (position := find_position(full)):
        key = [*found.columns, *position]
        if len(set(_keys(key))) > len(set(_keys(found.columns))) and _fits(key):
            return Identity(key, "only their places tell some rows apart", not _is_unique(key))
    return found or _last_resort(usable, full)


def given_identity(columns: list[Column], is_grouped: bool) -> Identity:
    option = "--group-by" if is_grouped else "--key"
    if not _fits(columns):
        raise InputError(f"{option}: a key may have up to {MAX_KEY_LENGTH} characters")
    if not is_grouped and not _is_unique(columns):
        [(cells, count)] = Counter(_keys(columns)).most_common(1)
        cause = f"{count:,} rows have {page_key(cells)!r} in {spoken(columns)}"
        raise InputError(f"--key: {cause}; add a column, or give them one page with --group-by")
    return Identity(columns, f"{option} says so", is_grouped, is_safe=True)


def _may_be_key(column: Column) -> bool:
    """A shop's postcode or its state may be its alone today, but that is chance."""
    is_attribute = column.says(words.CONTACT + words.PLACE + words.CATEGORY + words.DATE)
    is_timed = column.share(lambda cell: ":" in cell) > 0.5 and not column.is_named_as_key
    is_own = column.place == 0 and column.is_named_as_key
    is_country_code = column.is_named_as_key and not column.says(words.CONTACT + words.CATEGORY)
    return column.is_code and not is_timed and (is_own or is_country_code or not is_attribute)


def _code_rank(column: Column) -> tuple[object, ...]:
    said = column.says(words.KEY)
    leads = column.is_named_as_key and column.place == 0
    return leads, said if said > 1 else 0, column.is_named_as_key, -column.place


def _combined(
    codes: list[Column], name: list[Column], is_sure: bool, full: list[Column]
) -> Identity | None:
    """Find the fewest columns that tell the rows apart. Codes come first, and no amount is one."""
    lead = [code for code in codes if code.place == 0 or code.says(words.KEY) > 1][:1]
    steady = sorted(filter(_is_steady, full), key=_steadiness)[:_COMBINED]
    if not (seed := lead or name or steady[:1]) or not all(map(_is_steady, seed)):
        return None
    others = sorted((col for col in steady if col not in seed), key=lambda col: col in name)
    every = [*seed, *others]
    # Rows that differ only in their amounts are alike, and share a page.
    rows = list(set(_keys(every)))
    is_grouped = len(rows) < len(_keys(every))
    names = len(set(_keys(seed)))
    is_named = is_sure and not lead
    found = _fewest(rows, len(seed), _ADDED_TO_NAME if is_named else _ADDED_TO_CODE)
    key = [every[at] for at in found or ()]
    is_log = len(_keys(seed)) >= _ROWS_OF_A_LOG * names and is_named
    if not key or (is_grouped and is_log):
        key, is_grouped = _with_its_place(seed, others), True
    if not _fits(key):
        return None
    if is_grouped:
        return Identity(key, "nothing steady tells the rows apart, so like rows share one", True)
    return Identity(key, "no sure code tells the rows apart, and this does")


def _is_steady(column: Column) -> bool:
    """Whether it says which thing a row is, rather than how much of something it has."""
    if column.kind is not Kind.NUMBER:
        return column.kind in (Kind.TEXT, Kind.DATE)
    is_small = all(cell.isdigit() and len(cell) < 3 for cell in column.sample)
    is_part = is_small and column.says(words.PART) > 0
    return column.is_code or column.is_year or is_part


def _steadiness(column: Column) -> tuple[object, ...]:
    is_telling = column.says(words.PLACE) or column.is_year or column.kind is Kind.DATE
    return bool(column.says(words.CONTACT + words.NO_CATEGORY)), not is_telling, column.place


def _fewest(rows: list[tuple[str, ...]], fixed: int, most: int) -> list[int] | None:
    """Return the places of the first few cells that, after the `fixed` ones, differ in each row."""
    clashes: list[tuple[tuple[str, ...], tuple[str, ...]]] = []
    for count in range(most + 1):
        for added in combinations(range(fixed, len(rows[0]) if rows else 0), count):
            places = [*range(fixed), *added]
            # Two rows that defeated one choice defeat most others, with no look at the table.
            if any(all(one[at] == other[at] for at in places) for one, other in clashes):
                continue
            seen: dict[tuple[str, ...], tuple[str, ...]] = {}
            for row in rows:
                if (other := seen.setdefault(tuple(row[at] for at in places), row)) is not row:
                    clashes.append((row, other))
                    break
            else:
                return places
    return None


def _with_its_place(name: list[Column], others: Iterable[Column]) -> list[Column]:
    """Two towns of one name are not alike, so a town goes with its state."""
    if not name[0].says(words.PLACE):
        return name
    wider = [col for col in others if col.says(words.PLACE) and col.variety < name[0].variety]
    return [*name, *sorted(wider, key=lambda column: -column.variety)[:1]]


def _last_resort(usable: list[Column], full: list[Column]) -> Identity:
    filled = full or [max(usable, key=lambda column: column.filled)]
    key: list[Column] = []
    for column in sorted(filled, key=lambda column: -column.variety):
        if _fits([*key, column]):
            key.append(column)
            if _is_unique(key):
                return Identity(key, "nothing else tells the rows apart")
    return Identity(key, "nothing tells the rows apart, so equal rows share one", True)


def groups_of(key: Sequence[Column]) -> list[list[int]]:
    """Return the rows of each page. A row with an empty cell in its key has none."""
    groups: dict[tuple[str | None, ...], list[int]] = defaultdict(list)
    for at, cells in enumerate(zip(*(column.cells for column in key), strict=True)):
        if None not in cells:
            groups[cells].append(at)
    return list(groups.values())


def _keys(columns: Sequence[Column]) -> list[tuple[str, ...]]:
    rows = zip(*(column.cells for column in columns), strict=True)
    return [cells for cells in rows if None not in cells]


def _is_unique(columns: Sequence[Column]) -> bool:
    keys = _keys(columns)
    return len(set(keys)) == len(keys)


def _fits(columns: Sequence[Column]) -> bool:
    if not columns[1:]:
        return max(map(len, columns[0].counts), default=0) <= MAX_KEY_LENGTH
    return all(len(page_key(cells)) <= MAX_KEY_LENGTH for cells in _keys(columns))
