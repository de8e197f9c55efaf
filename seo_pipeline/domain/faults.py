"""Gathers what is wrong with many rows and pages into one message for each cause.

The ledger keeps a job's errors as sentences, so it is by their wording that they are told apart.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypedDict

from seo_pipeline.domain.plain_text import plain
from seo_pipeline.domain.wording import rows_named

FAILED, GIVEN_UP, WAITING, IN_REVIEW = (
    f"page {what}" for what in ("failed", "given up", "waiting", "in review")
)
UNUSED = "row not used"
WHOLE_ROW = "row"

_EXAMPLES = 3
_MOST_CAUSES = 200
_LONGEST = 1000
"""An error may quote a whole cell, and only its start is compared."""
_PLACE = re.compile(r"(.+?), rows? (\d+(?:, \d+)*): (.*)", re.DOTALL)
_VALUE = re.compile(
    r"""(
        (?<!\w)'(?:[^'\\]|\\.)*' | (?<!\w)"(?:[^"\\]|\\.)*"
      # A key may hold anything, so only the words around a page's name show where it is.
      | (?<=no\ row\ makes\ ).+ | (?<=published\ with\ ).+ | (?<=its\ parent\ ).+(?=\ to\ be)
      | (?<=as\ that\ of\ )[^;]+ | (?<=URL\ of\ )[^,]+ | (?<=alias\ of\ ).+
      | (?<=fails\ for\ ).+?(?=:\ ) | (?<=waits\ for\ ).+(?=,\ which\ it\ refers)
      | ^.+?(?=\ (?:has\ no\ row,|has\ the\ same\ |cannot\ be\ made\ yet))
      | (?<!\S)(?:https?:)?/[^\s,;]+ (?:,\ /[^\s,;]+)* (?:\ and\ \d+\ more)?
      | (?<![\w:.])\d+(?:[.,]\d+)*(?![\w:])  # but not the line of a template
    )""",
    re.VERBOSE | re.DOTALL,
)
_REMEDIES = {
    "^each has the key": (
        "If such rows belong on one page, set `group_by` in place of `key`. "
        "If not, choose a `key` that no two rows share; it may be several columns"
    ),
    r"^the key \(.*\) is empty": (
        "Fill those cells, choose another `key` or `group_by`, or leave the rows out with `where`"
    ),
    "^the row has .* (but the header|after the last column)": (
        "Put quotes around a cell that holds the delimiter, name every column in the header, "
        "or set the source's `delimiter`"
    ),
    "^['\"].* is not (an integer|a number|a date|a boolean|JSON)": (
        "Mend the cells, list them in the source's `empty`, or take the column out of `columns`"
    ),
    "^no row makes ": "Add the missing rows, mend the cells, or check `{field}.column`",
    "^is required, and is empty": "Fill in those cells, or take the column out of `require`",
    r"^\S+:\d+: ": "Mend that line or the cells that it reads, or leave the rows out with `where`",
}


class Fault(NamedTuple):
    """One thing that is wrong with one row or page."""

    effect: str
    """This starts with the noun to count, as `page failed` does."""
    field: str
    text: str
    page: str = ""
    alone: str = ""
    """This is what to say if nothing else has the same cause."""
    times: int = 1
    """In a sample, it stands for this many."""
    row: int | None = None
    """This is the page's row, for a text that names none."""


class Cause(TypedDict):
    cause: str
    counts: dict[str, int]
    examples: list[str]
    more: int
    remedy: str | None


class _Parsed(NamedTuple):
    fault: Fault
    table: str
    rows: list[str]
    parts: list[str]
    """The words and the values in turn."""


def of_page(
    effect: str, page: str, errors: Mapping[str, str], said: str, row: int | None
) -> Iterator[Fault]:
    """`said` introduces a lone error. A ragged row's cells may have slipped, so it has no other."""
    is_ragged = _PLACE.match(errors.get(WHOLE_ROW, ""))
    for field in [WHOLE_ROW] if is_ragged else errors:
        alone = f"{page} {said}{field}: {errors[field]}"
        yield Fault(effect, field, errors[field], page, alone, row=row)


def of_problem(problem: str) -> Fault:
    return Fault(UNUSED if _PLACE.match(problem) else "problem found", "", problem, alone=problem)


def sample(faults: Iterable[Fault]) -> list[Fault]:
    """Keep as few of them as `causes` needs to give the same counts and examples."""
    kept: list[Fault] = []
    for alike in _gathered(faults)[:_MOST_CAUSES]:
        for effect, total in _counts(alike).items():
            *first, last = [own.fault for own in alike if own.fault.effect == effect][:_EXAMPLES]
            kept += *first, last._replace(times=total - sum(own.times for own in first))
    return kept


def causes(faults: Iterable[Fault]) -> list[Cause]:
    return list(map(_cause, _gathered(faults)))


def lines(cause: Cause) -> list[str]:
    """Return its first line, and then those that go under it."""
    more = [f"and {cause['more']:,} more"] * bool(cause["more"])
    return [headline(cause), *cause["examples"], *more, *filter(None, [cause["remedy"]])]


def in_a_line(cause: Cause) -> str:
    first, *rest = map(plain, lines(cause))
    return f"{first}. {'; '.join(rest)}" if rest else first


def headline(cause: Cause) -> str:
    counts = (
        f"{n:,} {effect if n == 1 else effect.replace(' ', 's ', 1)}"
        for effect, n in cause["counts"].items()
    )
    return f"{', '.join(counts)}: {cause['cause']}" if cause["examples"] else cause["cause"]


def _gathered(faults: Iterable[Fault]) -> list[list[_Parsed]]:
    found: dict[tuple[str, ...], list[_Parsed]] = defaultdict(list)
    # Each locale meets the same bad row.
    for fault in {(own.effect, own.field, own.text, own.page): own for own in faults}.values():
        place = _PLACE.match(fault.text)
        table, rows, text = place.groups() if place else ("", str(fault.row or ""), fault.text)
        parts = _VALUE.split(text[:_LONGEST])
        parsed = _Parsed(fault, table, rows.split(", ") if rows else [], parts)
        found[table, fault.field, *parts[::2]].append(parsed)
    return list(found.values())


def _counts(alike: Sequence[_Parsed]) -> Counter[str]:
    counts = Counter[str]()
    for own in alike:
        counts[own.fault.effect] += own.fault.times
    return counts


def _cause(alike: list[_Parsed]) -> Cause:
    first, counts = alike[0], _counts(alike)
    field, text = first.fault.field, "".join(first.parts)
    remedies = (said for wording, said in _REMEDIES.items() if re.search(wording, text, re.DOTALL))
    remedy = next((f"{said.format(field=field)}." for said in remedies), None)
    cause = Cause(cause=first.fault.alone, counts=dict(counts), examples=[], more=0, remedy=remedy)
    if counts.total() == 1 and len(first.rows) <= _EXAMPLES:
        return cause
    # The effect that reaches most has the examples, so that a row is shown once.
    effect, total = max(counts.items(), key=lambda pair: (pair[1], pair[0].startswith("page")))
    shown = [own for own in alike if own.fault.effect == effect]
    shown.sort(key=lambda own: int(own.rows[0]) if own.rows else 0)
    columns = zip(*(own.parts for own in alike), strict=True)
    varying = [at for at, values in enumerate(columns) if len(set(values)) > 1]
    common = "".join("…" if at in varying else part for at, part in enumerate(first.parts))
    where = ", ".join(filter(None, [first.table, field * (field != WHOLE_ROW)]))
    cause["cause"] = f"{where}: {common}" if where else common
    cause["examples"] = [_example(own, varying) for own in shown[:_EXAMPLES]]
    cause["more"] = total - len(cause["examples"])
    return cause


def _example(own: _Parsed, varying: Sequence[int]) -> str:
    rows = own.rows and rows_named(own.rows, _EXAMPLES)
    place = ", ".join(filter(None, [own.fault.page, rows or ""]))
    values = ", ".join(own.parts[at] for at in varying)
    return ": ".join(filter(None, [place, values])) or own.fault.text
