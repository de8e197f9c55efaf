"""Long runs of combining marks, which `normalize` would take hours to put in order."""

import re
from itertools import groupby
from unicodedata import combining, normalize

ALWAYS_QUICK = 2000
_LONG_RUN = re.compile(r"[^\w\x00-\u02ff]{100,}")


def with_marks_in_order(text: str) -> str:
    """The result has the same NFC as `text`."""
    return text if len(text) < ALWAYS_QUICK else _LONG_RUN.sub(_in_order, text)


def _in_order(run: re.Match[str]) -> str:
    signs = "".join(normalize("NFD", sign) for sign in run[0])
    parts = groupby(signs, lambda sign: combining(sign) > 0)
    return "".join("".join(sorted(part, key=combining)) for _, part in parts)
