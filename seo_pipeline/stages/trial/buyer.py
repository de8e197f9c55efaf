"""Gets a trial's replies under the shared budget, and stores them as a run would."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.domain.errors import LedgerUnavailable
from seo_pipeline.domain.failures import Failure, FailureClass
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.control import budgets, leases
from seo_pipeline.ledger.control.leases import Lease
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.llm.limiter.calls import Call, CallResult, Flawed, SectionRequest, Stopped
from seo_pipeline.policy.gate import Actor
from seo_pipeline.stages.model_calls.fetcher import Fetcher, Usage
from seo_pipeline.stages.model_calls.handler import FLAWED_ATTEMPTS, PATIENCE_ON_STOP
from seo_pipeline.stages.worker import Worker


@dataclass(eq=False, repr=False, kw_only=True)
class TrialWorker(Worker):
    """Its writes see the site as its files are now, since it may have had no plan yet."""

    snapshot: Snapshot
    actor: Actor = Actor.PERSON

    @contextmanager
    def write(
        self, lease: Lease | None = None, by: str | None = None, target_id: int | None = None
    ) -> Iterator[Transaction]:
        with super().write(lease, by, target_id) as tx:
            snapshot = self.snapshot
            tx.site = replace(
                tx.site, snapshot_digest=snapshot.digest, load_snapshot=lambda _: snapshot
            )
            yield tx


class Buyer:
    def __init__(self, worker: TrialWorker, lease: Lease, announce: Callable[[int], None]) -> None:
        self._worker, self._lease, self._announce = worker, lease, announce
        self.fetcher = Fetcher(worker, lease, Stage.DRAFT, self._count)
        self.paid: dict[str, Counter[str]] = defaultdict(Counter)
        """This has the calls, tokens and cost of each request, its flawed replies included."""
        self.results: dict[str, str | Failure] = {}

    def buy(self, wanted: Iterable[tuple[SectionRequest, str | None]]) -> None:
        """Make these requests, each with a reviewer's note or none, until all have `results`."""
        models = self._worker.snapshot.config.models
        calls = {
            r.key: Call(r, models[r.model], 0, ordinary=False, note=note) for r, note in wanted
        }
        calls = {key: call for key, call in calls.items() if key not in self.results}
        if calls:
            self._announce(len(calls))
        for call in calls.values():
            self.fetcher.enqueue(call)
        attempts: Counter[str] = Counter()
        while calls.keys() - self.results.keys():
            for key, result in self._worker.retry_on_outage(self.fetcher.tick).items():
                attempts[key] += 1
                outcome = _outcome(result)
                is_transient = (
                    isinstance(outcome, Failure) and outcome.kind == FailureClass.TRANSIENT
                )
                if is_transient and attempts[key] < FLAWED_ATTEMPTS:
                    self.fetcher.enqueue(calls[key])
                else:
                    self.results[key] = outcome
            with self._worker.read() as tx:
                leases.verify(tx, self._lease)

    def _count(self, call: Call, used: Usage) -> None:
        self.paid[call.request.key].update(used)


@contextmanager
def buying(worker: TrialWorker, announce: Callable[[int], None]) -> Iterator[Buyer]:
    """`announce` is told how many calls are about to be made."""
    worker.ledger.register(worker.site_name)
    # The lease excludes nobody. The budget needs it to know that the calls' maker is alive.
    name = f"{worker.site_name}:try:{secrets.token_hex(4)}"
    with worker.lease_any([name], worker.site.config.queue.lease) as lease:
        with worker.write(lease) as tx:
            budgets.try_again(tx)
        buyer = Buyer(worker, lease, announce)
        try:
            yield buyer
        finally:
            with suppress(LedgerUnavailable):
                buyer.fetcher.close(PATIENCE_ON_STOP)


def _outcome(result: CallResult) -> str | Failure:
    if isinstance(result, Stopped):
        cause = f"the model {result.model} is stopped: {result.reason}"
        return Failure(FailureClass.TERMINAL, {result.model: cause})
    return result.failure if isinstance(result, Flawed) else result
