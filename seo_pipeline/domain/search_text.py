"""Text as search sees it. It is folded here, so that both databases agree on what matches.

The ledger stores these words, so a change to them needs a migration that folds them again.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_LONGEST_TEXT, _LONGEST_WORD, _MOST_TERMS = 1000, 60, 32
_PLAIN_LETTERS = {
    "ø": "o",
    "ł": "l",
    "đ": "d",
    "ð": "d",
    "ħ": "h",
    "ŧ": "t",
    "\u0131": "i",
    "ə": "e",
    "æ": "ae",
    "œ": "oe",
    "þ": "th",
    "\u02bb": " ",
    "\u02bc": " ",
}
# Accents, and Hebrew's and Arabic's optional vowels. Other scripts' marks spell the word.
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\ufe00-\ufe0f]")
# Thai, Lao, Burmese, Khmer, kana, Han and Hangul, in which a word may start anywhere.
_UNSPACED = re.compile(
    "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U000323af]+)"
)
_APOSTROPHE = re.compile("['\u2019\u02bb\u02bc]")
_ASCII_WORD = re.compile("[a-z0-9]+")


@lru_cache(maxsize=20_000)
def _plain(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Cf" or (category == "Mn" and _ACCENT.match(character)):
        return ""
    return _PLAIN_LETTERS.get(character, character if category[0] in "LMN" else " ")


def fold(text: str) -> str:
    """Return the words of a text in lower case, without accents, with one space between them."""
    text = text[:_LONGEST_TEXT]
    if text.isascii():
        return " ".join(_ASCII_WORD.findall(text.lower()))
    letters = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    return " ".join(unicodedata.normalize("NFC", "".join(map(_plain, letters))).split())


def indexed(folded: str, titles: Iterable[str] = ()) -> str:
    """Return the distinct words by which folded text is found. O'Hare in a title gives `ohare`."""
    for title in titles:
        if _APOSTROPHE.search(title):
            folded += f" {fold(_APOSTROPHE.sub('', title))}"
    return " ".join(sorted(set(_words(folded, with_last=True))))


def terms(folded: str) -> list[str]:
    """Return what a page's words must start with, to match. They hold only letters and digits."""
    return list(dict.fromkeys(_words(folded, with_last=False)))[:_MOST_TERMS]


def _words(folded: str, *, with_last: bool) -> list[str]:
    """Split text at spaces, and unspaced text into overlapping pairs of characters."""
    if folded.isascii():
        return [word[:_LONGEST_WORD] for word in folded.split()]
    words = []
    for place, run in enumerate(_UNSPACED.split(folded)):
        if place % 2:
            starts = len(run) if with_last else max(len(run) - 1, 1)
            words += [run[start : start + 2] for start in range(starts)]
        else:
            words += [word[:_LONGEST_WORD] for word in run.split()]
    return words
