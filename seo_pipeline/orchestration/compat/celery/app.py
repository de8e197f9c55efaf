"""The Celery app that runs and workers share, and what its broker holds."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from celery import Celery
from dagster_celery.executor import CeleryExecutor
from dagster_celery.make_app import make_app
from kombu.exceptions import OperationalError
from redis import RedisError

from seo_pipeline.config.services import BrokerUnavailable, broker_url
from seo_pipeline.config.variables import BROKER_VARIABLE
from seo_pipeline.domain.errors import InputError

SETTINGS: dict[str, Any] = {
    "result_expires": 3600,
    "redis_socket_connect_timeout": 10,
    "broker_transport_options": {"max_retries": 3, "socket_connect_timeout": 10},
}


def celery_app(**settings: Any) -> Celery:
    if not (url := broker_url()):  # Celery would fall back to a broker on this machine
        raise InputError(f"set {BROKER_VARIABLE} to the Redis server that hands out the steps")
    executor = CeleryExecutor.for_cli(url, url, config_source=SETTINGS | settings)
    return make_app(executor.app_args())


@contextmanager
def reaching() -> Iterator[None]:
    """Raise `BrokerUnavailable` for each client's own error."""
    try:
        yield
    except (OperationalError, RedisError) as error:
        cause = f"the broker in {BROKER_VARIABLE} is unavailable: {error}"
        raise BrokerUnavailable(cause) from None


def waiting(queues: Iterable[str]) -> dict[str, int]:
    """Count, for each queue, the steps that no worker has taken."""
    with reaching(), celery_app() as app, app.connection_for_read() as connection:
        connection.ensure_connection(max_retries=0)
        channel = connection.default_channel
        return {queue: channel.queue_declare(queue).message_count for queue in queues}
