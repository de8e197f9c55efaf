"""YAML as plain values that remember their lines."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from seo_pipeline.config.values import Key
from seo_pipeline.domain.errors import InputError

Lines = Mapping[tuple[Key, ...], int]

_TAG = "tag:yaml.org,2002:"
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"0|-?[1-9][0-9]{0,99}",
    "float": r"-?(0|[1-9][0-9]*)?\.[0-9]+([eE][-+][0-9]+)?|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)",
    "merge": r"<<",
}
MAX_DEPTH = 50
MAX_VALUES = 200_000
"""Keys count too."""
MAX_CHARACTERS = 10_000_000
_TOO_DEEP = f"values are nested over the limit of {MAX_DEPTH} deep"
_QUOTE_PATTERNS = 'put a value that starts with {{ or holds ": " in quotes'


class Document(NamedTuple):
    value: Any
    lines: Lines


class _Loader(yaml.SafeLoader):
    """Without YAML 1.1's guesses: `no`, `00417`, `12:30` and dates stay as typed."""

    yaml_implicit_resolvers = {
        None: [(_TAG + kind, re.compile(rf"(?:{form})\Z")) for kind, form in _SCALARS.items()]
    }


class _MeasuringLoader(_Loader):
    """Counts each alias as all that it stands for, and stops before anything is expanded."""

    def __init__(self, text: str, file: Path) -> None:
        super().__init__(text)
        self._file = file
        self._values = self._characters = self._depth = 0
        self._sizes: dict[yaml.Node, tuple[int, int]] = {}

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        event: Any = self.peek_event()  # type: ignore[no-untyped-call]
        values, characters = self._values, self._characters
        self._depth += 1
        if self._depth > MAX_DEPTH + 1:
            raise self._error(_TOO_DEEP, event)
        node = super().compose_node(parent, index)
        self._depth -= 1
        if not isinstance(event, yaml.AliasEvent):
            self._grow(1, len(getattr(event, "value", "")), event)
            if event.anchor:
                self._sizes[node] = self._values - values, self._characters - characters
        elif node in self._sizes:
            self._grow(*self._sizes[node], event)
        else:
            raise self._error(f"this holds itself: *{event.anchor} is inside its anchor", event)
        return node

    def _grow(self, values: int, characters: int, event: Any) -> None:
        self._values += values
        self._characters += characters
        if self._values > MAX_VALUES or self._characters > MAX_CHARACTERS:
            is_many = self._values > MAX_VALUES
            limit = f"{MAX_VALUES:,} values" if is_many else f"{MAX_CHARACTERS:,} characters"
            raise self._error(f"the file expands to over the limit of {limit}", event)

    def _error(self, cause: str, event: Any) -> InputError:
        return InputError(cause, self._file, event.start_mark.line + 1)


def line_of(lines: Lines, keys: tuple[Key, ...]) -> int | None:
    """The line of `keys`, or of the nearest key above it that the file has."""
    while keys and keys not in lines:
        keys = keys[:-1]
    return lines.get(keys)


def parse_yaml(text: str, file: Path) -> Document:
    try:
        root = _MeasuringLoader(text, file).get_single_node()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, file) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError("YAML does not allow this control character", file, line) from None
    except (ValueError, OverflowError):  # PyYAML hands a number to `chr` or `int` unchecked
        found = re.search(r"\\U(?!000|0010)|%YAML", text)
        line = text.count("\n", 0, found.start() if found else 0) + 1
        raise InputError("not valid YAML: this number is too large", file, line) from None
    builder = _Builder(file)
    return Document(builder.build(root, ()) if root else None, builder.lines)


def _syntax_error(error: yaml.MarkedYAMLError, text: str, file: Path) -> InputError:
    cause = f"not valid YAML: {error.problem}"
    mark = error.problem_mark
    if error.context and error.context_mark:
        cause += f" ({error.context} from line {error.context_mark.line + 1})"
        if "quoted" in error.context or "simple key" in error.context:
            mark = error.context_mark
    if mark is None:
        return InputError(cause, file)
    source_line = "".join(text.split("\n")[mark.line : mark.line + 1])
    if source_line.lstrip(" ").startswith("\t"):
        cause += "; indent with spaces, not tabs"
    elif pasted := re.search(r"(?m)(^ *|:)\xa0", text):
        line = text.count("\n", 0, pasted.end()) + 1
        cause += f"; line {line} has a no-break space where YAML needs a plain one"
    elif re.search(r":\s+(\{[{%]|[^\"'{\s].*: )", source_line):
        cause += f"; {_QUOTE_PATTERNS}"
    return InputError(cause, file, mark.line + 1)


class _Builder:
    def __init__(self, file: Path) -> None:
        self.file = file
        self.lines: dict[tuple[Key, ...], int] = {}

    def build(self, node: yaml.Node, keys: tuple[Key, ...]) -> Any:
        self._check_depth(node, len(keys))
        if isinstance(node, yaml.ScalarNode):
            return self._scalar(node)
        if node.tag not in (_TAG + "seq", _TAG + "map"):
            raise self._unsupported_tag(node)
        entries: dict[Any, tuple[yaml.Node, yaml.Node]]
        if isinstance(node, yaml.SequenceNode):
            entries = {index: (item, item) for index, item in enumerate(node.value)}
        else:
            entries = self._entries(node, len(keys))
        values = {}
        for key, (place, item) in entries.items():
            self.lines[*keys, key] = place.start_mark.line + 1
            values[key] = self.build(item, (*keys, key))
        return list(values.values()) if isinstance(node, yaml.SequenceNode) else values

    def _entries(self, node: yaml.Node, depth: int) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        """A mapping's key and value nodes by the key as typed, with `<<` merged in."""
        self._check_depth(node, depth)
        if not isinstance(node, yaml.MappingNode):
            raise self._error("<< can merge only mappings", node)
        own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        others: list[yaml.Node] = []
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._error(f"YAML reads this as a mapping; {_QUOTE_PATTERNS}", key)
            if key.tag == _TAG + "merge":
                others += value.value if isinstance(value, yaml.SequenceNode) else [value]
            elif (name := self._text(key)) in own:
                first = own[name][0].start_mark.line + 1
                raise self._error(f"duplicate key {key.value!r}, first given on line {first}", key)
            else:
                own[name] = (key, value)
        merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for other in reversed(others):  # the first one wins
            merged |= self._entries(other, depth + 1)
        return merged | own

    def _scalar(self, node: yaml.ScalarNode) -> Any:
        kind, text = node.tag.removeprefix(_TAG), node.value
        if kind in ("str", "timestamp", "merge"):
            return self._text(node)
        if kind not in _SCALARS or not re.fullmatch(_SCALARS[kind], text):
            raise self._unsupported_tag(node)
        return _Loader("").construct_object(node)

    def _text(self, node: yaml.ScalarNode) -> str:
        try:  # pasted JSON spells an emoji as two escapes, which PyYAML leaves apart
            return str(node.value).encode("utf-16-le", "surrogatepass").decode("utf-16-le")
        except UnicodeError:
            raise self._error("a \\u escape here is half of a character", node) from None

    def _check_depth(self, node: yaml.Node, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self._error(_TOO_DEEP, node)

    def _unsupported_tag(self, node: yaml.Node) -> InputError:
        tag = node.tag.replace(_TAG, "!!")
        return self._error(f"the YAML tag {tag} is not supported here; quote the value", node)

    def _error(self, cause: str, node: yaml.Node) -> InputError:
        return InputError(cause, self.file, node.start_mark.line + 1)
