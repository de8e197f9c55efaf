"""What a template reads, found from its syntax tree without running it."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from jinja2 import nodes

Path = tuple[str, ...]
Manner = Literal["used", "tested", "defaulted", "probed", "counted"]
"""`tested`: for truth or none. `defaulted`: before `| default`. `probed`: asked if it exists.
`counted`: before `| length`."""

_DICT_METHODS = frozenset({"get", "items", "keys", "values", "copy"})
_JINJA_NAMES = frozenset({"loop", "self", "super", "caller", "varargs", "kwargs"})


class Read(NamedTuple):
    path: Path
    """`("row", "name")` for `row.name`. It stops at a key that is only known at run time."""
    line: int
    manner: Manner
    local: bool
    """Whether an enclosing loop, macro or `with` binds the first name."""


def reads_of(tree: nodes.Node) -> Iterator[Read]:
    return _walk(tree, _JINJA_NAMES, "used")


def assigned_names(tree: nodes.Node) -> set[str]:
    """Names that `set`, `macro` and `import` bind."""
    names = {macro.name for macro in tree.find_all(nodes.Macro)}
    names |= {module.target for module in tree.find_all(nodes.Import)}
    for imported in tree.find_all(nodes.FromImport):
        names |= {name if isinstance(name, str) else name[1] for name in imported.names}
    for assignment in tree.find_all((nodes.Assign, nodes.AssignBlock)):
        names |= _names_in(assignment.iter_child_nodes(only=("target",)))
    return names


def bound_names(tree: nodes.Node) -> set[str]:
    """Every variable that the template binds, in any scope."""
    return {name.name for name in tree.find_all(nodes.Name) if name.ctx != "load"}


def _names_in(targets: Iterable[nodes.Node]) -> set[str]:
    return {
        node.name
        for target in targets
        for node in (target, *target.find_all(nodes.Name))
        if isinstance(node, nodes.Name)
    }


def _constant_text(node: nodes.Node) -> str | None:
    return node.value if isinstance(node, nodes.Const) and isinstance(node.value, str) else None


def _path(node: nodes.Node) -> Path | None:
    if isinstance(node, nodes.Name):
        return (node.name,) if node.ctx == "load" else None
    if isinstance(node, nodes.Getattr):
        return _extended(node.node, node.attr)
    if isinstance(node, nodes.Getitem):
        return _extended(node.node, _constant_text(node.arg))
    return None


def _extended(owner: nodes.Node, key: str | None) -> Path | None:
    path = None if key is None else _path(owner)
    return None if path is None or key is None else (*path, key)


def _probed_path(node: nodes.Node) -> Path | None:
    """`row.x`, for `"x" in row` and `row.get("x")`."""
    match node:
        case nodes.Compare(expr=key, ops=[nodes.Operand(op="in" | "notin", expr=owner)]):
            return _extended(owner, _constant_text(key))
        case nodes.Call(node=nodes.Getattr(node=owner, attr="get"), args=[key, *_]):
            return _extended(owner, _constant_text(key))
    return None


def _walk(node: nodes.Node, local: frozenset[str], manner: Manner) -> Iterator[Read]:
    if path := _path(node):
        yield Read(path, node.lineno, manner, path[0] in local)
        return
    if path := _probed_path(node):
        yield Read(path, node.lineno, "probed", path[0] in local)
    match node:
        case nodes.Call(node=nodes.Getattr(node=owner, attr=method)) if method in _DICT_METHODS:
            for child in (owner, *node.iter_child_nodes(exclude=("node",))):
                yield from _walk(child, local, "used")
            return
    inner = local | _scope_names(node)
    for field in node.fields:
        outside = field in ("iter", "else_", "values", "call")
        for child in node.iter_child_nodes(only=(field,)):
            yield from _walk(child, local if outside else inner, _manner(node, field, manner))


def _scope_names(node: nodes.Node) -> set[str]:
    if isinstance(node, nodes.For):
        return _names_in([node.target])
    if isinstance(node, nodes.Macro | nodes.CallBlock):
        return _names_in(node.args)
    if isinstance(node, nodes.With):
        return _names_in(node.targets)
    return set()


def _manner(node: nodes.Node, field: str, own: Manner) -> Manner:
    """How `node`, itself read in the manner `own`, reads what is in its `field`."""
    if field == "test" or isinstance(node, nodes.Not):
        return "tested"
    if isinstance(node, nodes.And) and (field == "left" or own == "tested"):
        return "tested"
    if isinstance(node, nodes.Or) and own == "tested":
        return "tested"
    if field == "node":
        if isinstance(node, nodes.Test) and node.name in ("defined", "undefined"):
            return "probed"
        if isinstance(node, nodes.Test) and node.name == "none":
            return "tested"
        if isinstance(node, nodes.Filter) and node.name in ("default", "d"):
            return "defaulted"
        if isinstance(node, nodes.Filter) and node.name in ("length", "count"):
            return "counted"
    return "used"
