"""Each model's budget, which all processes, runs and sites of a project share."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import orjson
import sqlalchemy as sa

from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.db.schema import budgets
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.llm.limiter.budget import Budget, Holder


def _budget(state: bytes) -> Budget:
    stored = orjson.loads(state)
    holders = {token: Holder(**holder) for token, holder in stored.pop("holders", {}).items()}
    return Budget(**stored, holders=holders)


def read(tx: Transaction, names: Collection[str]) -> dict[str, Budget]:
    stored = dict(tx.rows(sa.select(budgets).where(tx.among(budgets.c.name, names))))
    return {name: _budget(stored.get(name, b"{}")) for name in names}


@contextmanager
def locked(tx: Transaction, names: Collection[str]) -> Iterator[dict[str, Budget]]:
    """Lock budgets, write off the calls of dead workers, and save them after the block."""
    ordered = sorted(names)
    query = sa.select(budgets).where(budgets.c.name.in_(ordered)).order_by(budgets.c.name)
    stored = dict(tx.rows(query.with_for_update()))
    if len(stored) < len(ordered):
        empty = [(name, b"{}") for name in ordered]
        tx.insert(budgets, ["name", "state"], empty, "ON CONFLICT DO NOTHING")
        stored = dict(tx.rows(query.with_for_update()))
    found = {name: _budget(state) for name, state in stored.items()}
    alive = {row.token for row in leases.live_anywhere(tx)}
    for budget in found.values():
        budget.write_off(alive)
    yield found
    rows = [(orjson.dumps(budget), name) for name, budget in found.items()]
    tx.update(budgets, ["state"], ["name"], rows)


def try_again(tx: Transaction) -> None:
    """Let one call try each of the site's stopped models now, as its cause may be mended."""
    if tx.site.config.models:
        with locked(tx, tx.site.config.models) as found:
            for budget in found.values():
                budget.retry_at = 0
