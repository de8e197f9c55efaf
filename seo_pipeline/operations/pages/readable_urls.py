"""URLs as a browser's address bar shows them, for people. Programs get the real ones."""

import re
import unicodedata
from urllib.parse import unquote

_NON_ASCII = re.compile(r"%[C-F][0-9A-F](?:%[89AB][0-9A-F])+")
_BLANKS = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)
"""Unicode counts these as printable, but they show nothing."""
_SYNTAX = frozenset("/\\?#%:@ ")


def readable_url(url: str) -> str:
    """Spell out the visible characters beyond ASCII. The result is a name of the same URL."""
    if "%" not in url:
        return url
    shown = _NON_ASCII.sub(_spelled, url)
    return shown if unicodedata.is_normalized("NFC", shown) else url


def _spelled(escaped: re.Match[str]) -> str:
    sign = unquote(escaped[0])
    is_visible = sign.isprintable() and "\ufffd" not in sign and not _BLANKS.match(sign)
    is_plain = _SYNTAX.isdisjoint(unicodedata.normalize("NFKC", sign))
    return sign if is_visible and is_plain else escaped[0]
