"""What templates read of the items of their `lists`, found by following each item through them.

A page's input holds only that much of each listed page, so other changes to those make nothing
again. Where an item goes somewhere that cannot be followed, all of it counts as read.

Items are followed through loops, variables, filters, macros and includes. `item | tojson` and
`item.row[name]` are not: other changes to such an item cost a draft, but no revision or write.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Literal, NamedTuple

from jinja2 import nodes

from seo_pipeline.content.templates.reads.paths import key_read, names_in

ITEM_FACTS = frozenset({"url", "title", "label", "row", "distance"})

Level = Literal["lists", "item", "row", "other"]
"""A value is `lists` itself, an item, its row or another. A collection counts as what it holds."""
Values = frozenset[tuple[Level, str]]
"""What an expression may be, each with the name of the list that it comes from."""
Scope = Mapping[str, Values]
"""The variables that the enclosing loops and macros bind for certain."""

_NOTHING: Values = frozenset()
_OTHER: Values = frozenset({("other", "")})
"""A value that may be no item can lack no name for certain."""
_GIVEN = ("row", "rows", "page", "parent", "refs", "site", "sections", "labels")
_KEEP_ITEMS = frozenset({
    "batch", "d", "default", "first", "groupby", "last", "list", "max", "min", "reject",
    "rejectattr", "reverse", "select", "selectattr", "slice", "sort", "unique",
})  # fmt: skip
# Where each filter takes an attribute's name, unless it is given as `attribute=`.
_ATTRIBUTE_AT = {
    "groupby": 0, "rejectattr": 0, "selectattr": 0, "sum": 0, "join": 1, "max": 1, "min": 1,
    "unique": 1, "sort": 2, "map": None,
}  # fmt: skip
_COMPARE_ITEMS = frozenset({"max", "min", "sort", "unique"})


class ItemReads(NamedTuple):
    facts: frozenset[str]
    columns: frozenset[str] | None
    """This is None if any column may be read."""


class NameRead(NamedTuple):
    """A place that needs a name to exist on the items, or the rows, of one of these lists."""

    template: str
    line: int
    level: Level
    lists: frozenset[str]
    name: str


class ItemFlow:
    """Runs templates on what each expression may be, until no variable gains a possibility."""

    def __init__(
        self, trees: Mapping[str, nodes.Node], list_names: Collection[str], variable: str = "lists"
    ) -> None:
        """`trees` run together, and see the lists in `variable`. It may also be one list's name."""
        self._names = list_names
        self._facts: dict[str, set[str]] = {}
        self._columns: dict[str, set[str]] = defaultdict(set)
        self._whole_rows: set[str] = set()
        self._needed: set[NameRead] = set()
        self._optional: set[str] = set()
        # Includes and macros see each other's variables, so those are known by name alone.
        self._variables: dict[str, Values] = defaultdict(frozenset)
        self._variables.update(dict.fromkeys(_GIVEN, _OTHER))
        self._arguments: dict[tuple[nodes.Macro, str], Values] = defaultdict(frozenset)
        every: Values = frozenset({("lists", "")})
        self._variables[variable] = every if variable == "lists" else self._of_lists(every)
        self._macros: dict[str, list[nodes.Macro]] = defaultdict(list)
        for macro in (macro for tree in trees.values() for macro in tree.find_all(nodes.Macro)):
            self._macros[macro.name].append(macro)
        known = None
        while list_names and known != (self._variables, self._arguments):
            known = dict(self._variables), dict(self._arguments)
            self._needed.clear()
            for self._template, tree in trees.items():
                self._consume(tree, {})

    @property
    def reads(self) -> dict[str, ItemReads]:
        """Say what is read of each list. One that is never named is left out."""
        return {
            name: ItemReads(
                frozenset(self._facts[name]),
                None if name in self._whole_rows else frozenset(self._columns[name]),
            )
            for name in self._names
            if name in self._facts
        }

    @property
    def needed(self) -> list[NameRead]:
        """List the names that are read with no test of whether they exist."""
        needed = (read for read in self._needed if read.name not in self._optional)
        return sorted(needed, key=lambda read: (read.template, read.line, read.name))

    def _consume(self, node: nodes.Node, scope: Scope) -> None:
        """Follow a node whose value is printed, or goes somewhere else that is not followed."""
        self._read_whole(self._value(node, scope))

    def _read_whole(self, values: Values) -> None:
        for level, name in self._of_lists(values) - _OTHER:
            if level == "item":
                self._facts[name] |= ITEM_FACTS
            self._whole_rows.add(name)

    def _of_lists(self, values: Values) -> Values:
        """Take `lists` itself for every one of them."""
        if ("lists", "") not in values:
            return values
        every = (self._read_key(frozenset({("lists", "")}), name, 0) for name in self._names)
        return (values - {("lists", "")}).union(*every)

    def _value(self, node: nodes.Node, scope: Scope) -> Values:
        """Note what a node reads, and return what it may give."""
        match node:
            case nodes.Name(name="loop"):
                self._read_whole(scope.get("<loop>", self._variables["<loop>"]))
            case nodes.Name():
                return scope[node.name] if node.name in scope else self._variables[node.name]
            case nodes.Getattr(node=nodes.Name(name="loop"), attr="previtem" | "nextitem"):
                return scope.get("<loop>", self._variables["<loop>"])
            case nodes.Getattr(node=nodes.Name(name="loop")):
                pass
            case nodes.Getattr(attr=key) | nodes.Getitem(arg=nodes.Const(value=str(key))):
                return self._read_key(self._value(node.node, scope), key, node.lineno)
            case nodes.Getitem():
                return self._indexed(node, scope)
            case nodes.Filter(node=nodes.Expr() as subject):
                return self._filtered(node, self._value(subject, scope), scope)
            case nodes.Call():
                return self._called(node, scope)
            case nodes.And() | nodes.Or() | nodes.Add() | nodes.List() | nodes.Tuple():
                return self._union(node.iter_child_nodes(), scope)
            case nodes.CondExpr():
                self._value(node.test, scope)
                return self._union(node.iter_child_nodes(exclude=("test",)), scope)
            case nodes.Not() | nodes.Test(name="none" | "defined" | "undefined"):
                self._value(node.node, scope)
                if isinstance(node, nodes.Test) and node.name != "none":
                    self._may_be_absent(node.node)
            case nodes.Compare(
                expr=nodes.Const(value=str(key)), ops=[nodes.Operand(op="in" | "notin") as test]
            ):
                self._optional.add(key)
                self._read_key(self._value(test.expr, scope), key, node.lineno)
            case nodes.For():
                self._loop(node, scope)
            case nodes.If():
                self._value(node.test, scope)
                self._children(node, scope, "test")
            case nodes.Assign():
                self._bind(node.target, self._value(node.node, scope))
            case nodes.With():
                for target, value in zip(node.targets, node.values, strict=True):
                    self._bind(target, self._value(value, scope))
                self._children(node, _without(scope, node.targets), "targets", "values")
            case nodes.FromImport():
                for name, alias in (name for name in node.names if isinstance(name, tuple)):
                    self._macros[alias] += [
                        m for m in self._macros[name] if m not in self._macros[alias]
                    ]
            case nodes.Macro():
                given = {arg.name: self._arguments[node, arg.name] for arg in node.args}
                self._children(node, _without(given, _assigned(node)), "args")
            case nodes.CallBlock():
                given = dict.fromkeys((arg.name for arg in node.args), _OTHER)
                self._children(node, {**scope, **given}, "args")
            case _:
                self._children(node, scope)
        return _NOTHING

    def _children(self, node: nodes.Node, scope: Scope, *but: str) -> None:
        for child in node.iter_child_nodes(exclude=but):
            self._consume(child, scope)

    def _union(self, parts: Iterable[nodes.Node], scope: Scope) -> Values:
        return _NOTHING.union(*(self._value(part, scope) or _OTHER for part in parts))

    def _read_key(self, values: Values, key: str, line: int) -> Values:
        """Note that `key` is read from these values, and return what that gives."""
        found: set[tuple[Level, str]] = set(values & _OTHER)
        for level, name in values - _OTHER:
            if level == "lists":
                if key in self._names:
                    self._facts.setdefault(key, set())
                    found.add(("item", key))
            elif level == "row":
                self._columns[name].add(key)
            else:
                self._facts[name].add(key)
                if key == "row":
                    found.add(("row", name))
            if key == "list" and level != "lists":  # the members of a `groupby` group
                found.add((level, name))
        levels = {level for level, _ in values}
        if levels in ({"item"}, {"row"}) and key not in ("list", "grouper"):
            lists = frozenset(name for _, name in values)
            self._needed.add(NameRead(self._template, line, levels.pop(), lists, key))
        return frozenset(found)

    def _indexed(self, node: nodes.Getitem, scope: Scope) -> Values:
        values = self._of_lists(self._value(node.node, scope))
        self._consume(node.arg, scope)
        if not isinstance(node.arg, nodes.Slice | nodes.Const | nodes.Neg | nodes.Sub):
            self._read_whole(values)  # the index may be a name
        return values

    def _filtered(self, node: nodes.Filter, values: Values, scope: Scope) -> Values:
        if node.name in ("length", "count"):
            self._read_whole(frozenset(value for value in values if value[0] != "item"))
            return _NOTHING
        values = self._of_lists(values)
        if node.name in ("default", "d") and node.node:
            self._may_be_absent(node.node)
            return values | self._union(node.iter_child_nodes(exclude=("node",)), scope)
        self._children(node, scope, "node")
        named = [word.value for word in node.kwargs if word.key == "attribute"]
        if (at := _ATTRIBUTE_AT.get(node.name)) is not None:
            named += node.args[at : at + 1]
        match named:
            case [nodes.Const(value=str(paths))] if node.name in _ATTRIBUTE_AT:
                has_default = any(word.key == "default" for word in node.kwargs)
                if has_default or "defined" in str(node.args):
                    self._optional.update(paths.split("."))
                ends = [self._along(values, path, node.lineno) for path in paths.split(",")]
                if node.name == "map":
                    return ends[0]
                self._read_whole(_NOTHING.union(*ends))
            case _ if named or node.name in _COMPARE_ITEMS or node.name not in _KEEP_ITEMS:
                self._read_whole(values)
        return values if node.name in _KEEP_ITEMS else _NOTHING

    def _along(self, values: Values, path: str, line: int) -> Values:
        for key in path.split("."):
            values = values if key.isdigit() else self._read_key(values, key, line)
        return values

    def _called(self, node: nodes.Call, scope: Scope) -> Values:
        match node.node, node.args:
            case nodes.Getattr(node=owner, attr="get"), [nodes.Const(value=str(key)), *rest]:
                self._optional.add(key)
                found = self._read_key(self._value(owner, scope), key, node.lineno)
                return found | self._union(rest, scope)
            case nodes.Getattr(node=owner, attr=name), _:
                self._consume(owner, scope)  # a method, such as `items`
            case nodes.Name(name=name), _:
                pass
            case _:
                name = ""
                self._consume(node.node, scope)
        if not self._macros[name] or node.dyn_args or node.dyn_kwargs:
            self._children(node, scope, "node")
            return _NOTHING
        for macro in self._macros[name]:
            parameters = {parameter.name: parameter for parameter in macro.args}
            given = [*zip(parameters, node.args, strict=False)]
            given += [(word.key, word.value) for word in node.kwargs]
            for key, argument in given:
                if key in parameters:
                    values = self._value(argument, scope) or _OTHER
                    self._arguments[macro, key] |= values
                    self._bind(parameters[key], values)
                else:
                    self._consume(argument, scope)
            for extra in node.args[len(parameters) :]:
                self._consume(extra, scope)
        return _NOTHING

    def _loop(self, node: nodes.For, scope: Scope) -> None:
        values = self._of_lists(self._value(node.iter, scope)) or _OTHER
        names = names_in([node.target])
        inner = {**scope, **dict.fromkeys(names, values | _OTHER if names[1:] else values)}
        inner["<loop>"] = values
        if isinstance(node.iter, nodes.Filter) and node.iter.name == "groupby" and names[1:]:
            inner[names[0]] = _OTHER
        for name in (*names, "<loop>"):
            self._variables[name] |= inner[name]
        if node.test:
            self._value(node.test, inner)
        self._children(node, _without(inner, _assigned(node)), "target", "iter", "test")

    def _bind(self, target: nodes.Node, values: Values) -> None:
        if not isinstance(target, nodes.Name):  # a tuple, or a namespace's attribute
            self._read_whole(values)
            values = _OTHER
        for name in names_in([target]):
            self._variables[name] |= values or _OTHER

    def _may_be_absent(self, node: nodes.Node) -> None:
        if (key := key_read(node)) is not None:
            self._optional.add(key)


def _assigned(node: nodes.Node) -> list[nodes.Node]:
    assignments = node.find_all((nodes.Assign, nodes.AssignBlock))
    return [target for own in assignments for target in own.iter_child_nodes(only=("target",))]


def _without(scope: Scope, targets: Iterable[nodes.Node]) -> dict[str, Values]:
    """A variable that is set again is no longer known to be what its scope gave it."""
    names = names_in(targets)
    return {name: values for name, values in scope.items() if name not in names}
