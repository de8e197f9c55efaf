"""The few pieces of Markdown that the generated pages are made of."""

import re
from collections.abc import Iterable


class Undescribed(Exception):
    """Something that the manual lists has no description in the code."""


def summary(description: str | None, of: str) -> str:
    """Return a description's first paragraph on one line."""
    if not description:
        raise Undescribed(f"{of} has no description")
    return " ".join(description.strip().partition("\n\n")[0].split())


def heading(text: str, level: int = 2) -> str:
    return f"\n{'#' * level} {text}\n"


def link(title: str) -> str:
    """Link to a heading of the same page, by GitHub's anchor."""
    anchor = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
    return f"[{title}](#{anchor})"


def item(name: str, text: str, note: str = "", depth: int = 0) -> str:
    return f"{'  ' * depth}- `{name}`{f' ({note})' if note else ''}: {text}"


def codes(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)
