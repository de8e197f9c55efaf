"""What one run of a template, a pattern or an expression may spend, whatever its cells hold.

Steps and sizes are counted, so that a row meets the same limit on any machine. The clock is
the backstop for work that no count foresees.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sized
from contextvars import ContextVar
from itertools import chain, islice
from sys import getrefcount, getsizeof
from time import monotonic, thread_time  # noqa: TID251, as no `Clock` has the processor's time
from typing import Any, TypeVar

Result = TypeVar("Result")

MAX_RENDERED = 10_000_000
MAX_KEPT_BYTES = 250_000_000
MAX_STEPS = 10_000_000
MAX_SECONDS = 5
MARKDOWN_SECONDS = 4
"""Long Markdown adds these. It counts its own steps, and a slow machine must not fail it."""
ROWS_FOR_THE_LIMITS = 20_000
"""A page gets the steps and the time once more for each so many rows that it is given."""
ABOUT_DEPTH = 100
"""Python's stack sets this one."""
FULL_RUNAWAYS = 3
"""After so many runaway pages a template gets less, or a table full of them would take hours."""
LEAST_SHARE = 100
_FORGIVEN_AFTER = 60.0
SMALL = 256
"""So few steps pass between looks at the limits, and text this short is not counted."""
_BYTES_COPIED_IN_A_STEP = 2000
_PIECES = 24


class OverLimit(ValueError):
    was_slow = False
    """Whether it took real time to get there, so that trying again would too."""


class _Buffer(list[str]):
    """What a macro or a block has printed so far."""

    seen = size = 0


class Meter:
    # Defaults on the class, since most runs never spend anything.
    _steps = _last_look = _unswept = 0
    _kept: dict[int, object] | None = None
    _started: float | None = None
    _share = 1.0
    _is_lowered = False
    more_seconds = 0
    template: Hashable = None
    variables: Mapping[str, Any] = {}
    buffers: tuple[_Buffer, ...] = ()

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > self._last_look + SMALL:
            self._look()

    def count_kept(self, value: object) -> None:
        """Count a value's memory for as long as the template keeps it."""
        size = getsizeof(value)
        self.spend(size // _BYTES_COPIED_IN_A_STEP)
        kept = self._kept = self._kept or {}
        kept[id(value)] = value
        self._unswept += size
        if self._unswept > MAX_KEPT_BYTES // 20:
            # What only `kept` and this very call refer to is no longer kept.
            self._kept = {key: kept[key] for key in kept if getrefcount(kept[key]) > 2}
            self._unswept = 0
            self.spend(len(kept))
            if sum(map(getsizeof, self._kept.values())) > MAX_KEPT_BYTES:
                limit = f"{MAX_KEPT_BYTES // 1_000_000} MB"
                raise OverLimit(f"the page's texts and lists are over the limit of {limit}")

    def _look(self) -> None:
        """Compare the steps, the time and the buffers with their limits."""
        self._last_look = self._steps
        if self._started is None:
            self._started = thread_time()
            lowering = min(max(_runaways_of(self.template) / FULL_RUNAWAYS, 1), LEAST_SHARE)
            rows = self.variables.get("rows") or self.variables.get("children")
            more = len(rows) // ROWS_FOR_THE_LIMITS if isinstance(rows, list) else 0
            self._share, self._is_lowered = (1 + more) / lowering, lowering > 1
        if self._steps > (steps := MAX_STEPS * self._share):
            raise self._over(f"{steps:,.0f} steps of loops, calls and filters")
        seconds = (MAX_SECONDS + self.more_seconds) * self._share
        if thread_time() - self._started > seconds:
            raise self._over(f"{round(seconds, 2):g} seconds")
        for buffer in self.buffers:
            buffer.size += sum(map(len, buffer[buffer.seen :]))
            buffer.seen = len(buffer)
        check_size(sum(buffer.size for buffer in self.buffers))

    def _over(self, limit: str) -> OverLimit:
        lowered = ", which is lowered since other pages ran away too" if self._is_lowered else ""
        return OverLimit(f"the page's work is over the limit of {limit}{lowered}")

    def blame(self, error: OverLimit) -> OverLimit:
        """Count the run as a runaway of its template, if it took real time to fail."""
        seconds = 0 if self._started is None else thread_time() - self._started
        if seconds * LEAST_SHARE * 5 > MAX_SECONDS:
            error.was_slow = True
            _runaways[self.template] = _runaways_of(self.template) + 1, monotonic()
        return error


_current: ContextVar[Meter | None] = ContextVar("meter", default=None)
_runaways: dict[Hashable, tuple[int, float]] = {}
"""For each template, how many pages ran away, and when the last did."""


def _runaways_of(template: Hashable) -> int:
    count, last = _runaways.get(template, (0, 0.0))
    return count if monotonic() - last < _FORGIVEN_AFTER else 0


def within_limits(
    template: Hashable, work: Callable[[Any], Result], given: Any, variables: Mapping[str, Any] = {}
) -> Result:
    """Do `work(given)` with a meter of its own. `template` tells whose work it is."""
    meter = Meter()
    meter.template = template
    meter.variables = variables
    token = _current.set(meter)
    try:
        return work(given)
    except OverLimit as error:
        meter.blame(error)
        raise
    except RecursionError as error:
        cause = f"macros, includes or values are nested over the limit of about {ABOUT_DEPTH} deep"
        raise meter.blame(OverLimit(cause)).with_traceback(error.__traceback__) from None
    finally:
        meter._kept = None  # an error that is kept would keep these too
        _current.reset(token)


def is_counting() -> bool:
    return _current.get() is not None


def allow_for_markdown() -> None:
    (_current.get() or Meter()).more_seconds = MARKDOWN_SECONDS


def spend(steps: int) -> None:
    # Jinja works out constants as it compiles, when no meter runs.
    (_current.get() or Meter()).spend(steps)


def count_kept(value: Sized) -> None:
    """Count a text or a list that was just made."""
    if len(value) > SMALL:
        check_size(len(value))
        (_current.get() or Meter()).count_kept(value)


def foresee(size: int) -> None:
    """Count the work of writing out so many characters."""
    if size > SMALL:
        check_size(size)
        spend(size // 64)


def check_size(size: int) -> None:
    if size > MAX_RENDERED:
        raise OverLimit(f"the page is over the limit of {MAX_RENDERED:,} characters")


def loop_items(items: Any) -> Any:
    """Return what a `for` goes through, a step for each. An empty cell has no items."""
    if items is None:
        return ()
    meter = _current.get() or Meter()
    if type(items) is not list and not isinstance(items, Sized):
        return _counted(items, meter)
    if len(items) > SMALL:
        return chain.from_iterable(_in_runs(iter(items), meter))  # type: ignore[call-overload]
    meter.spend(len(items))
    return items


def _counted(items: Iterable[Any], meter: Meter) -> Iterator[Any]:
    for item in items:
        meter.spend(1)
        yield item


def _in_runs(items: Iterator[Any], meter: Meter) -> Iterator[list[Any]]:
    while run := list(islice(items, SMALL + 1)):
        meter.spend(len(run))
        yield run


def new_buffer() -> list[str]:
    buffer = _Buffer()
    if meter := _current.get():
        meter.buffers += (buffer,)
    return buffer


def joined_block(printed: Iterable[str]) -> str:
    """Join what a macro or a block printed."""
    if type(printed) is _Buffer:
        if meter := _current.get():
            meter.buffers = meter.buffers[:-1]
        if (size := sum(map(len, printed))) > MAX_RENDERED:
            check_size(size)
        text = "".join(printed)
    else:
        text = joined(iter(printed))
    if len(text) > SMALL:
        count_kept(text)
    return text


def joined(printed: Iterator[str]) -> str:
    """A few pieces at a time, so that a runaway loop is stopped at the limit, not at its end."""
    pieces, size = [], 0
    while True:
        pieces += (piece := list(islice(printed, _PIECES)))
        size += sum(map(len, piece))
        if size > MAX_RENDERED:
            check_size(size)
        if len(piece) < _PIECES:
            return "".join(pieces)
