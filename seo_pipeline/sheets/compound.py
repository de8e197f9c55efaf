"""One stream of the container that an xls workbook comes in, [MS-CFB]."""

from collections.abc import Collection, Sequence
from struct import unpack, unpack_from

SIGNATURE = bytes.fromhex("d0cf11e0a1b11ae1")
_SMALL_STREAM, _SMALL_SECTOR, _ENTRY = 4096, 64, 128


def stream(data: bytes, names: Collection[str]) -> bytes:
    """The stream that has the first of these names, in lower case, or nothing."""
    size = 1 << unpack_from("<H", data, 30)[0]
    sectors = _split(data, size)[1:]
    directory, _, _, small_table, _, more, count = unpack_from("<7I", data, 48)
    places = list(_numbers(data[76:512]))
    for _ in range(min(count, len(sectors))):
        if more < len(sectors):
            *others, more = _numbers(sectors[more])
            places += others
    table = _numbers(b"".join(sectors[at] for at in places if at < len(sectors)))
    entries = _split(_chain(sectors, table, directory), _ENTRY)
    for name in names:
        for entry in entries:
            if entry[:64].decode("utf-16-le", "replace").partition("\0")[0].lower() == name:
                start, length = unpack_from("<II", entry, 116)
                if length < _SMALL_STREAM:
                    small = _chain(sectors, table, unpack_from("<I", entries[0], 116)[0])
                    table = _numbers(_chain(sectors, table, small_table))
                    sectors = _split(small, _SMALL_SECTOR)
                return _chain(sectors, table, start)[:length]
    return b""


def _split(data: bytes, size: int) -> list[bytes]:
    return [data[at : at + size] for at in range(0, len(data), size)]


def _numbers(data: bytes) -> Sequence[int]:
    return unpack(f"<{len(data) // 4}I", data[: len(data) // 4 * 4])


def _chain(sectors: Sequence[bytes], table: Sequence[int], at: int) -> bytes:
    seen: dict[int, bytes] = {}
    while at < min(len(sectors), len(table)) and at not in seen:
        seen[at], at = sectors[at], table[at]
    return b"".join(seen.values())
