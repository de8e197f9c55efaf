"""The `facts` filter, which writes out a row for a prompt."""

from collections.abc import Collection, Mapping

from jinja2 import Undefined

from seo_pipeline.domain.pages import cell_text
from seo_pipeline.domain.wording import suggest


def facts(value: object, without: Collection[str] = ()) -> str:
    """List a row's filled cells, one to a line. A model reads an empty one as a fact."""
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    if isinstance(value, list):
        blocks = filter(None, (facts(item, without) for item in value))
        return ("\n\n" if value and isinstance(value[0], Mapping) else "\n").join(blocks)
    if not isinstance(value, Mapping):
        return _line(value)
    left_out = [without] if isinstance(without, str) else without
    for column in left_out:
        if column not in value:
            raise ValueError(f"`facts` has no {column!r} to leave out; {suggest(column, value)}")
    cells = ((name, _line(cell)) for name, cell in value.items() if name not in left_out)
    return "\n".join(f"{_line(name)}: {text}" for name, text in cells if text)


def _line(cell: object) -> str:
    """A cell keeps to one line, so that it cannot pass for another."""
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, Mapping):
        return facts(cell).replace("\n", "; ")
    if isinstance(cell, list):
        return ", ".join(filter(None, map(_line, cell)))
    return "" if cell is None else " ".join(cell_text(cell).split())
