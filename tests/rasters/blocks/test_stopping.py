"""Work that has begun stops when its job is cancelled or fails."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from covermap.core.cancellation import checkpoint
from covermap.core.errors import Cancelled, CovermapError
from covermap.core.monitor import Monitor
from covermap.core.numeric.arrays import chunks
from covermap.rasters.blocks.engine import Engine

PATIENCE = 60  # seconds; only a failing test waits this long


class EndlessWork:
    def __init__(self):
        self.started, self.stopped = threading.Event(), threading.Event()

    def __call__(self, piece):
        if piece == "bad":
            self.started.wait(PATIENCE)
            raise ValueError(piece)
        self.started.set()
        try:
            for _ in chunks(100 * PATIENCE, 1):
                time.sleep(0.01)
        except Cancelled:
            self.stopped.set()


@pytest.mark.parametrize("own_threads", [True, False])
def test_cancel_reaches_the_threads(own_threads):
    work = EndlessWork()
    with ThreadPoolExecutor(2) as given:
        engine = Engine(Monitor(is_cancelled=work.started.is_set), 2, None if own_threads else given)
        with pytest.raises(Cancelled):
            list(engine.map(work, ["good"]))
        assert work.stopped.wait(PATIENCE)
        assert given.submit(checkpoint).result() is None  # a borrowed thread is left as it was


def test_an_error_in_one_piece_stops_the_others():
    work = EndlessWork()
    with pytest.raises(ValueError, match="bad"):
        list(Engine(workers=2).map(work, ["bad", "good"]))
    assert work.stopped.wait(PATIENCE)


def test_work_that_has_begun_ends_before_the_error_reaches_the_caller():
    started, finished = threading.Event(), []

    def work(piece):
        if piece == 0:
            started.wait()
            raise CovermapError("damaged")
        started.set()
        time.sleep(0.1)
        finished.append(piece)

    with pytest.raises(CovermapError, match="damaged"):
        list(Engine(workers=2).map(work, [0, 1]))
    assert finished == [1]
