"""The heartbeat that keeps this process's leases alive."""

import logging
import threading

from seo_pipeline.domain.clock import SYSTEM_CLOCK
from seo_pipeline.domain.errors import LedgerUnavailable
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.control.leases import Lease
from seo_pipeline.ledger.database import Ledger

log = logging.getLogger(__name__)

_RENEWALS_PER_TERM = 4


class LeaseKeeper:
    """It takes leases for this process and renews them, on its own thread and connection."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._leases: dict[str, Lease] = {}
        self._lock = threading.Lock()
        self._changed = threading.Event()
        self._thread: threading.Thread | None = None

    def take(self, names: list[str], term: float, run_id: str | None = None) -> Lease | None:
        """Take the first of these leases that is free, if any is."""
        with self._ledger.read() as tx:
            taken = leases.live(tx)
        free = [name for name in names if name not in taken]
        if not free:
            return None
        with self._ledger.write(run_id=run_id) as tx:
            leases.reap(tx)
            lease = next(filter(None, (leases.take(tx, name, term) for name in free)), None)
        if lease:
            with self._lock:
                self._leases[lease.token] = lease
                self._changed.set()
                if self._thread is None:
                    self._thread = threading.Thread(target=self._beat, name="leases", daemon=True)
                    self._thread.start()
        return lease

    def release(self, lease: Lease) -> None:
        """Give a lease up. Should this fail, it is no longer renewed, and lapses."""
        with self._lock:
            self._leases.pop(lease.token, None)
            self._changed.set()
        with self._ledger.write() as tx:
            leases.release(tx, lease)

    def _beat(self) -> None:
        clock = SYSTEM_CLOCK  # it waits on an event, which takes real time
        with Ledger(self._ledger.url, pool_size=1, clock=self._ledger.clock) as own:
            renewed_at = clock.monotonic()
            while current := self._current():
                due = renewed_at + min(lease.term for lease in current) / _RENEWALS_PER_TERM
                if clock.monotonic() < due:
                    self._changed.wait(due - clock.monotonic())
                    continue
                renewed_at = clock.monotonic()
                try:
                    with own.write() as tx:
                        for lease in current:
                            leases.renew(tx, lease)
                except LedgerUnavailable as error:
                    log.warning("Could not renew leases: %s", error)

    def _current(self) -> list[Lease]:
        """Return the leases to renew, in `reap`'s order. With none left, the thread ends."""
        with self._lock:
            self._changed.clear()
            if not self._leases:
                self._thread = None
            return sorted(self._leases.values(), key=lambda lease: lease.name)
