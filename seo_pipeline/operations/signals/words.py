"""The words that people read about search figures, on the terminal and in the console."""

import re
from collections.abc import Mapping
from typing import Any

from seo_pipeline.domain.search import Origin
from seo_pipeline.ledger.signals.report import FALLEN_TO, LEAST_LOSS, PAGE_TWO

UNKNOWN = "not known"
HOW_TO_GET_FIGURES = (
    "Export the performance report from Search Console and run `seo-pipeline search import FILE`. "
    "Or give site.yaml a `search` with `console`, `source` or `logs`, "
    "and run `seo-pipeline search sync`"
)
SOURCES: dict[str, str] = {
    Origin.CONSOLE: "Search Console",
    Origin.SOURCE: "the bulk export",
    Origin.IMPORT: "an imported file",
}
LISTS = {
    "falling": f"Under {FALLEN_TO:.0%} of their clicks of the 28 days before, "
    f"and at least {LEAST_LOSS} fewer",
    "close_to_page_one": "At a position over {}, up to {}".format(*PAGE_TWO),
    "never_seen": "Indexable, with no impression in these days or the 28 before",
}
WHY_UNKNOWN = {
    "falling": "It takes figures for the 28 days before",
    "close_to_page_one": "It takes figures of traffic",
    "never_seen": "A day that is capped, imported or unread may leave out pages that were seen",
}
RULE_COUNTS = {"noindex": "made noindex", "refresh": "refreshed", "priority": "reprioritized"}
_QUERIES_TOLD = 3


def figure(value: object) -> str:
    match value:
        case None:
            return UNKNOWN
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.1f}".removesuffix(".0")
        case list():
            first = [f"“{text}”" for text in value[:_QUERIES_TOLD]]
            more = f" and {len(value) - len(first)} more" * (len(value) > len(first))
            return ", ".join(first) + more or "none"
    return str(value)


def amounts_read(counts: Mapping[str, int]) -> str:
    """Tell what a source gave, from counts by plural noun."""
    nouns = {
        name: re.sub("ies$", "ys", name)[:-1] if n == 1 else name for name, n in counts.items()
    }
    return ", ".join(f"{n:,} {nouns[name]}".replace("_", " ") for name, n in counts.items() if n)


def position(value: float | None, impressions: float | None) -> str:
    """A page that was never shown has no position, which is not the same as an unknown one."""
    if impressions == 0:
        return "none"
    return UNKNOWN if value is None else f"{value:,.1f}"


def traffic(clicks: int | None, impressions: int | None, at: float | None) -> str:
    amounts = f"clicks {figure(clicks)}, impressions {figure(impressions)}"
    return f"{amounts}, position {position(at, impressions)}"


def why_fired(expression: str, figures: Mapping[str, Any]) -> str:
    """Tell a rule's expression, and the figures that it names."""
    named = dict.fromkeys(re.findall(r"\bsearch\W+(?:get\W+)?(\w+)", expression))
    read = ", ".join(f"{name} {figure(figures[name])}" for name in named if name in figures)
    return f"`{' '.join(expression.split())}`{read and ', with '}{read}"


def with_rule_counts(changes: str, counts: Mapping[str, int]) -> str:
    """Add what a plan's rules do to the words for its other changes."""
    told = ", ".join(f"{n:,} {RULE_COUNTS.get(rule, rule)}" for rule, n in counts.items())
    return "; ".join(filter(None, [changes, told and f"{told} by search rules"])) or "no changes"
