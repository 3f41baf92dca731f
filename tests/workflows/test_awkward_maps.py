"""Class maps and samples that have been through other programs, and outputs that would do harm."""

import numpy as np
import pytest

from covermap import api
from covermap.core.errors import Cancelled
from covermap.core.labels import number_labels
from covermap.core.legend import Legend
from covermap.core.matching import match_labels
from covermap.core.monitor import Monitor
from support import stripes

IMAGE, TRUTH = stripes()
NAMES = {1: "a", 2: "b", 3: "c"}


def test_reading_labels_can_be_cancelled():
    cancelled = Monitor(is_cancelled=lambda: True)
    with pytest.raises(Cancelled):
        number_labels([1], None, cancelled)
    with pytest.raises(Cancelled):
        match_labels(Legend.from_names(NAMES), [1], cancelled)


def test_arrays_follow_the_conventions_of_files():
    signatures, image = api.train(IMAGE, TRUTH), IMAGE.astype(np.float32)
    image[1, 0] = np.finfo(np.float32).min
    codes = api.classify(image, signatures)
    assert (codes[0] == 255).all() and (codes[1:] == TRUTH[1:]).all()
    for wrong in ({"reject_probability": 5}, {"max_distance": -1}, {"prior_table": {1: 1}}, {"rules": 1}):
        with pytest.raises(api.CovermapError, match=next(iter(wrong))):
            api.classify(image, signatures, **wrong)
