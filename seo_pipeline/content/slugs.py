"""Any text as one short, lower-case segment of a URL."""

import re
import unicodedata
from functools import lru_cache

from anyascii import anyascii

from seo_pipeline.config.language_codes import primary
from seo_pipeline.content.locales.languages import script_of
from seo_pipeline.domain.digests import digest

MAX_LENGTH = 80
MAX_BYTES = 150
"""This leaves a pattern room for more in a segment, and for three such segments in a path."""
_HASH_LENGTH = 8

_WORD = re.compile(r"[a-z0-9]+")
# Signs that end a name are part of it: C, C++ and C# are three things.
_NAMING_SIGNS = re.compile(r"(?<=[a-z0-9])[+#]+(?![a-z0-9+#])")
_SIGN_WORDS = str.maketrans({"+": " plus ", "#": " sharp "})

# Readers of these know their words in Latin letters. Other scripts lose vowels or get wrong sounds.
_ROMANIZED = ("LATIN", "GREEK", "CYRILLIC", "MODIFIER", "COMBINING")
_UNSPOKEN = "'`’‘ʼ´׳״ـℹ"
_UMLAUTS = "ä:ae ö:oe ü:ue"
_SPELLINGS = {
    **dict.fromkeys(("de", "gsw", "lb", "nds"), _UMLAUTS),
    **dict.fromkeys(("da", "nb", "nn", "no"), "å:aa ø:oe"),
    "bg": "х:h щ:sht ъ:a ь:y",
    "bs": "đ:dj",
    "ca": "·:",
    "hr": "đ:dj",
    "ru": "ь: ъ: ё:yo",
    "sr": "đ:dj ђ:dj ж:z х:h ц:c ч:c ћ:c џ:dz ш:s",
    "uk": "г:h ґ:g и:y й:i ї:i є:ie ю:iu я:ia ь:",
}
_UKRAINIAN_INITIALS = {"й": "y", "ї": "yi", "є": "ye", "ю": "yu", "я": "ya"}
_GREEK_PAIRS = {"(?<=ο)[υύ]": "u", r"(?<=[αεη])[υύ](?=[θκξπσςτφχψ]|\b)": "f", "(?<=[αεη])[υύ]": "v"}
"""After these vowels, an upsilon is no y."""


def slug(text: str) -> str:
    """The slug of `text`, which is empty only when the text is blank."""
    text = text.strip()
    if not text:
        return ""
    if text.isascii():
        plain = text.lower()
    else:
        text = unicodedata.normalize("NFC", text)
        plain = anyascii(text).lower()
    return _shortened("-".join(_WORD.findall(_with_sign_words(plain))), text)


def local_slug(text: str, language: str) -> str:
    """The slug in a language's own spelling. Scripts that Latin letters would distort are kept."""
    text = unicodedata.normalize("NFC", text.strip())
    if text.isascii():
        return slug(text)
    plain = unicodedata.normalize("NFC", "".join(map(_plain, text))).lower()
    if primary(language) == "uk":
        plain = re.sub(r"\b[йїєюя]", lambda first: _UKRAINIAN_INITIALS[first[0]], plain)
    if "υ" in plain or "ύ" in plain:
        for pair, sound in _GREEK_PAIRS.items():
            plain = re.sub(pair, sound, plain)
    letters = " "
    for letter in plain.translate(_spelling(language)):
        # A mark belongs to the letter before it, and goes if that was romanized or an emoji.
        if not (_is_mark(letter) and letters[-1].isascii()):
            letters += _written(letter)
    words = re.findall(r"[a-z0-9\x80-\U0010ffff]+", _with_sign_words(letters))
    return _shortened("-".join(words), text)


@lru_cache(maxsize=4096)
def _plain(sign: str) -> str:
    """Return a character without its width or ligature, and nothing for what is not said."""
    kind, name = unicodedata.category(sign), unicodedata.name(sign, "")
    if sign in _UNSPOKEN or "VARIATION SELECTOR" in name:
        return ""
    if sign.isascii() or name.startswith(("THAI", "LAO")):  # NFKC would split their vowel AM
        return sign
    if kind == "Cf":
        return " " if name.endswith(("SPACE", "NON-JOINER")) else ""
    if kind in ("So", "Sk", "Me"):
        return " "
    plain = unicodedata.normalize("NFKC", sign)
    return f" {plain} " if "FRACTION" in name else plain


@lru_cache(maxsize=4096)
def _written(letter: str) -> str:
    kind = unicodedata.category(letter)
    if letter.isascii():
        return letter
    if kind[0] not in "LMN":
        return " "
    if kind == "Nd" or unicodedata.name(letter, "").startswith(_ROMANIZED):
        return anyascii(letter).lower()
    return letter


@lru_cache(maxsize=256)
def _spelling(language: str) -> dict[int, str]:
    """A language in another script has no habit of its own for umlauts, and takes German's."""
    pairs = _SPELLINGS.get(primary(language), "").split()
    if script_of(language) != "Latn":
        pairs += _UMLAUTS.split()
    return {ord(pair[0]): pair[2:] for pair in pairs}


def _is_mark(letter: str) -> bool:
    return unicodedata.category(letter).startswith("M")


def _with_sign_words(plain: str) -> str:
    if "+" in plain or "#" in plain:
        plain = _NAMING_SIGNS.sub(lambda signs: signs[0].translate(_SIGN_WORDS), plain)
    return plain.replace("'", "").replace("`", "")


def _shortened(words: str, text: str) -> str:
    if not words:
        return short_hash(text)
    if len(words) <= MAX_LENGTH and len(words.encode()) <= MAX_BYTES:
        return words
    room = _HASH_LENGTH + 1
    end = len(words[: MAX_LENGTH - room].encode()[: MAX_BYTES - room].decode(errors="ignore"))
    while end > 1 and _is_mark(words[end]):
        end -= 1
    return f"{words[:end].rsplit('-', 1)[0]}-{short_hash(words)}"


def short_hash(text: str) -> str:
    return digest(text.encode(errors="surrogatepass"))[:_HASH_LENGTH]
