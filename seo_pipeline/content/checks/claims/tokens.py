"""Words with their places in a text, and the forms in which they are compared."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

_WORD = re.compile(r"\d+|[^\W\d_](?:[^\W_]|[\u0300-\u036f])*(?:['’]t\b)?")
_UNSPOKEN = re.compile(
    r"\]\([^()\n]{0,500}+\)|(?:https?://|www\.)\S+|</?[a-z][^<>\n]{0,200}+>|&#?\w{1,10};"
    r"|`[^`\n]{0,200}+`|(?<=\w)['’](?:s|re|ll|ve|d|m)\b|(?<=\d)(?:st|nd|rd|th|s)\b"
)
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "’": "'"})
_INFLECTION = re.compile(r"(?:(?<=..[^aeiou])(?:ie[sd]|y)|(?<=...)(?:ings?|ed|e?(?<![su])s|e))$")
_DERIVATION = re.compile(
    r"(?<=....)(?:at|ion|ment|ness|ship|ful|ist|ism|iz|iv|ur|it|ic|al|l|[eo]r|[ae]n[tc]|abl|ous|i)$"
)
_DOUBLED = re.compile(r"(?<=..([bdgmnprt]))\1$|(?<=....l)l$")
_BRITISH = re.compile(r"(?<=...)(?:our|is(?=e|ing|ation))|(?<=..[tb])re(?=s?$)")
_AMERICAN = {"our": "or", "is": "iz", "re": "er"}
_LONGEST_STEMMED = 30
_CACHED = 16384


class Word(NamedTuple):
    start: int
    end: int
    text: str
    key: str
    """Without case or accents."""
    gap: str
    """What stands between it and the word before."""

    @property
    def is_capitalised(self) -> bool:
        return self.text[0].isupper()

    @property
    def is_number(self) -> bool:
        return self.text[0].isdigit()

    @property
    def is_joined(self) -> bool:
        """Whether no punctuation parts it from the word before."""
        return self.gap.strip() in ("", "-", "'", "’", "&") and self.gap != " - "


def spoken(text: str) -> str:
    """The text with its URLs, markup and endings such as 's blanked, so offsets stay true."""
    return _UNSPOKEN.sub(lambda match: " " * len(match[0]), text)


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def words_in(text: str, start: int, end: int) -> list[Word]:
    words = []
    for match in _WORD.finditer(text, start, end):
        words.append(Word(*match.span(), match[0], folded(match[0]), text[start : match.start()]))
        start = match.end()
    return words


def keys_in(text: str) -> list[str]:
    if text.isascii():
        return _WORD.findall(text.lower())
    return list(map(folded, _WORD.findall(text)))


def folded(word: str) -> str:
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFKD", word).casefold().translate(_PLAIN_LETTERS)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@lru_cache(maxsize=_CACHED)
def stem(key: str) -> str:
    """One form for an English word's inflections and spellings: "colours" and "colored"."""
    if len(key) > _LONGEST_STEMMED:
        return key
    key = _BRITISH.sub(lambda match: _AMERICAN[match[0]], key)
    key = _INFLECTION.sub(lambda match: "i" if match[0][:2] in ("ie", "y") else "", key)
    return _DOUBLED.sub("", key)


@lru_cache(maxsize=_CACHED)
def root(key: str) -> str:
    """One form for a family of words. A column says "director" where prose says "directed"."""
    longer, key = "", stem(key)
    while key != longer and len(key) <= _LONGEST_STEMMED:
        longer, key = key, _DERIVATION.sub("", key)
    return key
