"""Words that people write in a cell to say that it has no value."""

import re
from collections.abc import Iterable
from unicodedata import normalize

_USUAL = re.compile(
    r"[-\u2010-\u2015\u2212.…?_/*x]{1,4}|#.+[!?]|#?n[./ ]?[adv]\.?|k\. ?a\.|\\n"
    r"|null|nil|none|nan|nat|tb[acd]|unknown|missing|undefined|empty|\(blank\)"
    r"|no data|not (?:available|applicable|known)",
    re.IGNORECASE,
)


def looks_empty(text: str) -> bool:
    """Whether it is a usual word for no value. Only the source's `empty` makes it one."""
    return _USUAL.fullmatch(text) is not None


def emptied(cells: list[str], words: Iterable[str]) -> list[str]:
    if not (keys := set(map(_key, words))):
        return cells
    found = {cell for cell in set(cells) if _key(cell) in keys}
    return ["" if cell in found else cell for cell in cells] if found else cells


def with_remedy(text: str, refusal: str) -> str:
    """Return why a cell is refused, naming the setting if that is what it needs."""
    if not looks_empty(text):
        return refusal
    cause = re.split("[;:]", refusal)[0]
    return f"{cause}; if it stands for no value, add it to the source's `empty`"


def _key(text: str) -> str:
    return normalize("NFC", text.strip()).casefold()
