"""A page's visible text, as words and as shingles. Every page passes here, so it must be quick."""

import re
import unicodedata
from functools import lru_cache
from html import unescape

_NOT_SHOWN = re.compile(r"(?is)<(?:!--.*?-->|(script|style|template|textarea)\b.*?</\1\s*>)")
_TAGS = re.compile(r"""<[a-zA-Z/!](?>(?:[^>"]++|"[^"]*+")*)>(?>(?:\s*+</?[a-z0-9]++>)*)""")
_NOT_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x7f]*")
# Thai, Lao, Myanmar, Khmer, kana and Han put no spaces between words.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_UNSPACED = re.compile(f"[{UNSPACED}]")
_SIGNS_TO_SPACES = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256))
_WITHIN_WORDS = b".,'"


def shown_html(body: str) -> str:
    """The HTML without its comments, scripts and styles."""
    return _NOT_SHOWN.sub("", body)


def text_of(shown: str) -> str:
    return unescape(_TAGS.sub(" ", shown).replace("&nbsp;", " "))


def words_of(text: str) -> list[bytes]:
    """Split text into lower-case words. In a script with no spaces, each character is one."""
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda run: _folded(run[0]), text)
    return text.encode().lower().translate(_SIGNS_TO_SPACES, _WITHIN_WORDS).split()


@lru_cache(maxsize=4096)
def _folded(run: str) -> str:
    letters = unicodedata.normalize("NFKC", run.replace("’", "'")).casefold()
    kept = (c if c.isascii() or unicodedata.category(c)[0] in "LMN" else " " for c in letters)
    return _UNSPACED.sub(r" \g<0> ", "".join(kept))


def shingles_of(words: list[bytes]) -> list[bytes]:
    """Return each run of three words. A shorter text is one shingle."""
    if len(words) < 3:
        return [b" ".join(words)] if words else []
    return list(map(b" ".join, zip(words, words[1:], words[2:], strict=False)))
