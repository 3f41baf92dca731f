"""Files in strips, small or huge, give the values that were written, and each row is decoded once."""

import gc
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal

from covermap import api
from covermap.core.errors import CovermapError
from covermap.rasters.grid import Window
from covermap.rasters.image import Image
from covermap.rasters.reader import Reader
from covermap.rasters.strips import unpacking
from support import read, write_raster


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Where copies go. Any strip of more than a few rows counts as large."""
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    monkeypatch.setattr(unpacking, "_MAX_STRIP_BYTES", 5000)
    return tmp_path / "scratch"


def noise(shape, dtype="uint16"):
    values = np.random.default_rng(0).normal(0, 50, shape)
    return (values if np.dtype(dtype).kind == "f" else values.astype(int) | 1).astype(dtype)


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("strip_rows", [1, 7, 100])
def test_square_windows_decode_each_row_once(strip_rows, threads, tmp_path, monkeypatch):
    values = noise((4, 900, 700), "uint8")
    values[3] = np.where(values[3] > 100, 255, 0)
    options = ["COMPRESS=DEFLATE", f"BLOCKYSIZE={strip_rows}", "PHOTOMETRIC=RGB", "ALPHA=YES"]
    image = Image.open(write_raster(tmp_path / "strips.tif", values, options=options))
    decoded, original = [], Reader._decode
    monkeypatch.setattr(Reader, "_decode", lambda *given: decoded.append(given[2].rows) or original(*given))
    whole = image.grid.window
    windows = [window.grown(9) & whole for window in whole.split(150, 180)]
    with ThreadPoolExecutor(threads) as pool:
        for window, block in zip(windows, pool.map(image.read, windows)):
            assert np.array_equal(block.values, values[(slice(3), *window.within(whole))])
            assert np.array_equal(block.valid, values[3][window.within(whole)] > 0)
    assert threads > 1 or sum(decoded) == 900
    assert np.array_equal(image.read(windows[0]).values, values[:3, :159, :189])  # long since overwritten


def test_strips_on_another_grid(tmp_path):
    values = noise((2, 300, 900))
    image = Image.open(write_raster(tmp_path / "strips.tif", values))
    block = image.on(image.grid.part(Window(-10, 20, 300, 900))).read(Window(0, 700, 200, 200))
    assert np.array_equal(block.values[:, 10:, :180], values[:, :190, 720:])
    assert block.valid.sum() == 190 * 180


ENCODINGS = [
    (dtype, [f"COMPRESS={codec}", f"PREDICTOR={predictor}"])
    for codec in ("DEFLATE", "LZW", "ZSTD")
    for dtype, predictor in [("uint8", 2), ("int16", 1), ("uint16", 2), ("float32", 2), ("float32", 3), ("float64", 3)]
] + [
    ("int32", ["COMPRESS=PACKBITS"]),
    ("int16", ["COMPRESS=LZMA"]),
    ("uint16", ["COMPRESS=DEFLATE", "PREDICTOR=2", "ENDIANNESS=BIG"]),
]


@pytest.mark.parametrize("strip_rows", [2100, 1000])
@pytest.mark.parametrize("interleave", ["PIXEL", "BAND"])
@pytest.mark.parametrize(("dtype", "encoding"), ENCODINGS)
def test_large_strips_are_read_through_a_copy(dtype, encoding, interleave, strip_rows, scratch, tmp_path):
    values = noise((3, 2100, 21), dtype)
    options = [*encoding, f"INTERLEAVE={interleave}", f"BLOCKYSIZE={strip_rows}"]
    image = Image.open(write_raster(tmp_path / "a & b.tif", values, options=options))
    assert np.array_equal(image.read_stored(image.grid.window), values)
    assert len(list(scratch.iterdir())) == 1


def test_one_copy_serves_every_view_of_a_file_and_goes_with_the_last(scratch, tmp_path):
    values = noise((2, 200, 300))
    path = write_raster(tmp_path / "one.tif", values, options=["BLOCKYSIZE=200", "INTERLEAVE=BAND"])
    image = Image.open(path)
    image.read(image.grid.window)
    copies = list(scratch.iterdir())
    image = replace(image.select([2]), title="second")
    assert np.array_equal(image.read(image.grid.window).values[0], values[1])
    assert len(copies) == 1 and list(scratch.iterdir()) == copies
    del image
    gc.collect()
    assert not list(scratch.iterdir())


def test_a_vrt_and_a_stack_unpack_their_sources_with_their_masks(scratch, tmp_path):
    values = noise((2, 200, 300))
    values[0, :50] = 9
    options = ["COMPRESS=LZW", "BLOCKYSIZE=200"]
    first = write_raster(tmp_path / "first.tif", values[0], nodata=9, options=options)
    second = write_raster(tmp_path / "second.tif", values[1], options=options)
    dataset = gdal.Open(second, gdal.GA_Update)
    dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
    dataset.GetRasterBand(1).GetMaskBand().WriteArray(np.full((200, 250), 255, np.uint8))
    dataset = None
    expected = values.astype(np.float32)
    expected[0][values[0] == 9] = np.nan
    expected[1, :, 250:] = np.nan
    np.testing.assert_array_equal(read(api.stack([first, second], output=tmp_path / "s.tif")["OUTPUT"]), expected)
    gc.collect()
    image = Image.open(api.stack([first, second], output=tmp_path / "s.vrt")["OUTPUT"])
    np.testing.assert_array_equal(image.read_stored(image.grid.window), expected)
    assert len(list(scratch.glob("*/unpacked.tif"))) == 2


@pytest.mark.parametrize("codec", ["DEFLATE", "LZW"])
@pytest.mark.parametrize("damage", ["cut", "overwritten"])
def test_a_damaged_strip_is_refused(codec, damage, scratch, tmp_path):
    options = [f"COMPRESS={codec}", "BLOCKYSIZE=200"]
    written = write_raster(tmp_path / "written.tif", noise((2, 200, 300)))
    path = Path(tmp_path / "damaged.tif")
    gdal.Translate(str(path), written, creationOptions=options)
    data = path.read_bytes()
    middle = len(data) // 2
    path.write_bytes(data[:middle] if damage == "cut" else data[:middle] + b"\xff" * 99 + data[middle + 99 :])
    with pytest.raises(CovermapError, match="damaged or cut short"):
        Image.open(path).read(Window(0, 0, 200, 300))


@pytest.mark.parametrize("interleave", ["PIXEL", "BAND"])
@pytest.mark.parametrize("heavy_tile", [1, 8 << 20])
def test_uncompressed_tiles_that_are_missing_or_cut_off(heavy_tile, interleave, tmp_path, monkeypatch):
    """These are read past GDAL's block cache, by code of its own: all at once or, if heavy, one by one."""
    monkeypatch.setattr("covermap.rasters.reader._HEAVY_TILE", heavy_tile)
    values = noise((3, 600, 700))
    values[:, 256:512, :256] = 8
    options = ["TILED=YES", "SPARSE_OK=YES", "ENDIANNESS=BIG", f"INTERLEAVE={interleave}"]
    path = tmp_path / "tiles.tif"
    gdal.Translate(str(path), write_raster(tmp_path / "written.tif", values, nodata=8), creationOptions=options)
    image = Image.open(path).select([3, 1])
    assert np.array_equal(image.read_stored(Window(100, 30, 450, 600)), values[[2, 0], 100:550, 30:630])
    path.write_bytes(path.read_bytes()[:-500_000])
    with pytest.raises(CovermapError, match="damaged or cut short"):
        Image.open(path).read(image.grid.window)
