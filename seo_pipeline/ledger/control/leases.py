"""Named leases: a stage's slots, a site's planner and publisher, a run's heartbeat.

A lease is valid for as long as its row carries the holder's token. Expiry only entitles others
to delete that row, so there is one moment at which the holder is fenced out.

Every environment shares the slots. Any other lease belongs to the environment that took it.
"""

import os
import re
import secrets
import socket
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import psutil
import sqlalchemy as sa

from seo_pipeline.ledger.db.schema import leases
from seo_pipeline.ledger.db.transaction import Transaction

UP = "project:up"
"""`up` holds this for as long as it is there, even with nothing to do."""
_SLOT = re.compile(r"slot:\w+:\d+")


class LeaseLost(Exception):
    """Another process has taken over, so what this one has in memory no longer counts."""


@dataclass(frozen=True)
class Lease:
    name: str
    """This is the name as it is stored."""
    token: str
    """It reads `host:pid:nonce`, so that a record of the token also names the worker."""
    term: float


@cache
def _machine() -> str:
    """Return an id that two processes share only if each can see the other's process id."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot}/{os.readlink('/proc/self/ns/pid')}"
    except OSError:
        return f"{socket.gethostname()}/{round(psutil.boot_time())}"


def _has_died(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        # psutil cannot see other users' processes where /proc hides them.
        return not psutil.pid_exists(pid)
    except psutil.Error:
        return False


def _has_lapsed(row: Any, now: float) -> bool:
    # An activity is a hook or a request, which can outlive the process that started it.
    known_dead = not row.activity and row.machine == _machine() and _has_died(row.pid)
    return bool(row.expires_at < now or known_dead)


def of_planner(site: str) -> str:
    return f"{site}:plan"


def of_site_writer(site: str) -> str:
    return f"{site}:public"


def of_slots(stage: str, count: int) -> list[str]:
    return [f"slot:{stage}:{n}" for n in range(count)]


def any_slot_taken(tx: Transaction, stage: str) -> bool:
    return any(name.startswith(f"slot:{stage}:") for name in live(tx))


def _stored(tx: Transaction, name: str) -> str:
    return name if _SLOT.fullmatch(name) else tx.scoped(name)


def live_anywhere(tx: Transaction) -> list[Any]:
    """Return the rows of every environment's leases that have not lapsed."""
    return [row for row in tx.rows(sa.select(leases)) if not _has_lapsed(row, tx.now)]


def live(tx: Transaction) -> dict[str, Any]:
    """Return the rows of the slots and of this environment's leases, by name, if not lapsed."""
    rows = live_anywhere(tx)
    names = (row.name if _SLOT.fullmatch(row.name) else tx.unscoped(row.name) for row in rows)
    return {name: row for name, row in zip(names, rows, strict=True) if name}


def of_environment(tx: Transaction) -> list[Any]:
    """Return the live leases of work in this environment. A slot may be any environment's."""
    return [row for name, row in live(tx).items() if name != UP and not _SLOT.fullmatch(name)]


def standing(tx: Transaction, token: str) -> tuple[float | None, bool]:
    """Return when a lease expires (None if it was deleted), and whether it is alive."""
    row = tx.first(sa.select(leases).where(leases.c.token == token))
    return (row.expires_at, not _has_lapsed(row, tx.now)) if row else (None, False)


def reap(tx: Transaction) -> set[str]:
    """Delete lapsed leases, and return the tokens that remain."""
    tokens = set()
    for row in tx.rows(sa.select(leases).order_by(leases.c.name)):
        unrenewed = (leases.c.token == row.token, leases.c.expires_at == row.expires_at)
        if not (_has_lapsed(row, tx.now) and tx.execute(leases.delete().where(*unrenewed))):
            tokens.add(row.token)
    return tokens


def take(tx: Transaction, name: str, term: float) -> Lease | None:
    """Take the lease if it is free. Call `reap` first."""
    name = _stored(tx, name)
    token = f"{socket.gethostname()[:24]}:{os.getpid()}:{secrets.token_hex(4)}"
    columns = ["name", "token", "machine", "pid", "run_id", "expires_at"]
    row = (name, token, _machine(), os.getpid(), tx.run_id, tx.now + term)
    tx.insert(leases, columns, [row], "ON CONFLICT DO NOTHING")
    return Lease(name, token, term) if tx.exists(leases, leases.c.token == token) else None


def renew(tx: Transaction, lease: Lease) -> bool:
    extend = leases.update().values(expires_at=tx.now + lease.term)
    return bool(tx.execute(extend.where(leases.c.token == lease.token)))


def is_taken(tx: Transaction, name: str) -> bool:
    """Tell whether anyone may still write under it, as the holder of a lapsed one may."""
    return tx.exists(leases, leases.c.name == _stored(tx, name))


def is_current(tx: Transaction, lease: Lease) -> bool:
    return tx.exists(leases, leases.c.token == lease.token)


def verify(tx: Transaction, lease: Lease) -> None:
    """Fence a write: raise `LeaseLost` unless the lease is still current."""
    if not is_current(tx, lease):
        raise LeaseLost(f"the lease {lease.name} ran out, and another process has taken over")


def is_wanted(tx: Transaction, lease: Lease) -> bool:
    return tx.exists(leases, leases.c.token == lease.token, leases.c.wanted)


def revoke(tx: Transaction, name: str) -> None:
    """Fence a stalled holder out before its term, unless it has an outside call in flight."""
    named = leases.c.name == _stored(tx, name)
    tx.execute(leases.delete().where(named, leases.c.activity.is_(None)))


def ask_for(tx: Transaction, name: str) -> None:
    """Ask the holder to give the lease up when its batch is done."""
    tx.execute(leases.update().where(leases.c.name == _stored(tx, name)).values(wanted=True))


def describe(tx: Transaction, lease: Lease, activity: str | None) -> None:
    """Record which outside call the holder has in flight."""
    tx.execute(leases.update().where(leases.c.token == lease.token).values(activity=activity))


def release(tx: Transaction, lease: Lease) -> None:
    tx.execute(leases.delete().where(leases.c.token == lease.token))


def next_epoch(tx: Transaction) -> int:
    """Return the number that fences a site's earlier publishers out of its destination."""
    # At least the time, so that it also rises across a ledger restored from a backup.
    epoch = max(tx.site.epoch + 1, int(tx.now * 1000))
    tx.execute(tx.site.update(epoch=epoch))
    return epoch
