"""What a plan's calls to models would cost, and how long they would take."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from typing import TypedDict

import orjson

from seo_pipeline.config.models import Model
from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.jobs import LEASED, QUEUED, Stage, Wait
from seo_pipeline.ledger.catalog import revisions
from seo_pipeline.ledger.control import budgets
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.queue import jobs
from seo_pipeline.ledger.signals.firings import REFRESH
from seo_pipeline.llm.limiter.budget import Budget, Rates
from seo_pipeline.operations.plans.expected_calls import PageInput, expected_calls
from seo_pipeline.stages.plan.diff import Diff


class Estimate(TypedDict):
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float
    seconds: int


def estimate(ledger: Ledger, diff: Diff) -> dict[str, Estimate]:
    """Price, by model, the replies that the plan's pages and queued ones lack, at their longest."""
    config = diff.snapshot.config
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    seen: set[str] = set()
    inputs = chain(_changed_inputs(diff), _refreshed_inputs(diff), _queued_inputs(ledger, diff))
    while config.models and (batch := list(islice(inputs, 1000))):
        for call in expected_calls(ledger, diff.snapshot, batch):
            if call.key not in seen:
                seen.add(call.key)
                totals[call.model].update(calls=1, read=call.read, written=call.written)
    with ledger.read() as tx:
        known = budgets.read(tx, config.models)
        models = config.models.items()
        return {name: _priced(totals[name], model, known[name], tx.now) for name, model in models}


def _priced(total: Counter[str], model: Model, budget: Budget, now: float) -> Estimate:
    calls, allowed = total["calls"], total["written"]
    written = round(allowed * max(1, budget.output_ratio))  # some models think beyond max_tokens
    read = round(total["read"] * budget.input_ratio)
    limits = model.limits
    rates = budget.limits(Rates(limits.requests_per_minute, limits.tokens_per_minute), now)
    amounts = calls, read + allowed * budget.output_ratio
    quotas = zip(amounts, rates, strict=True)
    by_quota = [60 * n / (rate * (1 - limits.reserve)) for n, rate in quotas if rate]
    return {
        "calls": calls,
        "input_tokens": read,
        "output_tokens": written,
        "cost": round(model.price_per_million_tokens.of(read, written), 6),
        "seconds": round(max([calls * budget.latency / limits.concurrent_requests, *by_quota])),
    }


def _changed_inputs(diff: Diff) -> Iterator[PageInput]:
    page_types = diff.snapshot.config.types
    judged = (page for page in diff.rechecked if page_types[page.type].models_at(Stage.VALIDATE))
    for page in chain(diff.changed, judged):
        if page_types[page.type].sections and not (page.errors or page.blocked):
            yield PageInput(page.id, page.type, diff.facts.payload_of(page))


def _refreshed_inputs(diff: Diff) -> Iterator[PageInput]:
    for page, rule, _, figures, _ in diff.verdicts.fired:
        if rule == REFRESH:
            page.search = orjson.dumps(figures)  # its prompts see these
            yield PageInput(page.id, page.type, diff.facts.payload_of(page), is_refresh=True)


def _queued_inputs(ledger: Ledger, diff: Diff) -> Iterator[PageInput]:
    """Yield the inputs of earlier plans that this one leaves as they are."""
    name = diff.snapshot.config.name
    if name not in ledger.site_names():
        return
    replaced = {page.known.id for page in diff.changed if page.known}
    replaced.update(page.id for page in diff.removed)
    with ledger.read(name) as tx:
        queued = jobs.in_statuses(tx, QUEUED | LEASED)
    planned = diff.known.by_id  # these have the names that a renamed type or locale gets
    stages = list(filter(diff.snapshot.config.calls_models_at, (Stage.DRAFT, Stage.VALIDATE)))
    drafts = [job for job in queued if job.stage in stages and job.waits_for != Wait.INPUT]
    drafts = [job for job in drafts if job.page_id in planned and job.page_id not in replaced]
    for batch in chunks(drafts, 2000):
        with ledger.read(name) as tx:
            payloads = revisions.payloads(tx, [job.input_id for job in batch])
        for job in batch:
            yield PageInput(job.page_id, planned[job.page_id].type, payloads[job.input_id])
