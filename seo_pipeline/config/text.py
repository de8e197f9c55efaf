"""Users' files as text, whichever editor or spreadsheet saved them."""

import logging
import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import chardet

from seo_pipeline.config.language_codes import primary
from seo_pipeline.domain.errors import InputError

log = logging.getLogger(__name__)

MAX_TEXT_BYTES = 5_000_000

_MARKED = ("utf-8-sig", "utf-16", "utf-32")
_UNICODE = (*_MARKED, "ascii", "utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_FOR_EVERY_SITE = ("cp1252", "cp932", "gb18030", "cp949", "big5")
# A few accents cannot tell these from each other, so a site is offered its own, or else Cyrillic.
_LANGUAGES = {
    "cp1250": "bs cs hr hu pl ro sk sl sq", "cp1253": "el", "cp1254": "az tr", "cp1255": "he",
    "cp1256": "ar fa ur", "cp1257": "et lt lv", "cp1258": "vi", "cp874": "th",
}  # fmt: skip
_CODE_PAGES = {code: page for page, codes in _LANGUAGES.items() for code in codes.split()}
_REMEDY = "save it as UTF-8"
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_SAMPLE_WORD = re.compile(r"\w{0,20}[^\x00-\x7f]\w{0,20}")


def read_text(path: Path, language: str = "en") -> str:
    """Return the file's text in NFC, with `\\n` line ends."""
    return unicodedata.normalize("NFC", decode(read_bytes(path, MAX_TEXT_BYTES), path, language))


def read_bytes(path: Path, limit: int | None = None) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit and limit + 1)
    except FileNotFoundError:
        raise InputError("the file does not exist", path) from None
    except IsADirectoryError:
        raise InputError("this is a folder, not a file", path) from None
    except OSError as error:
        raise InputError(f"the file cannot be read: {error.strerror}", path) from None
    if limit and len(data) > limit:
        raise InputError(f"the file is over the limit of {limit // 1_000_000} MB", path)
    return data


def decode(
    data: bytes, file: Path, language: str, encoding: str | None = None, remedy: str = _REMEDY
) -> str:
    """Return text with `\\n` line ends. Without `encoding`, warn of a code page that is guessed."""
    own = _CODE_PAGES.get(primary(language), "cp1251")
    codec = detect_encoding(data[:4] if encoding else data, [*_FOR_EVERY_SITE, own])
    if encoding and codec not in _MARKED:  # a byte-order mark outranks a setting left behind
        codec = encoding
    try:
        text = unify_line_ends(data.decode(codec)).removeprefix("\ufeff")
    except UnicodeError as error:
        before = data[: getattr(error, "start", 0)].decode(codec, "replace")
        line = unify_line_ends(before).count("\n") + 1
        raise InputError(f"the file is not valid {codec}; {remedy}", file, line) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"the file holds a NUL byte, so it is not text; {remedy}", file, line)
    if not (encoding or codec.startswith(("ascii", "utf"))) and (first := _NOT_ASCII.search(text)):
        word = _SAMPLE_WORD.findall(text, first.start() - 20, first.end() + 20)[0]
        guess = f"read as {codec}, a guess that gives {word!r}"
        _warn_once(f"{file}: {guess}; if that is wrong, {remedy}")
    return text


def unify_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def detect_encoding(data: bytes, code_pages: Iterable[str]) -> str:
    """Choose among these and Unicode's forms."""
    found = chardet.detect(
        data,
        max_bytes=max(1, len(data)),  # by default it would miss an accent late in the file
        include_encodings=[*_UNICODE, *code_pages],
        no_match_encoding="utf-8",
        compat_names=False,
    )
    return found["encoding"] or "utf-8"  # it names none for what looks binary, as `BM,n` does


@cache  # sensors read the same files on every tick
def _warn_once(message: str) -> None:
    log.warning(message)
