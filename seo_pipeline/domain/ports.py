"""The sockets that the console and Dagster's UI listen on."""

import socket
from contextlib import suppress

from seo_pipeline.domain.errors import InputError

LOOPBACK = "127.0.0.1"


def listen(host: str, port: int, option: str = "--port") -> socket.socket:
    """Open a listening socket, or raise an `InputError` that names the `option` to change."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]  # the rest repeats the address
    except TypeError:  # the name cannot be encoded
        cause = "that is no host name"
    raise InputError(f"cannot listen on {host}:{port}: {cause}; give another {option}")


def require_free(port: int, option: str, host: str = LOOPBACK) -> None:
    """Refuse a port now, on which another process would fail to listen later."""
    listen(host, port, option).close()


def spare_port(preferred: int, besides: int) -> int:
    with suppress(OSError), socket.create_server((LOOPBACK, preferred)):
        if preferred != besides:
            return preferred
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])
