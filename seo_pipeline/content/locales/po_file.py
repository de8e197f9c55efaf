"""The gettext PO format, read strictly and written back with every comment and header.

Babel's reader takes an unclosed string or a second translation without a word, and its writer
drops the headers that it does not know.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from seo_pipeline.domain.errors import InputError

Key = tuple[str | None, str]
"""A message's context and text."""

MAX_MESSAGE = 50_000

_KEYWORD = re.compile(r"(msgctxt|msgid_plural|msgid|msgstr(?:\[[0-9]+\])?)(?![\w\[])\s*(.*)")
_STRING = re.compile(r'"([^"\\]*+(?:\\.[^"\\]*+)*)"')
_ESCAPES = dict(zip('\\"abfnrtv', '\\"\a\b\f\n\r\t\v', strict=True))
_ESCAPE = re.compile(r"\\(?:(?P<octal>[0-7]{1,3})|x(?P<hex>[0-9a-fA-F]+)|.)")
# An escaped byte waits as a surrogate, since one letter's bytes may be on several lines.
_FIRST_BYTE, _BYTES = 0xDC00, re.compile("[\udc00-\udcff]+")
_CHARSET = re.compile(r"(?m)^Content-Type:.*charset=(?!CHARSET\b)([\w.:-]+)")
_ESCAPING = str.maketrans({sign: f"\\{letter}" for letter, sign in _ESCAPES.items()})


def key_of(context: str | None, text: str) -> Key:
    """Tools differ on whether a message's `%` is doubled, so both spellings are one message."""
    return context, text.replace("%%", "%")


@dataclass(frozen=True)
class Entry:
    text: str
    forms: tuple[str, ...] = ("",)
    """The translation, or with a `plural` each of its forms."""
    context: str | None = None
    plural: str | None = None
    comments: tuple[str, ...] = ()
    """These are whole lines, with references and flags among them."""
    is_obsolete: bool = False
    line: int | None = None

    @property
    def key(self) -> Key:
        return key_of(self.context, self.text)

    @property
    def is_header(self) -> bool:
        return self.key == (None, "") and not self.is_obsolete

    @property
    def flags(self) -> list[str]:
        lines = (line[2:] for line in self.comments if line.startswith("#,"))
        return [flag.strip() for line in lines for flag in line.split(",") if flag.strip()]

    @property
    def is_in_use(self) -> bool:
        return any(self.forms) and not self.is_obsolete and "fuzzy" not in self.flags


class PoFile(NamedTuple):
    entries: list[Entry]
    last_comments: list[str]


@dataclass
class _Field:
    keyword: str
    text: str
    line: int
    is_obsolete: bool


def parse(text: str) -> PoFile:
    """Raises `InputError` with a line, but no file."""
    entries: list[Entry] = []
    comments: list[str] = []
    fields: list[_Field] = []
    for item in _with_bytes_read(_items(text)):
        starts_entry = isinstance(item, str) or item.keyword in ("msgctxt", "msgid")
        if fields and starts_entry and fields[-1].keyword != "msgctxt":
            entries.append(_entry(fields, comments))
            comments, fields = [], []
        if isinstance(item, str):
            comments.append(item)
        else:
            fields.append(item)
    if fields:
        return PoFile([*entries, _entry(fields, comments)], [])
    return PoFile(entries, comments)


def _items(text: str) -> list[str | _Field]:
    """List the comments, and the keywords with their whole strings."""
    items: list[str | _Field] = []
    for number, whole in enumerate(map(str.strip, text.split("\n")), 1):
        is_obsolete = re.match(r'#~\s*(msg|")', whole) is not None
        line = whole[2:].lstrip() if is_obsolete else whole
        last = items[-1] if items else None
        if line.startswith("#"):
            items.append(line)
        elif found := _KEYWORD.fullmatch(line):
            items.append(_Field(found[1], _string(found[2], number), number, is_obsolete))
        elif line.startswith('"') and isinstance(last, _Field) and last.is_obsolete == is_obsolete:
            last.text += _string(line, number)
        elif line:
            cause = f"{line[:40]!r} belongs to no msgid or msgstr; a comment starts with #"
            raise InputError(cause, line=number)
        if items and isinstance(last := items[-1], _Field) and len(last.text) > MAX_MESSAGE:
            cause = f"this text is over the limit of {MAX_MESSAGE:,} characters"
            raise InputError(cause, line=last.line)
    return items


def _string(quoted: str, line: int) -> str:
    if not (found := _STRING.fullmatch(quoted)):
        cause = 'the text must start and end with " on each line, and a " inside it is written \\"'
        raise InputError(cause, line=line)
    return _ESCAPE.sub(lambda escape: _unescaped(escape, line), found[1])


def _unescaped(escape: re.Match[str], line: int) -> str:
    if sign := _ESCAPES.get(escape[0][1:]):
        return sign
    byte = int(escape["hex"], 16) if escape["hex"] else int(escape["octal"] or "0", 8)
    if not 0 < byte <= 0xFF:  # msgfmt would cut the number or the text short
        cause = f"{escape[0][:12]} means nothing; a backslash is written \\\\"
        raise InputError(cause, line=line)
    return chr(_FIRST_BYTE + byte)


def _with_bytes_read(items: list[str | _Field]) -> list[str | _Field]:
    """Turn escaped bytes into letters, by the charset that the header names."""
    fields = [item for item in items if isinstance(item, _Field)]
    declared = (found[1] for field in fields if (found := _CHARSET.search(field.text)))
    charset = next(declared, "UTF-8")

    def letters(run: re.Match[str]) -> str:
        return bytes(ord(byte) - _FIRST_BYTE for byte in run[0]).decode(charset)

    for field in fields:
        try:
            field.text = unicodedata.normalize("NFC", _BYTES.sub(letters, field.text))
        except (UnicodeError, LookupError):
            cause = f"the escaped bytes are not {charset}; write the letters themselves"
            raise InputError(cause, line=field.line) from None
    return items


def _entry(fields: list[_Field], comments: list[str]) -> Entry:
    texts = {field.keyword: field.text for field in fields}
    heads = ["msgctxt"] * (fields[0].keyword == "msgctxt") + ["msgid"]
    forms = ["msgstr"]
    if "msgid_plural" in texts:
        heads.append("msgid_plural")
        forms = [f"msgstr[{n}]" for n in range(max(1, len(fields) - len(heads)))]
    expected = [*heads, *forms]
    for field, keyword in zip(fields, [*expected, "the next msgid"], strict=False):
        if field.keyword != keyword:
            raise InputError(f"expected {keyword}, not {field.keyword}", line=field.line)
        if field.is_obsolete != fields[0].is_obsolete:
            raise InputError("only some lines of this entry start with #~", line=field.line)
    if len(fields) < len(expected):
        cause = f"this {fields[-1].keyword} has no {expected[len(fields)]} after it"
        raise InputError(cause, line=fields[-1].line)
    return Entry(
        texts["msgid"],
        tuple(texts[form] for form in forms),
        texts.get("msgctxt"),
        texts.get("msgid_plural"),
        tuple(comments),
        fields[0].is_obsolete,
        fields[len(heads)].line,
    )


def write(file: PoFile) -> str:
    blocks: list[Iterable[str]] = [*map(_lines, file.entries), file.last_comments]
    return "\n\n".join(filter(None, map("\n".join, blocks))) + "\n"


def _lines(entry: Entry) -> Iterator[str]:
    fields = {"msgctxt": entry.context, "msgid": entry.text, "msgid_plural": entry.plural}
    for n, form in enumerate(entry.forms):
        fields["msgstr" if entry.plural is None else f"msgstr[{n}]"] = form
    prefix, previous = ("#~ ", "#~|") if entry.is_obsolete else ("", "#|")
    yield from (re.sub(r"^#~?\|", previous, line) for line in entry.comments)
    for keyword, text in fields.items():
        if text is not None:
            lines = re.findall(r"[^\n]*\n|[^\n]+", text)
            first, *others = lines if len(lines) == 1 else ["", *lines]
            yield f'{prefix}{keyword} "{first.translate(_ESCAPING)}"'
            yield from (f'{prefix}"{line.translate(_ESCAPING)}"' for line in others)
