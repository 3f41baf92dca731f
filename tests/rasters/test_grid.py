import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from covermap.core.numeric.arrays import argmax, histogram, look_up, matmul
from covermap.rasters.grid import TILE, Grid, Window, window_shape


@given(
    rows=st.integers(1, 900),
    columns=st.integers(1, 900),
    pixels=st.integers(50, 400_000),
    block=st.sampled_from([(1, 900), (256, 256), (512, 512), (100, 100)]),
    square=st.booleans(),
)
def test_windows_cover_each_pixel_once_and_fit_the_tiles(rows, columns, pixels, block, square):
    shape, seen = window_shape(columns, block, pixels, square), np.zeros((rows, columns), int)
    whole = Window(0, 0, rows, columns)
    for window in whole.split(*shape):
        seen[window.within(whole)] += 1
    assert (seen == 1).all()
    assert shape[0] % TILE == 0 or TILE % shape[0] == 0


@given(angle=st.floats(0, 6.3), size=st.floats(1e-4, 100), row=st.floats(0, 500), column=st.floats(0, 500))
def test_pixel_and_map_coordinates_invert_on_any_grid(angle, size, row, column):
    cos, sin = size * np.cos(angle), size * np.sin(angle)
    grid = Grid(500, 500, (10, cos, sin, 40, sin, -cos))
    assert np.allclose(grid.to_pixel(*grid.to_map(row, column)), (row, column), atol=1e-6)
    assert np.allclose(grid.part(Window(7, 9, 5, 5)).to_map(row, column), grid.to_map(row + 7, column + 9))


@given(rows=st.integers(1, 300), inner=st.integers(1, 220), count=st.integers(0, 700))
def test_array_routines_equal_numpys(rows, inner, count):
    rng = np.random.default_rng(count)
    left, right = rng.integers(-3, 3, (rows, inner)).astype(float), rng.integers(-3, 3, (inner, count)).astype(float)
    assert np.array_equal(matmul(left, right), left @ right)
    assert np.array_equal(argmax(left), left.argmax(axis=0))
    values, table = rng.integers(0, 256, (count + 1, 601), np.uint8), rng.integers(0, 256, 256, np.uint8)
    assert np.array_equal(histogram(values), np.bincount(values.ravel(), minlength=256))
    assert np.array_equal(look_up(table, values[:, 1:]), table[values[:, 1:]])
