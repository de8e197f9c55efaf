"""The calls by which templates ask for translations. A `trans` block is parsed into one."""

from functools import lru_cache
from typing import NamedTuple

from jinja2 import nodes

from seo_pipeline.content.locales.translations import Message

_TEXT_ARGUMENTS = {
    "_": ("text",),
    "gettext": ("text",),
    "ngettext": ("text", "plural"),
    "pgettext": ("context", "text"),
    "npgettext": ("context", "text", "plural"),
}


class MessageCall(NamedTuple):
    message: Message | None
    """This is None when it is only known at run time, as in `_(row.kind)`."""
    line: int


def text_arguments(node: nodes.Node) -> dict[str, nodes.Expr]:
    """Return a call's arguments by the fields of `Message`. Any other node has none."""
    match node:
        case nodes.Call(node=nodes.Name(name=name)) if name in _TEXT_ARGUMENTS:
            return dict(zip(_TEXT_ARGUMENTS[name], node.args, strict=False))
    return {}


def quoted_text(node: nodes.Node) -> str | None:
    return node.value if isinstance(node, nodes.Const) and isinstance(node.value, str) else None


@lru_cache(maxsize=1024)
def message_calls(tree: nodes.Node) -> tuple[MessageCall, ...]:
    found, called = [], set()
    for node in (tree, *tree.find_all(nodes.Call)):
        if isinstance(node, nodes.Call) and "text" in (arguments := text_arguments(node)):
            called.add(id(node.node))
            texts = {field: quoted_text(argument) for field, argument in arguments.items()}
            message = Message(texts["text"] or "", texts.get("context"), texts.get("plural"))
            if None in texts.values():
                found.append(MessageCall(None, node.lineno))
            elif message.text:
                found.append(MessageCall(message, node.lineno))
    names = [name for name in tree.find_all(nodes.Name) if name.name in _TEXT_ARGUMENTS]
    variables = {name.name for name in names if name.ctx != "load"}
    for name in names:
        # As in `{% set t = gettext %}`, a function that is handed on may be asked for anything.
        if name.name not in variables and id(name) not in called:
            found.append(MessageCall(None, name.lineno))
    return tuple(found)
