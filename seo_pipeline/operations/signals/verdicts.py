"""What a plan's search rules would do to each page, and on which figures."""

from heapq import nlargest
from itertools import islice
from typing import Any, NotRequired, TypedDict

from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.signals import figures
from seo_pipeline.ledger.signals.firings import NOINDEX, REFRESH
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.diff import Diff
from seo_pipeline.stages.plan.search_rules import PRIORITY


class Verdict(TypedDict):
    page: str
    path: str | None
    rule: str
    expression: str
    figures: dict[str, Any]
    priority: NotRequired[int]


def verdicts(ledger: Ledger, diff: Diff, limit: int) -> list[Verdict]:
    """List at most `limit` pages for each rule. Of new priorities, these are the highest."""
    config, priorities, listed = diff.snapshot.config, diff.verdicts.priorities, list[Verdict]()

    def verdict(page: DesiredPage, rule: str, read: dict[str, Any]) -> Verdict:
        expression = config.types[page.type].search.given[rule]
        return Verdict(
            page=page.name, path=page.path, rule=rule, expression=expression, figures=read
        )

    for rule in (NOINDEX, REFRESH):
        fired = (firing for firing in diff.verdicts.fired if firing.rule == rule)
        listed += [verdict(firing.page, rule, firing.figures) for firing in islice(fired, limit)]
    if highest := nlargest(limit, priorities, key=priorities.__getitem__):
        with ledger.read(config.name) as tx:
            found = figures.of_pages(tx, [page.id for page in highest])
        for page in highest:
            own = verdict(page, PRIORITY, found[page.id].as_json)
            listed.append({**own, "priority": priorities[page]})
    return listed
