"""On a real Dask cluster, a job's data is sent once and its work stops on Cancel."""

import sys
import time
from dataclasses import replace

import headless
import pytest

from covermap.core.cancellation import checkpoint
from covermap.core.errors import Cancelled
from covermap.core.monitor import Monitor
from covermap.rasters.blocks.engine import Engine

distributed = pytest.importorskip("distributed")
PATIENCE = 60  # seconds; only a failing test waits this long


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    plugins = tmp_path_factory.mktemp("plugins")
    (plugins / "covermap").symlink_to(headless.ROOT)
    sys.path.append(str(plugins))  # the worker inherits it
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    cluster = distributed.LocalCluster(n_workers=1, threads_per_worker=11, **local)
    with cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield Engine(executor=client.get_executor())
    sys.path.remove(str(plugins))


def test_the_engine_fills_the_cluster(engine):
    assert engine.workers == 11


def test_shared_data_is_sent_once_whatever_the_number_of_pieces(engine):
    sendings = []

    class Shared:
        def __reduce__(self):
            sendings.append(1)
            return int, (5,)

    def count_sendings(pieces):
        shared = Shared()
        sendings.clear()
        assert list(engine.map(lambda piece: piece + shared, range(pieces))) == list(range(5, 5 + pieces))
        return len(sendings)

    assert count_sendings(1) == count_sendings(40)


def test_cancel_reaches_the_worker(engine, tmp_path):
    started, stopped = tmp_path / "started", tmp_path / "stopped"

    def work(piece):
        started.touch()
        try:
            for _ in range(100 * PATIENCE):
                time.sleep(0.01)
                checkpoint()
        except Cancelled:
            stopped.touch()

    with pytest.raises(Cancelled):
        list(replace(engine, monitor=Monitor(is_cancelled=started.exists)).map(work, [0]))
    for _ in range(10 * PATIENCE):
        if stopped.exists():
            break
        time.sleep(0.1)
    assert stopped.exists()
