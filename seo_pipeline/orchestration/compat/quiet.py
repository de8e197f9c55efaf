"""Making Dagster's own processes cost less while nothing happens. It has no settings for this."""

from collections.abc import Callable
from typing import Any

from dagster._daemon import sensor as sensor_daemon
from dagster._grpc import client, server_watcher

_PING_SECONDS = 5


def ping_less_often() -> None:
    """Its processes ask after one another every second, each time on a new channel."""
    client.CLIENT_HEARTBEAT_INTERVAL = server_watcher.WATCH_INTERVAL = _PING_SECONDS


def stretch_sensor_intervals(factor: Callable[[], float]) -> None:
    """Multiply each sensor's minimum interval by what `factor` returns at the time."""

    def is_under_min_interval(state: Any, sensor: Any) -> bool:
        elapsed = sensor_daemon.get_elapsed(state)
        return elapsed is not None and elapsed < (sensor.min_interval_seconds or 0) * factor()

    sensor_daemon.is_under_min_interval = is_under_min_interval  # type: ignore[assignment]
