"""How many live pages were crawled, indexed, seen and clicked."""

from collections import defaultdict
from collections.abc import Callable, Collection
from typing import TypedDict, TypeVar

from seo_pipeline.domain.pages import split_type
from seo_pipeline.ledger.db.expressions import Types
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.signals import report
from seo_pipeline.ledger.signals.report import Tally
from seo_pipeline.ledger.signals.state import Windows
from seo_pipeline.operations.locales.locale_choice import code_of

T = TypeVar("T")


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
    position: float | None


class Funnels(Funnel):
    has_logs: bool
    """Without them, a crawl is known only from an inspection."""
    by_type: dict[str, Funnel]
    by_partition: dict[str, Funnel]
    by_locale: dict[str, Funnel]
    """Each of the three has the group with most live pages first."""
    partitions: int


def funnels(
    tx: Transaction, windows: Windows, types: Types, most_partitions: int | None
) -> Funnels:
    tallies, config = report.tallies(tx, types), tx.site.config
    has_logs = bool(windows.version) and report.has_logs(tx)
    is_whole = windows.of_unseen.impressions is not None

    def of(total: Tally) -> Funnel:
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
            "position": round(total.positions / total.impressions, 2)
            if total.impressions
            else None,
        }

    def largest(groups: dict[str, Tally], most: int | None = None) -> dict[str, Funnel]:
        names = sorted(groups, key=lambda name: (-groups[name].live, name))
        return {name: of(groups[name]) for name in names[:most]}

    of_types = _grouped(tallies, lambda partition: partition.type)
    return {
        **of(_added(of_types.values())),
        "has_logs": has_logs,
        "by_type": largest(_grouped(of_types, lambda name: split_type(name)[0])),
        "by_partition": largest({p.key: tally for p, tally in tallies.items()}, most_partitions),
        "by_locale": largest(_grouped(of_types, lambda name: code_of(config, name))),
        "partitions": len(tallies),
    }


def _grouped(tallies: dict[T, Tally], name_of: Callable[[T], str]) -> dict[str, Tally]:
    groups = defaultdict(list)
    for key, tally in tallies.items():
        groups[name_of(key)].append(tally)
    return {name: _added(parts) for name, parts in groups.items()}


def _added(parts: Collection[Tally]) -> Tally:
    return Tally(*map(sum, zip(*parts, strict=True)))
