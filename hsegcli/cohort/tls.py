"""TLS keys for a run's scheduler, with connections that outlive one another.

When a worker dies, Python leaves the broken pipe in OpenSSL's queue of errors (python/cpython#148594). Every other
connection of that thread then reports it as its own, so one job that met its time limit would end the run.
"""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from distributed import Security


class Keys(Security):
    def get_connection_args(self, role: str) -> dict[str, Any]:
        return _with_own_sockets(super().get_connection_args(role))

    def get_listen_args(self, role: str) -> dict[str, Any]:
        return _with_own_sockets(super().get_listen_args(role))


def _with_own_sockets(arguments: dict[str, Any]) -> dict[str, Any]:
    arguments["ssl_context"].sslsocket_class = _Socket
    return arguments


class _Socket(ssl.SSLSocket):
    def send(self, *arguments: Any) -> int:
        with _leaving_no_error():
            return super().send(*arguments)

    def read(self, *arguments: Any) -> bytes:
        with _leaving_no_error():
            return super().read(*arguments)


@contextmanager
def _leaving_no_error() -> Iterator[None]:
    try:
        yield
    except ssl.SSLError:  # which empties the queue itself
        raise
    except OSError:
        with suppress(ssl.SSLError):  # Python has no call that empties it, but this refusal does
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).set_ciphers("no such cipher")
        raise
