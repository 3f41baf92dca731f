"""What is left running when a piece of work fails."""

import threading
import time

import pytest

from covermap.core.errors import CovermapError
from covermap.rasters.blocks.engine import Engine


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
