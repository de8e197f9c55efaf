"""Compressed tables, unpacked in memory and only up to a limit."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import zstandard

from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.wording import listed, suggest
from seo_pipeline.sources import limits
from seo_pipeline.sources.formats import ARCHIVES, TABLES

_CHUNK_BYTES = 1 << 20
_ZSTD_STEP = 1024
"""Zstandard makes up to 32 MB of this many bytes."""
_LISTED = 10
_ABOUT = ("readme", "license", "licence", "datapackage", "metadata")
_DAMAGE = (OSError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, zstandard.ZstdError)
_OPEN: dict[str, Callable[[io.BytesIO], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


def unpack(data: bytes, path: Path, member: str | None) -> tuple[Path, bytes]:
    """Return the table, and a name that has its format's suffix and shows where it came from."""
    suffix = path.suffix.lower()
    try:
        if suffix == ".zip":
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                chosen = _choose(archive, path, member)
                inner, table = chosen.filename, read_member(archive, chosen, path)
        else:
            inner = path.stem
            chunks = (
                _of_zstandard(data) if suffix == ".zst" else _read(_OPEN[suffix](io.BytesIO(data)))
            )
            table = _joined(chunks, path)
    except EOFError:
        raise InputError("the archive is cut off; copy or download it again", path) from None
    except (*_DAMAGE, NotImplementedError) as error:
        cause = f"the archive is damaged, cut off or not a {suffix} file ({error})"
        raise InputError(f"{cause}; copy or download it again, or unpack it", path) from None
    if PurePosixPath(inner).suffix.lower() in {*ARCHIVES, ".tar"}:
        raise InputError("the archive holds another archive; unpack the table first", path)
    return path / inner.lstrip("/"), table


def _read(file: Any) -> Iterator[bytes]:
    with file:
        yield from iter(partial(file.read, _CHUNK_BYTES), b"")


def _of_zstandard(data: bytes) -> Iterator[bytes]:
    """The library's file reader takes a frame that is cut off for a whole one."""
    frame = zstandard.ZstdDecompressor().decompressobj()
    for start in range(0, len(data), _ZSTD_STEP):
        rest = data[start : start + _ZSTD_STEP]
        while rest:
            if frame.eof:
                frame = zstandard.ZstdDecompressor().decompressobj()
            yield frame.decompress(rest)
            rest = frame.unused_data
    if not frame.eof:
        raise EOFError


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: Path) -> bytes:
    limits.check_unpacked(member.file_size, path)
    if member.flag_bits & 1:
        raise InputError("the archive needs a password; unpack the table first", path)
    # With any other method, `zipfile` expands all that it reads at once, whatever the size.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("the archive is not packed with Deflate; unpack the table first", path)
    return _joined(_read(archive.open(member)), path)


def _joined(chunks: Iterator[bytes], path: Path) -> bytes:
    whole = io.BytesIO()
    for chunk in chunks:
        limits.check_unpacked(whole.tell() + len(chunk), path)
        whole.write(chunk)
    return whole.getvalue()


def _choose(archive: zipfile.ZipFile, path: Path, member: str | None) -> zipfile.ZipInfo:
    files = {
        name: own
        for own in archive.infolist()
        if own.filename and not own.is_dir()
        if (name := PurePosixPath(own.filename.replace("\\", "/"))).name
        if "__MACOSX" not in name.parts and not name.name.startswith((".", "~$"))
    }
    if member:
        found = [name for name in files if str(name) == member]
        found = found or [name for name in files if name.name.casefold() == member.casefold()]
        if not found:
            hint = suggest(member, list(map(str, files)))
            raise InputError(f"the archive has no member {member!r}; {hint}", path)
    else:
        tables = [name for name in files if name.suffix.lower() in TABLES]
        data = [name for name in files if not name.name.lower().startswith(_ABOUT)]
        found = [name for name in tables if name in data] or tables
        found = found or [name for name in data if name.suffix.lower() in (".txt", ".dat", "")]
    if len(found) == 1:
        return files[found[0]]
    names = listed([repr(str(name)) for name in found or files], most=_LISTED)
    if found:
        raise InputError(f"the table may be any of {names}; set the source's `member`", path)
    remedy = f"if one of {names} is, set the source's `member`" if files else "it is empty"
    raise InputError(f"the archive holds nothing named as a table; {remedy}", path)
