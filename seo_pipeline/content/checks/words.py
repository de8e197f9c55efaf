"""A page's visible text, as words and as shingles. Every page passes here, so it must be quick."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from html import unescape
from itertools import pairwise

from seo_pipeline.config.language_codes import primary
from seo_pipeline.content.locales.languages import language_name

_NOT_SHOWN = re.compile(r"(?is)<(?:!--.*?-->|(script|style|template|textarea)\b.*?</\1\s*>)")
_TAGS = re.compile(r"""<[a-zA-Z/!](?>(?:[^>"]++|"[^"]*+")*)>(?>(?:\s*+</?[a-z0-9]++>)*)""")
_NOT_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x7f]*")
# Thai, Lao, Myanmar, Khmer, kana and Han put no spaces between words.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_UNSPACED = re.compile(f"[{UNSPACED}]")
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_SIGNS_TO_SPACES = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256))
_WITHIN_WORDS = b".,'"
MAX_SHINGLES = 200_000
"""A batch keeps those of all its pages, at many times the size of their text."""


def is_unspaced(language: str) -> bool:
    """A language's name for itself is a sample of its script."""
    return _UNSPACED.match(language_name(primary(language))) is not None


def shown_html(body: str) -> str:
    """The HTML without its comments, scripts and styles."""
    return _NOT_SHOWN.sub("", body)


def text_of(shown: str) -> str:
    return unescape(_TAGS.sub(" ", shown).replace("&nbsp;", " "))


def words_of(text: str, *, by_dictionary: bool = False) -> list[bytes]:
    """Split text into lower-case words.

    In a script with no spaces each character is one, unless it is split `by_dictionary`.
    """
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda run: _folded(run[0], by_dictionary), text)
    return text.encode().lower().translate(_SIGNS_TO_SPACES, _WITHIN_WORDS).split()


@lru_cache(maxsize=4096)
def _folded(run: str, by_dictionary: bool) -> str:
    letters = unicodedata.normalize("NFKC", run.replace("’", "'")).casefold()
    if not letters.isalnum():
        letters = "".join(map(_letter_or_space, letters))
    if by_dictionary:
        return _UNSPACED_RUN.sub(lambda unspaced: _spaced(unspaced[0]), letters)
    return _UNSPACED.sub(r" \g<0> ", letters)


@lru_cache(maxsize=16384)
def _letter_or_space(char: str) -> str:
    return char if char.isascii() or unicodedata.category(char)[0] in "LMN" else " "


@lru_cache(maxsize=4096)
def _spaced(run: str) -> str:
    import icu  # only sites with such text wait for it

    # A new one each time, since threads cannot share it. It picks its dictionary by the script.
    breaks = icu.BreakIterator.createWordInstance(icu.Locale.getRoot())
    breaks.setText(run)
    return f" {' '.join(run[start:end] for start, end in pairwise([0, *breaks]))} "


def width_of(line: str) -> int:
    """Return the room that a line takes, in Latin letters."""
    return len(line) if line.isascii() else sum(map(_width, line))


@lru_cache(maxsize=16384)
def _width(char: str) -> int:
    if unicodedata.category(char) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(char) in ("W", "F") else 1


def shingles_of(words: list[bytes]) -> list[bytes]:
    """Return each run of three words. A shorter text is one shingle."""
    if len(words) < 3:
        return [b" ".join(words)] if words else []
    if len(words) > MAX_SHINGLES + 2:
        words = words[: MAX_SHINGLES + 2]
    return list(map(b" ".join, zip(words, words[1:], words[2:], strict=False)))


def strings_in(value: object) -> Iterator[str]:
    """Yield each text in a JSON value, keys included."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield str(key)
            yield from strings_in(item)
    elif isinstance(value, list):
        for item in value:
            yield from strings_in(item)
