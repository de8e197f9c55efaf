"""The details of an Excel 97-2003 workbook's sheets, from the records of [MS-XLS]."""

from collections.abc import Iterator
from struct import iter_unpack, unpack, unpack_from

from seo_pipeline.sheets import moments
from seo_pipeline.sheets.compound import stream
from seo_pipeline.sheets.model import Cell, Details

_BEGIN, _END, _PASSWORD, _DATE_SYSTEM, _SHEET, _FORMAT, _STYLE = (
    0x809, 0x0A, 0x2F, 0x22, 0x85, 0x41E, 0xE0,
)  # fmt: skip
_ROW, _MERGES, _LINK, _FORMULA, _NUMBER, _SHORT_NUMBER, _SHORT_NUMBERS = (
    0x208, 0xE5, 0x1B8, 0x06, 0x203, 0x27E, 0xBD,
)  # fmt: skip
_EXCEL_97 = b"\x00\x06"
_WEB_ADDRESS = bytes.fromhex("e0c9ea79f9bace118c8200aa004ba90b")
_CALL_OF_HYPERLINK = b"\x67\x01"
_TEXT_TOKEN = b"\x17"


class Xls:
    suffix = ".xls"

    def __init__(self, data: bytes) -> None:
        self._data = stream(data, ("workbook", "book"))
        self._starts: dict[str, int] = {}
        self._codes = dict(moments.BUILT_IN)
        self._styles: list[int] = []
        self._is_1904 = self.is_locked = False
        self._is_known = self._data[4:6] == _EXCEL_97
        for kind, body in self._records(0):
            if kind == _PASSWORD:
                self.is_locked = True
                break
            if kind == _DATE_SYSTEM:
                self._is_1904 = body[0] == 1
            elif kind == _STYLE:
                self._styles.append(unpack_from("<H", body, 2)[0])
            elif kind == _SHEET and self._is_known:
                self._starts[_text(body, 7, body[6]).replace("\0", "")] = unpack_from("<I", body)[0]
            elif kind == _FORMAT and self._is_known:
                number, length = unpack_from("<HH", body)
                self._codes[number] = _text(body, 4, length)

    def details(self, name: str, end: Cell, doubtful: set[Cell]) -> Details:
        details = Details(is_1904=self._is_1904, is_known=name in self._starts)
        for kind, body in self._records(self._starts[name]) if details.is_known else ():
            if kind == _ROW and body[12] & 0x20:
                details.hidden.add(unpack_from("<H", body)[0] + 1)
            elif kind == _MERGES:
                details.merges.update(_range(body, at) for at in range(2, len(body) - 7, 8))
            elif kind == _LINK:
                details.link(*_range(body, 0), _link_address(body), end)
            elif kind == _FORMULA and body.endswith(_CALL_OF_HYPERLINK):
                row, at = unpack_from("<HH", body)
                details.link((row + 1, at), (row + 1, at), _formula_address(body[22:]), end)
            for place, style, serial in _numbers(kind, body) if doubtful else ():
                code = self._codes.get(self._styles[style], "") if place in doubtful else ""
                if code and (text := moments.corrected(serial, code, self._is_1904)):
                    details.texts[place] = text
        return details

    def _records(self, at: int) -> Iterator[tuple[int, bytes]]:
        """Those of the part that starts here, without the charts inside it."""
        depth = 0
        while at + 4 <= len(self._data):
            kind, size = unpack_from("<HH", self._data, at)
            depth += (kind == _BEGIN) - (kind == _END)
            if depth <= 0:
                return
            if depth == 1:
                yield kind, self._data[at + 4 : at + 4 + size]
            at += 4 + size


def _text(body: bytes, at: int, length: int) -> str:
    width, encoding = (2, "utf-16-le") if body[at : at + 1] == b"\1" else (1, "latin-1")
    return body[at + 1 : at + 1 + width * length].decode(encoding, "replace")


def _range(body: bytes, at: int) -> tuple[Cell, Cell]:
    top, bottom, left, right = unpack_from("<4H", body, at)
    return (top + 1, left), (bottom + 1, right)


def _link_address(body: bytes) -> str:
    (flags,), at = unpack_from("<I", body, 28), 32

    def take(unit: int) -> str:
        nonlocal at
        start = at + 4
        at = start + unit * int.from_bytes(body[at:start], "little")
        return body[start:at].decode("utf-16-le", "replace").partition("\0")[0]

    for label in (0x10, 0x80):  # its text and its frame
        if flags & label:
            take(2)
    if flags & 0x100:
        address = take(2)
    elif flags & 0x01 and body.startswith(_WEB_ADDRESS, at):
        at += len(_WEB_ADDRESS)
        address = take(1)
    else:
        return ""  # a file on its author's computer, or a place in the workbook
    return f"{address}#{take(2)}" if flags & 0x08 else address


def _formula_address(tokens: bytes) -> str:
    """The first argument, if it is a text and the second is at most a text or a cell."""
    if not tokens.startswith(_TEXT_TOKEN):
        return ""
    rest = tokens[3 + tokens[1] * (1 + tokens[2]) : -4]
    if rest.startswith(_TEXT_TOKEN):
        rest = rest[3 + rest[1] * (1 + rest[2]) :]
    elif rest[:1] in (b"\x24", b"\x44"):
        rest = rest[5:]
    return "" if rest else _text(tokens, 2, tokens[1])


def _numbers(kind: int, body: bytes) -> Iterator[tuple[Cell, int, float]]:
    """Each with its place and its style."""
    if kind in (_NUMBER, _FORMULA):
        row, at, style, value = unpack_from("<3Hd", body)
        yield (row + 1, at), style, value
    elif kind in (_SHORT_NUMBER, _SHORT_NUMBERS):
        row, first = unpack_from("<HH", body)
        cells = iter_unpack("<Hi", body[4 : 4 + (len(body) - 4) // 6 * 6])
        for at, (style, bits) in enumerate(cells, first):
            high = (bits & ~3).to_bytes(4, "little", signed=True)
            value = bits >> 2 if bits & 2 else unpack("<d", bytes(4) + high)[0]
            yield (row + 1, at), style, value / 100 if bits & 1 else value
