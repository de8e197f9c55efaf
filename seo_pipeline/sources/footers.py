"""Totals and notes below a table's rows: cut off by `stop_at`, or else named in a notice."""

import re
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from unicodedata import normalize

from seo_pipeline.domain.wording import plural
from seo_pipeline.sources.cells.amounts import figure_in, is_figure
from seo_pipeline.sources.cells.columns import excerpt
from seo_pipeline.sources.cells.empty_words import looks_empty
from seo_pipeline.sources.table import Batch, Line, RowDigests, Table

_LAST_ROWS = 40
_TOTAL = re.compile(
    r"(?:(?:grand|sub|overall)[- ]?)?(?:totals?|sum)|total (?:général|general|geral)|totale?[sn]?"
    r"|totaux|totaal|totalt|(?:gesamt|zwischen)?summe|gesamt(?:ergebnis)?|insgesamt|somme|summa"
    r"|suma|soma|i alt|yhteensä|razem|ogółem|celkem|spolu|összesen|ukupno|(?:genel )?toplam|jumlah"
    r"|итого?|всего|разом|усього|σύνολο|المجموع|الإجمالي|合計|合计|総計|总计|總計|小計|計|합계|총계|รวม"
)
_NOTE = re.compile(
    r"(?:(?:data )?sources?|(?:foot)?notes?|n\.?b\.?|quellen?|hinweise?|anmerkung(?:en)?|stand"
    r"|fuentes?|font[ei]s?|notas?|bron|källa|kilde|lähde|źródło|zdroj|kaynak|источник|примечани[ея]"
    r"|出典|出所|資料|资料来源|来源|注|備考|출처|(?:last )?updated)(?: ?\d)? ?:|[©※]"
)
_REMARK = re.compile(
    r"[*†]|[(\[]\w[)\]] |(?:source|note|footnote|copyright|generated|exported)s?\b"
)


def without_footer(table: Table, stop_at: str | None) -> Table:
    """Return the rows above `stop_at`, with a notice if they still end in totals or notes."""
    lines = table.last_lines(_LAST_ROWS)
    if stop_at and (found := _stop(table, lines, _key(stop_at))):
        end, lines = found
        table = _Shortened(table, end)
    if footer := _footer(table, lines):
        at, kind = footer
        line, table.footer = lines[at], _opening(lines[at:])
        setting = f"set the source's `stop_at` to {table.footer!r}"
        remedy = (
            setting if table.footer else "give it a label of its own, and set `stop_at` to that"
        )
        row = f"row {line.number}, {excerpt(line.label)!r}, looks like {kind} but is read as data"
        table.notices.append(f"{row}; to end the table above it, {remedy}")
    return table


def says_total(label: str) -> bool:
    """Whether it is a word for a total, or ends in one as `North total` does."""
    return _TOTAL.fullmatch(_key(label).strip(" :*").rpartition(" ")[2]) is not None


class _Shortened(Table):
    """A table's rows before the one numbered `end`."""

    def __init__(self, whole: Table, end: int) -> None:
        vars(self).update(vars(whole))  # whatever its reader found out still holds
        self._whole, self._end = whole, end

    @property
    def extent(self) -> tuple[int, bool] | None:
        return self._whole.extent

    def batches(self) -> Iterator[Batch]:
        for numbers, cells, faults in self._whole.batches():
            if not (kept := sum(number < self._end for number in numbers)):
                return
            yield Batch(numbers[:kept], [column[:kept] for column in cells], faults)

    def row_digests(self, earlier: RowDigests | None = None) -> RowDigests:
        # Those of the same file lack the footer, which `extent` counts.
        stale = earlier and RowDigests("", earlier.shape, earlier.numbers, earlier.digests)
        found = self._whole.row_digests(stale)
        kept = sum(number < self._end for number in found.numbers)
        return RowDigests(self.version, found.shape, found.numbers[:kept], found.digests[:kept])

    def only(self, numbers: Collection[int]) -> Table:
        return self._whole.only(numbers)


def _stop(table: Table, last: list[Line], text: str) -> tuple[int, list[Line]] | None:
    """The number of the last row that starts with the text, and some rows before it."""
    for at in reversed(range(len(last))):
        if _key(last[at].label).startswith(text):
            if _looks_like_data(last[at:], last[:at], text):
                table.notices.append(_left_out(last[at].number, len(last) - at))
            return last[at].number, last[:at]
    found, before, left_out = None, deque[Line](maxlen=_LAST_ROWS), 0
    for line in table.lines() if len(last) == _LAST_ROWS else ():
        if _key(line.label).startswith(text):
            found, left_out = (line.number, list(before)), 0
        before.append(line)
        left_out += 1
    if found:  # so far from the end, it may be a row of data that starts alike
        table.notices.append(_left_out(found[0], left_out))
    return found


def _looks_like_data(cut: list[Line], kept: list[Line], text: str) -> bool:
    """Whether a row that is cut off is as full as those above, and is no total or note."""
    fewest = min((len(_filled(line)) for line in kept), default=0)
    is_whole_word = not _key(cut[0].label)[len(text) :][:1].isalpha()
    return any(
        len(_filled(line)) >= max(fewest, 2)
        and not (says_total(line.label) or _NOTE.match(_key(line.label)))
        for line in (cut[1:] if is_whole_word else cut)
    )


def _left_out(first: int, count: int) -> str:
    cause = f"`stop_at` ends the table at row {first}, which leaves out {plural(count, 'row')}"
    return f"{cause}; if that is data, move it up, or make the text longer"


def _footer(table: Table, lines: list[Line]) -> tuple[int, str] | None:
    """Where among the last lines the totals and notes start, and which of them comes first."""
    found, is_scattered = None, False
    for at in reversed(range(1, len(lines))):
        line, above = lines[at], [own for own in lines[:at] if len(_filled(own)) > 1]
        if _is_note(line, above) or _is_scrap(line, above, is_scattered):
            is_scattered |= not line.cells[0].strip()
            found = at, "a note"
        elif above and _is_total(table, line, above):
            found = at, "a total"
        elif len(_filled(line)) > 1 or not above:
            break
    return found


def _is_note(line: Line, above: list[Line]) -> bool:
    label = _key(line.label)
    if _NOTE.match(label) and len(_filled(line)) < max(3, len(line.cells)):
        return not any(_NOTE.match(_key(own.label)) for own in above[:1])
    if not above or len(_filled(line)) > 1 or figure_in(line.label, ".") is not None:
        return False
    longest = max(len(own.label) for own in above)
    return bool(_REMARK.match(label)) or (label.count(" ") >= 3 and len(label) > 2 * longest)


def _is_scrap(line: Line, above: list[Line], is_above_scraps: bool) -> bool:
    """Whether it is a few words that stand apart from full rows, as notes typed anywhere do."""
    rows = [own for own in above if len(_filled(own)) > 2]
    if len(rows) < 3 or any(2 * len(_filled(line)) > len(_filled(own)) for own in rows):
        return False
    if any(figure_in(cell, ".") is not None for cell in _filled(line)):
        return False
    is_indented = not line.cells[0].strip() and all(own.cells[0].strip() for own in rows)
    return is_indented or (is_above_scraps and len(_filled(line)) == 1)


def _is_total(table: Table, line: Line, above: list[Line]) -> bool:
    label = _key(line.label).strip(" :*")
    is_worded = any(map(_TOTAL.fullmatch, (label, *label.split())))
    if is_worded and len(above) > 2 and all(_key(own.label)[:3] == label[:3] for own in above):
        return False
    cells = [cell for cell in _filled(line) if cell.strip() != line.label and not looks_empty(cell)]
    figures_alone = all(map(is_figure, cells))
    has_gap = any(
        not cell.strip() and all(own.cells[at].strip() for own in above)
        for at, cell in enumerate(line.cells)
    )
    # Total is also a company, and Summa a name, so the word alone proves nothing.
    is_plain = has_gap or label.endswith(("totals", " total", "summe"))
    if _TOTAL.fullmatch(label) and cells and figures_alone and is_plain:
        return True
    sums = [n for at in range(len(line.cells)) if (n := _terms(table, line, above, at))]
    # A few figures add up by chance, as 10, 20 and 30 do.
    needed = 2 if is_worded else 3 if has_gap or len(sums) > 1 else 5
    return max(sums, default=0) >= needed


def _terms(table: Table, line: Line, above: list[Line], column: int) -> int:
    """How many figures above the line add up to its cell in this column, or 0 if they do not."""
    for mark in ".,":
        if not (total := figure_in(line.cells[column], mark)):
            continue
        near = [value for own in above if (value := figure_in(own.cells[column], mark))]
        slack = abs(total) / 10_000 if total % 1 else 0  # each figure may have been rounded
        # Only a figure that outweighs those just above it is worth reading the whole table for.
        # Many of both signs cancel out, so that one in ten would.
        weight = sum(map(abs, near)) if len(near) > _LAST_ROWS // 2 else abs(sum(near))
        if len(near) < 2 or abs(total) + slack < weight:
            continue
        terms, reached = 0, 0.0
        for batch in table.batches():
            for number, cell in zip(batch.numbers, batch.cells[column], strict=True):
                if number < line.number and (value := figure_in(cell, mark)):
                    terms, reached = terms + 1, reached + value
            if min(near) > 0 and reached > 2 * total:
                break
        if abs(reached - total) <= slack + abs(total) / 1e9:
            return terms
    return 0


def _opening(footer: Sequence[Line]) -> str | None:
    """The fewest words of its first line that no later one starts with. Figures change."""
    label = footer[0].label.partition("\n")[0]
    if is_figure(label):
        return None
    ends = chain((gap.end() for gap in re.finditer(r"\w\w[:：]|\w\w(?= )", label)), [len(label)])
    later = [_key(line.label) for line in footer[1:]]
    openings = (label[:end] for end in ends)
    return next((o for o in openings if not any(t.startswith(_key(o)) for t in later)), None)


def _filled(line: Line) -> list[str]:
    return [cell for cell in line.cells if cell.strip()]


def _key(text: str) -> str:
    return normalize("NFKC", text[:1000]).strip().casefold()
