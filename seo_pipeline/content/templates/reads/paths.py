"""The dotted names, such as `row.name`, that one template reads, and the names that it binds."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from jinja2 import nodes

Path = tuple[str, ...]
Kind = Literal["used", "tested", "defaulted", "probed", "counted"]
"""`tested`: for truth or none. `defaulted`: before `| default`. `probed`: asked if it exists.
`counted`: before `| length`."""

_DICT_METHODS = frozenset({"get", "items", "keys", "values", "copy"})
_JINJA_NAMES = frozenset({"loop", "self", "super", "caller", "varargs", "kwargs"})


class Read(NamedTuple):
    path: Path
    """`("row", "name")` for `row.name`. It stops at a key that is only known at run time."""
    line: int
    kind: Kind
    local: bool
    """Whether an enclosing loop, macro or `with` binds the first name."""


@lru_cache(maxsize=1024)
def reads_of(tree: nodes.Node) -> tuple[Read, ...]:
    return tuple(_walk(tree, _JINJA_NAMES, "used"))


@lru_cache(maxsize=1024)
def assigned_names(tree: nodes.Node) -> frozenset[str]:
    """Names that `set`, `macro` and `import` bind."""
    names = {macro.name for macro in tree.find_all(nodes.Macro)}
    names |= {module.target for module in tree.find_all(nodes.Import)}
    for imported in tree.find_all(nodes.FromImport):
        names |= {name if isinstance(name, str) else name[1] for name in imported.names}
    for assignment in tree.find_all((nodes.Assign, nodes.AssignBlock)):
        names.update(names_in(assignment.iter_child_nodes(only=("target",))))
    return frozenset(names)


@lru_cache(maxsize=1024)
def bound_names(tree: nodes.Node) -> frozenset[str]:
    """Every variable that the template binds, in any scope."""
    return frozenset(name.name for name in tree.find_all(nodes.Name) if name.ctx != "load")


def names_in(targets: Iterable[nodes.Node]) -> list[str]:
    found = (node for target in targets for node in (target, *target.find_all(nodes.Name)))
    return [node.name for node in found if isinstance(node, nodes.Name)]


def key_read(node: nodes.Node) -> str | None:
    """Return the `name` of `x.name` or `x["name"]`."""
    match node:
        case nodes.Getattr(attr=key) | nodes.Getitem(arg=nodes.Const(value=str(key))):
            return key
    return None


def _path(node: nodes.Node) -> Path | None:
    match node:
        case nodes.Name(ctx="load"):
            return (node.name,)
        case nodes.Getattr(attr=key) | nodes.Getitem(arg=nodes.Const(value=key)):
            return _extended(node.node, key)
    return None


def _extended(owner: nodes.Node, key: object) -> Path | None:
    return (*path, key) if isinstance(key, str) and (path := _path(owner)) else None


def _probed_path(node: nodes.Node) -> Path | None:
    """`row.x`, for `"x" in row` and `row.get("x")`."""
    match node:
        case nodes.Compare(
            expr=nodes.Const(value=key), ops=[nodes.Operand(op="in" | "notin") as test]
        ):
            return _extended(test.expr, key)
        case nodes.Call(
            node=nodes.Getattr(node=owner, attr="get"), args=[nodes.Const(value=key), *_]
        ):
            return _extended(owner, key)
    return None


def _walk(node: nodes.Node, local: frozenset[str], kind: Kind) -> Iterator[Read]:
    if path := _path(node):
        yield Read(path, node.lineno, kind, path[0] in local)
        return
    if path := _probed_path(node):
        yield Read(path, node.lineno, "probed", path[0] in local)
    match node:
        case nodes.Call(node=nodes.Getattr(node=owner, attr=method)) if method in _DICT_METHODS:
            for child in (owner, *node.iter_child_nodes(exclude=("node",))):
                yield from _walk(child, local, "used")
            return
    inner = local.union(_scope_names(node))
    for field in node.fields:
        outside = field in ("iter", "else_", "values", "call")
        for child in node.iter_child_nodes(only=(field,)):
            yield from _walk(child, local if outside else inner, _kind(node, field, kind))


def _scope_names(node: nodes.Node) -> list[str]:
    if isinstance(node, nodes.For):
        return names_in([node.target])
    if isinstance(node, nodes.Macro | nodes.CallBlock):
        return names_in(node.args)
    if isinstance(node, nodes.With):
        return names_in(node.targets)
    return []


def _kind(node: nodes.Node, field: str, own: Kind) -> Kind:
    """How `node`, itself read as `own`, reads what is in its `field`."""
    if field == "test" or isinstance(node, nodes.Not):
        return "tested"
    if isinstance(node, nodes.And) and (field == "left" or own == "tested"):
        return "tested"
    if isinstance(node, nodes.Or) and own == "tested":
        return "tested"
    match node if field == "node" else None:
        case nodes.Test(name="defined" | "undefined"):
            return "probed"
        case nodes.Test(name="none"):
            return "tested"
        case nodes.Filter(name="default" | "d"):
            return "defaulted"
        case nodes.Filter(name="length" | "count"):
            return "counted"
    return "used"
