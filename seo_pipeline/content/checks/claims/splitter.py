"""Splits Markdown or plain text into sentences, in any script."""

import re

_CLOSERS = "\"'”’»)\\]*_」』）"
_MARKER = r"(?:[-*+•]|\d{1,3}[.)]|#{1,6})[ \t]"
# A line break ends a sentence, unless it only wraps one.
_BREAK = re.compile(
    rf"(?P<stop>[.!?…][{_CLOSERS}]{{0,4}}(?=\s))|[。！？।॥؟۔։።။។]++[{_CLOSERS}]{{0,4}}|(?P<line>\n)"
)
_BLOCK = re.compile(rf"[ \t>]{{0,12}}(?:{_MARKER}|\||\*\*|\r?\n|$)")
_ONE_LINE = re.compile(r"[ \t>]{0,12}(?:#|\|)")
_NUMBERING = re.compile(r"[\s>#*_]*\d{1,3}")
_NEXT = re.compile(r"[ \t]*+(.?)")
_ABBREVIATION = re.compile(
    r"(?<![\w°/'’-])(?:[^\W\d_]|Mrs?|Ms|Dr|Prof|Ste?|Mt|Ft|Gen|Col|Capt|Lt|Sgt|Rev|Sra?|Jr|vs|bzw)$"
)
_BEFORE_NUMBER = re.compile(
    r"(?i)\b(?:n[or]|vol|approx|ca|est|jan|feb|mar|apr|ju[nl]|aug|sept?|oct|nov|dec|mio)$"
)
_HAS_WORD = re.compile(r"[^\W_]").search
_LONGEST_ABBREVIATION = 8
_SHORTEST_WRAPPED_LINE = 60


def sentences(text: str) -> list[tuple[int, int]]:
    """The spans of the sentences, list items, table rows and headings. They cover every word."""
    cuts, line = [0], 0
    for match in _BREAK.finditer(text):
        if match["line"]:
            ends, line = _ends_block(text, line, match.end()), match.end()
        else:
            ends = not match["stop"] or _ends_sentence(text, cuts[-1], match)
        if ends:
            cuts.append(match.end())
    spans = []
    for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True):
        if _HAS_WORD(part := text[start:end]):
            spans.append((end - len(part.lstrip()), start + len(part.rstrip())))
    return spans


def _ends_block(text: str, line: int, next_line: int) -> bool:
    if _BLOCK.match(text, next_line) or _ONE_LINE.match(text, line):
        return True
    return not _following(text, next_line).islower() and next_line - line < _SHORTEST_WRAPPED_LINE


def _ends_sentence(text: str, start: int, stop: re.Match[str]) -> bool:
    following, at = _following(text, stop.end()), stop.start()
    if following.islower():
        return False
    if stop[0] != ".":
        return True
    near = max(start, at - _LONGEST_ABBREVIATION)
    return not (
        _ABBREVIATION.search(text, near, at)
        or (following.isdigit() and _BEFORE_NUMBER.search(text, near, at))
        or _NUMBERING.fullmatch(text, start, at)
    )


def _following(text: str, at: int) -> str:
    match = _NEXT.match(text, at)
    return match[1] if match else ""
