"""Judges each type's `search` rules on its live pages, and queues what they ask for.

They are part of a plan, so that `plan` shows them and the change guard can hold them. A plan
notes the version of the figures that it judged, and is outdated once that rises. A rule's `noindex`
is in the publication and not the revision, so it lapses no approval and moves no `lastmod`.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import orjson

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content import payload
from seo_pipeline.content.templates.results import as_priority
from seo_pipeline.content.templates.row_expressions import SearchRule
from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.errors import PageError
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.jobs import LEASED, QUEUED, Kind, Lane, Stage, Status
from seo_pipeline.domain.search import DAY, STALE_AFTER, WINDOW, day_of
from seo_pipeline.ledger.catalog import reviews, sections, versions
from seo_pipeline.ledger.catalog.plans import Summary
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import publications
from seo_pipeline.ledger.queue import jobs
from seo_pipeline.ledger.signals import figures, firings
from seo_pipeline.ledger.signals.firings import NOINDEX, REFRESH
from seo_pipeline.ledger.signals.state import Windows
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.known import Known

PRIORITY = "priority"
_REFRESH_RESTS = 56 * DAY
_NOINDEX_RESTS = 180 * DAY
_PAGES_AT_ONCE = 5000
_UNDER_WAY = QUEUED | LEASED


class Basis(NamedTuple):
    """What rules are judged on, besides the site's files."""

    figures: int = 0
    day: int = 0
    """Pages age, rests end and figures go stale with no sync."""


class Fired(NamedTuple):
    page: DesiredPage
    rule: str
    expression: str
    figures: dict[str, Any]
    content_hash: str


@dataclass
class Verdicts:
    basis: Basis = field(default_factory=Basis)
    deferred: int = 0
    fired: list[Fired] = field(default_factory=list)
    priorities: dict[DesiredPage, int] = field(default_factory=dict)
    """These pages' priorities differ from what they were."""
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def pages(self, rule: str) -> list[DesiredPage]:
        return [own.page for own in self.fired if own.rule == rule]


def basis(tx: Transaction, config: SiteConfig) -> Basis:
    if not (config.has_search_rules and (windows := Windows.load(tx)).version):
        return Basis()
    today = day_of(tx.now).toordinal()
    # Once the figures are stale, every day is alike.
    return Basis(windows.version, min(today, (windows.last_day or today) + STALE_AFTER + 1))


def are_due(tx: Transaction, last: Summary) -> bool:
    """Tell whether the rules may now do what the last plan did not."""
    if (last.figures, last.judged_on) != basis(tx, tx.site.config):
        return True
    return bool(last.deferred) and not jobs.select(tx, *jobs.unfinished(tx, _UNDER_WAY), limit=1)


def _uneven(windows: Windows) -> str:
    days = f"{windows.days} of the latest {WINDOW} days, but {windows.days_before} of those before"
    return f"the search figures cover {days}, so pages may only seem to have fallen"


def judge(
    ledger: Ledger,
    config: SiteConfig,
    known: Known,
    pages: Sequence[DesiredPage],
    busy: Collection[DesiredPage],
) -> Verdicts:
    """The plan has other work for the `busy` pages, so they get at most a priority for now.

    This also gives each page the figures on which it was last refreshed.
    """
    if known.config is None:
        return Verdicts()
    with ledger.read(config.name) as tx:
        if refreshed := firings.of_rule(tx, REFRESH):
            for page in (page for page in pages if page.id in refreshed):
                page.search = refreshed[page.id].figures
        verdicts = Verdicts(basis(tx, config))
        if not verdicts.basis.figures:
            return verdicts
        windows = Windows.load(tx)
        if known.new_destination:
            return verdicts
        if windows.is_stale(tx.now):
            ended = f"the search figures ended on {windows.ending}, over {STALE_AFTER} days ago"
            verdicts.warnings.append(
                f"{ended}, so no rule is judged; run `seo-pipeline search sync`"
            )
            return verdicts
        for name in (name for name, own in config.types.items() if own.search.given):
            usable = (p for p in pages if p.type == name and p.id and not (p.errors or p.blocked))
            judge_type = _TypeJudge(config, name, busy, verdicts)
            for batch in chunks(list(usable), _PAGES_AT_ONCE):
                judge_type(tx, batch)
            verdicts.problems += judge_type.problems
        if windows.lost_days:
            lack = f"the search figures lack {windows.lost_days} of their last {2 * WINDOW} days"
            verdicts.warnings.append(f"{lack}, so no rule acts on a total that spans those")
        elif verdicts.fired and windows.days < windows.days_before:
            verdicts.warnings.append(_uneven(windows))
    return verdicts


class _TypeJudge:
    def __init__(
        self, config: SiteConfig, type_name: str, busy: Collection[DesiredPage], verdicts: Verdicts
    ) -> None:
        self._type, self._busy, self._verdicts = config.types[type_name], busy, verdicts
        self._rules = {
            name: SearchRule(config, type_name, name) for name in self._type.search.given
        }
        self._faults: Counter[str] = Counter()
        self._first_faults: dict[str, str] = {}

    @property
    def problems(self) -> list[str]:
        first = self._first_faults
        return [f"{first[rule]} (it fails for {n:,} in all)" for rule, n in self._faults.items()]

    def __call__(self, tx: Transaction, batch: Sequence[DesiredPage]) -> None:
        ids = [page.id for page in batch]
        found, live, unseen = (
            figures.of_pages(tx, ids),
            publications.of(tx, ids),
            Windows.load(tx).of_unseen,
        )
        latest = {} if self._rules.keys() == {PRIORITY} else jobs.latest(tx, ids)
        may_fire = self._open_rules(tx, latest, live)
        for page in batch:
            own = found[page.id]
            if page.id not in live and own == unseen:  # it has had no chance to be seen
                continue
            row, seen = payload.row_of(page.first_row, self._type, page.dates), own.variables
            priority = self._value(PRIORITY, page, row, seen, as_priority)
            if priority is not None and priority != page.priority:
                self._verdicts.priorities[page] = page.priority = priority
            # No text is bought for a page that is leaving search.
            rule = next((r for r in may_fire(page) if self._value(r, page, row, seen, bool)), None)
            if not rule:
                continue
            if page in self._busy or latest[page.id].status in _UNDER_WAY:
                self._verdicts.deferred += 1
            elif latest[page.id].status == Status.SUCCEEDED:
                why = self._rules[rule].expression, own.as_json
                self._verdicts.fired.append(Fired(page, rule, *why, live[page.id].content_hash))

    def _open_rules(
        self, tx: Transaction, ids: Collection[int], live: dict[int, Any]
    ) -> Callable[[DesiredPage], list[str]]:
        """A rule leaves alone what a person has pinned or written, and what it has lately had."""
        if not ids:
            return lambda page: []
        edits = reviews.edits_of(tx, ids)
        hidden, refreshed = firings.of_rule(tx, NOINDEX, ids), firings.of_rule(tx, REFRESH, ids)

        def of(page: DesiredPage) -> list[str]:
            n = page.id
            if not (n in live and live[n].is_in_search) or (page.known and page.known.pinned):
                return []
            rested = {
                NOINDEX: n not in hidden or tx.now - (hidden[n].ended_at or 0) >= _NOINDEX_RESTS,
                REFRESH: n not in edits
                and (n not in refreshed or tx.now - refreshed[n].at >= _REFRESH_RESTS),
            }
            return [rule for rule, may in rested.items() if may]

        return of

    def _value(
        self, name: str, page: DesiredPage, row: Any, seen: Any, finish: Callable[[Any], Any]
    ) -> Any:
        if name not in self._rules:
            return None
        try:
            value = self._rules[name](row, seen)
            return None if value is None else finish(value)
        except (PageError, ValueError) as error:
            cause = error.cause if isinstance(error, PageError) else error
            self._first_faults.setdefault(name, f"search.{name}, for {page.name}: {cause}")
            self._faults[name] += 1
            return None


def queue(
    tx: Transaction, batch: Sequence[Fired], payload_of: Callable[[DesiredPage], bytes]
) -> None:
    """A page whose job has changed since it was judged is left for the next figures."""
    latest = jobs.latest(tx, [own.page.id for own in batch])
    for rule in (NOINDEX, REFRESH):
        fired = {
            own.page.id: own
            for own in batch
            if own.rule == rule and own.page.known
            if latest[own.page.id].generation == own.page.known.generation
        }
        firings.record(tx, rule, {n: (own.content_hash, own.figures) for n, own in fired.items()})
        live, requests = publications.of(tx, fired), []
        for page_id, own in fired.items():
            job = latest[page_id]
            if rule == NOINDEX:
                again = Kind.REPUBLISH, Stage.PUBLISH, Lane.REFRESH, live[page_id].revision_id
                requests.append(jobs.follow(job, *again))
            else:
                requests.append(
                    request := jobs.follow(job, Kind.REFRESH, Stage.DRAFT, Lane.REFRESH)
                )
                own.page.search = orjson.dumps(own.figures)
                request.payload, request.row_number = payload_of(own.page), own.page.row_number
            detail = {"rule": rule, "expression": own.expression, "figures": own.figures}
            tx.events.add(EventKind.RULE_FIRED, page_id, detail=detail)
        if rule == REFRESH:
            sections.expire(tx, fired)
        jobs.enqueue(tx, requests, EventKind.REQUEUED, cause=f"search.{rule}")
        versions.planned(tx, {request.partition_id for request in requests})
