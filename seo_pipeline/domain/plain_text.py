"""Keeps a cell's control characters out of pages, terminals and logs."""

import logging
import re

_IN_TERMINAL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_C0 = bytes([*range(0x09), 0x0B, 0x0C, *range(0x0E, 0x20), 0x7F])
_C1 = re.compile(rb"\xc2[\x80-\x9f]")
_IN_PAGE = re.compile(b"[%b]|%b" % (_C0, _C1.pattern))
_ESCAPED = re.compile(rb"\\(?:u00[01][0-9a-f]|[bf])")
_IN_JSON = re.compile(rb"\\\\|%b|%b" % (_ESCAPED.pattern, _IN_PAGE.pattern))
_LEFT_BY_JSON = re.compile(rb"\x7f|\xc2[\x80-\x9f]|\xe2\x80[\xa8-\xae]|\xe2\x81[\xa6-\xa9]")
# Word and Excel break lines with the first two. Were the others dropped, the letters around
# one could join into what the checks for scripts have already looked for.
_STAND_INS = dict.fromkeys((b"\v", b"\f", rb"\u000b", rb"\f"), b" ") | {rb"\\": rb"\\"}
_BACKSLASH = ord("\\")
_REPLACEMENT = "\ufffd".encode()


def plain(text: object) -> str:
    """Return one line for a terminal or a log, with controls and line ends written as escapes."""
    return _IN_TERMINAL.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


def plain_lines(text: object) -> str:
    return "\n".join(map(plain, str(text).split("\n")))


def escaped_json(document: bytes) -> bytes:
    """Return the same JSON, with escapes also for the controls that it may hold raw."""
    return _LEFT_BY_JSON.sub(lambda match: b"\\u%04x" % ord(match[0].decode()), document)


def without_controls(text: bytes) -> bytes:
    """Replace those of a page, in UTF-8. Tabs and line ends stay."""
    # Every page passes here, and a look for one byte is many times quicker than any search.
    if not (any(map(text.__contains__, _C0)) or (0xC2 in text and _C1.search(text))):
        return text
    return _IN_PAGE.sub(_stand_in, text)


def json_without_controls(document: bytes) -> bytes:
    """Do the same to each string of what orjson wrote."""
    is_raw = 0x7F in document or (0xC2 in document and _C1.search(document))
    if is_raw or (_BACKSLASH in document and _ESCAPED.search(document)):
        return _IN_JSON.sub(_stand_in, document)
    return document


def _stand_in(match: re.Match[bytes]) -> bytes:
    return _STAND_INS.get(match[0], _REPLACEMENT)


class _PlainFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return f"{record.levelname}: {plain(record.message)}"

    def format(self, record: logging.LogRecord) -> str:
        return plain_lines(super().format(record))  # a traceback may quote a cell too


def log_to_terminal() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_PlainFormatter())
    logging.getLogger("seo_pipeline").addHandler(handler)
