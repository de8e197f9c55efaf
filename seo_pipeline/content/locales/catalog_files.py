"""Finds and reads the `.po` files in a site's `locales` folder."""

import codecs
import logging
import re
import unicodedata
from functools import lru_cache
from pathlib import Path, PurePath

from seo_pipeline.config.project import Site
from seo_pipeline.config.text import MAX_TEXT_BYTES, decode, detect_encoding, read_bytes
from seo_pipeline.content.locales.catalogs import catalog_of
from seo_pipeline.content.locales.languages import fallbacks
from seo_pipeline.content.locales.message_text import TAG
from seo_pipeline.domain.errors import InputError

log = logging.getLogger(__name__)

FOLDER = "locales"

_CHARSET = re.compile(rb'"Content-Type:[^"\n]*charset=(?!CHARSET\b)([\w.:-]+)')
_ON_WINDOWS = {
    "iso8859-1": "cp1252", "iso8859-9": "cp1254", "iso8859-11": "cp874", "tis-620": "cp874",
    "shift_jis": "cp932", "gb2312": "gb18030", "euc_kr": "cp949",
}  # fmt: skip
"""Windows saves these larger code pages under the standard ones' names, with € and ① in them."""


def is_catalog(name: str) -> bool:
    """Tell a catalog from a template among a snapshot's files."""
    return name.startswith(f"{FOLDER}/") and name.endswith(".po")


def code_of(name: str | PurePath) -> str:
    """Return `pt-br` for `locales/pt_BR.po`."""
    return PurePath(name).stem.lower().replace("_", "-")


def po_files(site: Site) -> list[Path]:
    return sorted((site.directory / FOLDER).glob("*.[pP][oO]"))


def find_catalogs(site: Site) -> dict[str, Path]:
    """Return the files that any of the site's languages reads, by their `code_of`."""
    found: dict[str, Path] = {}
    for file in po_files(site):
        code = code_of(file)
        if not any(code in fallbacks(language) for language in site.config.all_locales):
            continue
        if code in found:
            raise InputError(f"{found[code].name} is for the same language; keep one", file)
        found[code] = file
    return found


def read_catalogs(site: Site) -> dict[str, str]:
    """Return each one's text by its name in a snapshot. Raises `InputError` for a broken one."""
    texts = {}
    for code, file in find_catalogs(site).items():
        texts[f"{FOLDER}/{file.stem}.po"] = text = _text_of(file, code)
        _check(text, code, file)
    return texts


def _text_of(file: Path, language: str) -> str:
    data, encoding = read_bytes(file, MAX_TEXT_BYTES), None
    if declared := _CHARSET.search(data):
        # An editor that saves as UTF-8 leaves the header as it was.
        is_utf_8 = detect_encoding(data, ["latin-1"]) in ("ascii", "utf-8", "utf-8-sig")
        encoding = "utf-8" if is_utf_8 else declared[1].decode()
        try:
            b"a".decode(codec := codecs.lookup(encoding).name, "ignore")
        except LookupError:
            line = data.count(b"\n", 0, declared.start()) + 1
            cause = f"there is no charset {encoding!r}; save the file as UTF-8"
            raise InputError(cause, file, line) from None
        encoding = _ON_WINDOWS.get(codec, encoding)
    return unicodedata.normalize("NFC", decode(data, file, language, encoding))


@lru_cache(maxsize=256)  # so that each version of a file is warned of once
def _check(text: str, language: str, file: Path) -> None:
    try:
        catalog = catalog_of(text, language)
    except InputError as error:
        raise InputError(error.cause, file, error.line) from None
    for entry in catalog.in_use.values():
        known = TAG.findall(f"{entry.text}\n{entry.plural}")
        if added := [tag for form in entry.forms for tag in TAG.findall(form) if tag not in known]:
            cause = "is not in the message, so pages show it as text"
            log.warning("%s:%s: %r %s", file, entry.line, added[0], cause)
