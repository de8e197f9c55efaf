"""What models have cost, and what a plan's would."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from seo_pipeline.config.models import Model
from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.errors import PageError
from seo_pipeline.domain.jobs import LEASED, QUEUED, Stage, Wait
from seo_pipeline.ledger.catalog import pages, revisions, sections
from seo_pipeline.ledger.control import budgets
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.db import counters
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import jobs
from seo_pipeline.llm.limiter.budget import Budget, Rates
from seo_pipeline.llm.limiter.calls import SectionRequest
from seo_pipeline.operations.phrases import timestamp
from seo_pipeline.stages import payload
from seo_pipeline.stages.draft.prompts import section_requests
from seo_pipeline.stages.plan.diff import Diff

_COUNTED = ("calls", "requests", "throttled", "input_tokens", "output_tokens")


def model_status(tx: Transaction) -> dict[str, Any]:
    """Totals are this site's own. The day's spend and the pace are the whole project's."""
    if not tx.site.config.models:
        return {}
    totals = counters.of_site(tx)
    return {
        name: {
            **{what: round(totals.get(f"model_{what}:{name}", 0)) for what in _COUNTED},
            "cost": round(totals.get(f"model_cost:{name}", 0), 6),
            "spent_today": round(budget.spent_today, 6)
            if budget.day >= str(tx.site.local_time(tx.now).date())
            else 0,
            "share_of_limit": round(budget.current_share(tx.now), 3),
            "stopped": budget.stopped,
            "stopped_for_spend": bool(budget.stopped and budget.stopped_for_spend),
            "tries_again_at": timestamp(budget.retry_at or None) if budget.stopped else None,
        }
        for name, budget in budgets.read(tx, tx.site.config.models).items()
    }


def estimate(ledger: Ledger, diff: Diff) -> dict[str, Any]:
    """By model, for the sections that changed and queued pages lack. Output is at its most."""
    config = diff.snapshot.config
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    seen: set[str] = set()
    asks = (
        _asks(diff, chain(_changed_inputs(diff), _queued_inputs(ledger, diff)))
        if config.models
        else iter(())
    )
    while batch := list(islice(asks, 2000)):
        with ledger.read() as tx:
            stored = sections.load(tx, [ask.key for ask in batch])
        for ask in batch:
            if ask.key not in seen and (ask.key not in stored or stored[ask.key].expired):
                seen.add(ask.key)
                amounts = {
                    "input_tokens": round(ask.prompt_tokens),
                    "output_tokens": ask.max_tokens,
                }
                totals[ask.model].update(calls=1, **amounts)
    with ledger.read() as tx:
        known = budgets.read(tx, config.models)
        return {
            name: _priced(totals[name], model, known[name], tx.now)
            for name, model in config.models.items()
        }


def _priced(total: Counter[str], model: Model, budget: Budget, now: float) -> dict[str, Any]:
    calls, read, written = (
        total["calls"],
        round(total["input_tokens"] * budget.input_ratio),
        total["output_tokens"],
    )
    limits = model.limits
    rates = budget.limits(Rates(limits.requests_per_minute, limits.tokens_per_minute), now)
    amounts = calls, read + written * budget.output_ratio
    by_quota = [
        60 * n / (rate * (1 - limits.reserve))
        for n, rate in zip(amounts, rates, strict=True)
        if rate
    ]
    return {
        "calls": calls,
        "input_tokens": read,
        "output_tokens": written,
        "cost": round(model.price_per_million_tokens.of(read, written), 6),
        "seconds": round(max([calls * budget.latency / limits.concurrent_requests, *by_quota])),
    }


def _changed_inputs(diff: Diff) -> Iterator[tuple[str, bytes]]:
    for wanted in diff.changed:
        if diff.snapshot.config.page_types[wanted.type].sections and not (
            wanted.errors or wanted.blocked
        ):
            yield wanted.type, diff.resolver.payload_of(wanted)


def _queued_inputs(ledger: Ledger, diff: Diff) -> Iterator[tuple[str, bytes]]:
    """Those of earlier plans that this one leaves as they are."""
    name = diff.snapshot.config.name
    if name not in ledger.site_names():
        return
    replaced = {one.known.id for one in diff.changed if one.known} | {
        one.id for one in diff.removed
    }
    with ledger.read(name) as tx:
        queued = jobs.in_statuses(tx, QUEUED | LEASED)
    drafts = [
        job
        for job in queued
        if job.stage == Stage.DRAFT and job.waits_for != Wait.INPUT and job.page_id not in replaced
    ]
    for batch in chunks(drafts, 2000):
        with ledger.read(name) as tx:
            planned = pages.by_id(tx, [job.page_id for job in batch])
            payloads = revisions.payloads(tx, [job.input_id for job in batch])
        yield from ((planned[job.page_id].type, payloads[job.input_id]) for job in batch)


def _asks(diff: Diff, inputs: Iterable[tuple[str, bytes]]) -> Iterator[SectionRequest]:
    config = diff.snapshot.config
    for page_type, stored in inputs:
        with suppress(PageError):  # that page will fail before it makes a call
            context = payload.decode(stored, config, page_type)
            yield from section_requests(config, page_type, diff.templates[page_type], context)
