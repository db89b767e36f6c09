"""The Dask worker that a batch job starts."""

from typing import Any

import distributed
from distributed.comm import get_address_host, unparse_host_port


class Worker(distributed.Worker):
    """Listens on its nanny's address alone. Dask's own worker listens on every interface unless it is given one.

    The nanny's address is that of the configured interface, or else the one from which this node reaches the scheduler.
    """

    def __init__(self, *, nanny: Any, **settings: Any) -> None:
        settings.update(host=unparse_host_port(get_address_host(nanny)), interface=None)
        super().__init__(nanny=nanny, **settings)
