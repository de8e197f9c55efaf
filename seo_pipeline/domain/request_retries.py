"""Repeats a request that is safe to repeat, such as a read, where no job would try it again."""

from collections.abc import Callable
from typing import TypeVar

from seo_pipeline.domain.clock import Clock

T = TypeVar("T")

_PAUSES = 0.1, 0.3, 0.9
_LONGEST_WAIT = 30.0
"""The caller may hold a lease, so it gives up on a server that asks for a longer wait."""


class RequestFailed(Exception):
    transient: bool
    """The same request may work later."""
    retry_after: float | None
    """The seconds that the server asked us to wait."""


def with_retries(request: Callable[[], T], clock: Clock) -> T:
    for pause in _PAUSES:
        try:
            return request()
        except RequestFailed as failure:
            wait = failure.retry_after or pause
            if not failure.transient or wait > _LONGEST_WAIT:
                raise
            clock.sleep(wait)
    return request()
