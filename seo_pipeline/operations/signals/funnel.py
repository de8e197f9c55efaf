"""How many live pages were crawled, indexed, seen and clicked."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypedDict

from seo_pipeline.domain.pages import split_type
from seo_pipeline.ledger.catalog.pages import Partition
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.signals import report
from seo_pipeline.ledger.signals.report import Tally, Types
from seo_pipeline.ledger.signals.state import Windows
from seo_pipeline.operations.locale_choice import code_of

STEPS = ("live", "crawled", "indexed", "seen", "clicked")


class Funnel(TypedDict):
    live: int
    crawled: int | None
    indexed: int | None
    inspected: int
    """`indexed` is of these pages."""
    seen: int | None
    clicked: int | None
    incomplete: int
    """Some day says nothing of these pages, so `seen`, `clicked` and the sums may be higher."""
    clicks: int | None
    impressions: int | None


class Funnels(Funnel):
    has_logs: bool
    """Without them, a crawl is known only from an inspection."""
    by_type: dict[str, Funnel]
    by_partition: dict[str, Funnel]
    by_locale: dict[str, Funnel]
    """Each of the three has the group with most live pages first."""


def funnels(tx: Transaction, windows: Windows, types: Types) -> Funnels:
    tallies, config = report.tallies(tx, types), tx.site.config
    has_logs = bool(windows.version) and report.has_logs(tx)
    is_whole = windows.of_unseen.impressions is not None

    def of(parts: Iterable[Tally]) -> Funnel:
        total = Tally(*map(sum, zip(*parts, strict=True)))
        known = total.known + total.unnamed * is_whole
        is_known = bool(known or total.seen) or is_whole
        return {
            "live": total.live,
            "crawled": total.crawled if has_logs or total.crawled else None,
            "indexed": total.indexed if total.inspected else None,
            "inspected": total.inspected,
            "seen": total.seen if is_known else None,
            "clicked": total.clicked if is_known else None,
            "incomplete": total.live - known,
            "clicks": total.clicks if is_known else None,
            "impressions": total.impressions if is_known else None,
        }

    def by(name_of: Callable[[Partition], str]) -> dict[str, Funnel]:
        groups = defaultdict(list)
        for partition, tally in tallies.items():
            groups[name_of(partition)].append(tally)
        named = ((name, of(parts)) for name, parts in groups.items())
        return dict(sorted(named, key=lambda pair: (-pair[1]["live"], pair[0])))

    return {
        **of(tallies.values()),
        "has_logs": has_logs,
        "by_type": by(lambda partition: split_type(partition.type)[0]),
        "by_partition": by(lambda partition: partition.key),
        "by_locale": by(lambda partition: code_of(config, partition.type)),
    }
