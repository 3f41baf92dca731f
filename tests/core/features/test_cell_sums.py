"""Both ways to sum a window's co-occurrence cells, against counting them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from covermap.core.features import cell_sums


@pytest.mark.parametrize("method", [cell_sums._by_comparison, cell_sums._by_sliding_histograms])
@given(st.integers(1, 17), st.integers(1, 17), st.integers(0, 5), st.integers(2, 400), st.integers(0, 99))
def test_the_sums_equal_those_of_the_counted_cells(method, rows, width, more_rows, kinds, seed):
    random, columns = np.random.default_rng(seed), width + 3
    plane = random.integers(kinds, size=(rows + more_rows, columns)).astype(np.uint16)
    weight_of = np.append(0, random.integers(1, 3, kinds - 1)).astype(np.uint8)
    codes = plane.ravel()[:-1]
    sums, logs = method(codes, weight_of[codes], columns, rows, width)
    assert len(sums) == len(logs) == more_rows * columns + 3
    for top, left in np.ndindex(more_rows + 1, 3):
        window = plane[top : top + rows, left : left + width].ravel()
        cells = (np.bincount(window, minlength=kinds) * weight_of)[window[window > 0]]
        assert sums[top * columns + left] == cells.sum()
        assert logs[top * columns + left] == pytest.approx(np.log(cells).sum(), rel=1e-5, abs=2e-3)
