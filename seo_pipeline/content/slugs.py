"""Any text as one short, lower-case ASCII segment of a URL."""

import re
import unicodedata

from anyascii import anyascii

from seo_pipeline.domain.digests import digest

MAX_LENGTH = 80
_HASH_LENGTH = 8

_WORD = re.compile(r"[a-z0-9]+")
# Signs that end a name are part of it: C, C++ and C# are three things.
_NAMING_SIGNS = re.compile(r"(?<=[a-z0-9])[+#]+(?![a-z0-9+#])")
_SIGN_WORDS = str.maketrans({"+": " plus ", "#": " sharp "})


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
    if "+" in plain or "#" in plain:
        plain = _NAMING_SIGNS.sub(lambda signs: signs[0].translate(_SIGN_WORDS), plain)
    words = "-".join(_WORD.findall(plain.replace("'", "").replace("`", "")))
    if not words:
        return short_hash(text)
    if len(words) <= MAX_LENGTH:
        return words
    whole_words = words[: MAX_LENGTH - _HASH_LENGTH - 1].rsplit("-", 1)[0]
    return f"{whole_words}-{short_hash(words)}"


def short_hash(text: str) -> str:
    return digest(text.encode(errors="surrogatepass"))[:_HASH_LENGTH]
