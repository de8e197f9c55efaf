"""Users' files as text, whichever editor or spreadsheet saved them."""

import codecs
import re
import unicodedata
from pathlib import Path

from seo_pipeline.domain.errors import InputError

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
# Western text has accents here and there; whole words of high bytes are another script.
_OTHER_SCRIPT = re.compile(rb"[\xc0-\xff]{5}")
# Mac and Central European text, read as Western, has capitals and symbols inside its words:
# CafŽ, MŸller, Wroc³aw. A cubic metre, m³, is no such word.
_OTHER_LATIN = re.compile(
    rb"[a-z][\x8a\x8c\x8e\x9f]|(?!m\xb3)[A-Za-z][\x87-\x89\x8b\x9f\xb3\xb9\xbe][a-z]"
)


def read_text(path: Path) -> str:
    """The file's text in NFC, with `\\n` line ends."""
    return unicodedata.normalize("NFC", decode(read_bytes(path), path))


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise InputError("the file does not exist", path) from None
    except IsADirectoryError:
        raise InputError("this is a folder, not a file", path) from None
    except OSError as error:
        raise InputError(f"the file cannot be read: {error.strerror}", path) from None


def decode(
    data: bytes, file: Path, encoding: str | None = None, remedy: str = "save it as UTF-8"
) -> str:
    """Text with `\\n` line ends. A byte-order mark outranks `encoding`; a guess comes last."""
    marked = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    encoding = marked or encoding or _guess_encoding(data)
    try:
        text = unify_line_ends(data.decode(encoding)).removeprefix("\ufeff")
    except UnicodeError as error:
        before = data[: getattr(error, "start", 0)].decode(encoding, "replace")
        line = unify_line_ends(before).count("\n") + 1
        raise InputError(f"the file is not valid {encoding}; {remedy}", file, line) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"the file holds a NUL byte, so it is not text; {remedy}", file, line)
    return text


def unify_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _guess_encoding(data: bytes) -> str:
    """UTF-16 or Windows-1252 on good evidence, else UTF-8, which reports where it fails."""
    start = data[:200]
    even, odd = start[::2].count(0), start[1::2].count(0)
    if abs(odd - even) > len(start) / 4:
        return "utf-16-le" if odd > even else "utf-16-be"
    try:
        data.decode()
    except UnicodeDecodeError:
        readable = data.decode(errors="ignore")
        bad_bytes = len(data) - len(readable.encode())
        good_characters = len(readable) - len(readable.encode("ascii", "ignore"))
        # Reading damaged UTF-8 as Windows-1252 would garble every accent in it.
        damaged = bad_bytes <= 4 * good_characters
        if not (damaged or _OTHER_SCRIPT.search(data) or _OTHER_LATIN.search(data)):
            return "windows-1252"
    return "utf-8"
