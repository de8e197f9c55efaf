"""Counts, lists, excerpts and suggestions, as the messages of every layer write them."""

import difflib
import re
from collections.abc import Collection, Iterable, Sequence

# One wrong letter in four is a slip. One in three makes another word, as `now` is to `row`.
_NEAR = 0.75
_MOST_NAMED = 5
_GAPS = re.compile(r"[\s_-]+")


def plural(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def listed(items: Sequence[str], separator: str = ", ", most: int = _MOST_NAMED) -> str:
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return separator.join(items[:most]) + more


def rows_named(numbers: Sequence[object], most: int = _MOST_NAMED) -> str:
    return f"row{'s' * (len(numbers) > 1)} {listed(list(map(str, numbers)), most=most)}"


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


def suggest(word: str, known: Iterable[str]) -> str:
    """Name the one of `known` that `word` may be a slip for, or else list them all."""
    choices = {choice.lower(): choice for choice in known}
    if not choices:
        return "there is none"
    word = word.lower()
    near = difflib.get_close_matches(word, choices, n=1, cutoff=_NEAR)
    near = near or [choice for choice in choices if _is_slip(word, choice)]
    if near:
        return f"did you mean {choices[min(near, key=len)]!r}?"
    return f"choose from {', '.join(choices.values())}"


def suggest_column(word: str, known: Collection[str]) -> str:
    """As `suggest`, but `website_link` beside `website` may be a column that a setting adds."""
    *start, last = _GAPS.split(word.casefold())
    if last == "link" and any(_GAPS.split(column.casefold()) == start for column in known):
        remedy = "for the addresses of a workbook's links, set the source's `links: true`"
        return f"{remedy}; otherwise {suggest(word, known)}"
    return suggest(word, known)


def _is_slip(word: str, choice: str) -> bool:
    """Tell whether two letters are swapped, or one name is the other cut short."""
    swaps = (word[:n] + word[n + 1] + word[n] + word[n + 2 :] for n in range(len(word) - 1))
    short, long = sorted((word, choice), key=len)
    is_part = short in re.split(r"[\W_]", long) or (len(short) > 3 and long.startswith(short))
    return choice in swaps or (is_part and len(short) > 1)
