"""Compiles templates so that an empty cell is no text and no items, and all work is counted."""

from collections.abc import Callable
from typing import Any

from jinja2 import nodes, pass_context
from jinja2.compiler import CodeGenerator, Frame
from jinja2.visitor import NodeTransformer

from seo_pipeline.content.templates import translating
from seo_pipeline.content.templates.limits import meter, operators

# No template can spell these names.
HIDDEN_FILTERS: dict[str, Any] = {
    "<printable>": operators.printable,
    "<made>": operators.made,
    "<loop>": meter.loop_items,
    "<step>": pass_context(lambda _context, steps: meter.spend(steps)),  # so it is no constant
}
_READS_AHEAD = ("length", "revindex", "revindex0")


class Generator(CodeGenerator):
    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        for concat in list(node.find_all(nodes.Concat)):
            concat.nodes = [self._filtered(part, "<printable>") for part in concat.nodes]
        for loop in list(node.find_all(nodes.For)):
            loop.iter = self._filtered(loop.iter, "<loop>")
            # Such a loop takes all its items at once, and would then never look at the clock.
            if any(read.attr in _READS_AHEAD for read in loop.find_all(nodes.Getattr)):
                step = self._filtered(nodes.Const(1, lineno=loop.lineno), "<step>")
                loop.body.insert(0, nodes.ExprStmt(step, lineno=loop.lineno))
        translating.prepare_calls(node, self._filtered)
        _Counting(self._filtered).visit(node)
        super().visit_Template(node, frame)
        self.writeline("escape = environment.escaped")

    def buffer(self, frame: Frame) -> None:
        frame.buffer = self.temporary_identifier()
        self.writeline(f"{frame.buffer} = environment.new_buffer()")

    def _filtered(self, node: nodes.Node, name: str) -> nodes.Filter:
        place = {"lineno": node.lineno, "environment": self.environment}
        return nodes.Filter(node, name, [], [], None, None, **place)


class _Counting(NodeTransformer):
    """Counts what `~`, `+` and slices make, which the sandbox is not asked about."""

    def __init__(self, filtered: Callable[[nodes.Node, str], nodes.Node]) -> None:
        self._filtered = filtered

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        super().generic_visit(node)
        is_slice = isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Slice)
        is_new = is_slice or isinstance(node, nodes.Add | nodes.Concat)
        return self._filtered(node, "<made>") if is_new else node
