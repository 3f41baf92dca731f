"""Running the block engine on a Dask cluster."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import replace

from ...core.errors import CovermapError
from .engine import Engine

_CONNECT_SECONDS = 3


@contextmanager
def on_dask(engine: Engine, address: str) -> Iterator[Engine]:
    """The engine with the workers of the scheduler at `address` in place of its threads."""
    remedy = "To work on this computer instead, clear the scheduler address in Covermap's Processing settings."
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import CommClosedError
    except ImportError as error:
        raise CovermapError(f"Running on Dask needs the 'distributed' package in QGIS's Python. {remedy}") from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CovermapError(f"Cannot reach the Dask scheduler at {address}: {error}. {remedy}") from error
    with client:
        threads = client.nthreads()
        if not threads:
            raise CovermapError(f"The Dask scheduler at {address} has no workers. Start some. {remedy}")
        for worker, problem in client.run(_import_check()).items():
            if problem:
                raise CovermapError(f"The Dask worker at {worker} cannot run Covermap: {problem}. Install it there.")
        engine.monitor.info(f"Running on {len(threads)} Dask workers with {sum(threads.values())} threads in all.")
        try:
            yield replace(engine, executor=client.get_executor(pure=False), workers=sum(threads.values()))
        except (CancelledError, CommClosedError, KilledWorker) as error:
            raise CovermapError(f"The Dask cluster at {address} could not finish: {error!r}. {remedy}") from error


def _import_check() -> object:
    module = f"{__package__}.engine"

    def check() -> str:  # nested, so that it is sent whole and runs on a worker that lacks this package
        import importlib

        try:
            importlib.import_module(module)
        except ImportError as error:
            return str(error)
        return ""

    return check
