"""A run that fails or is killed leaves the earlier output whole, and nothing half-written under its name."""

import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import headless
import numpy as np
import pytest
from osgeo import gdal

from covermap.rasters import writer
from qgis_support import TEMPORARY, Log, refusal, run, stripe_fields
from support import read, stripes, write_raster


@pytest.fixture
def noisy(tmp_path):
    values = np.random.default_rng(0).integers(400, 1600, (3, 1500, 1500), np.uint16)
    values[:, :30, :60] = stripes()[0]
    return {"INPUT": write_raster(tmp_path / "image.tif", values), "TRAINING": stripe_fields(), "CLASS_FIELD": "class"}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def contents(folder):
    """Without the files that SQLite makes even to read a GeoPackage."""
    paths = (path for path in folder.iterdir() if not path.name.endswith(("-wal", "-shm")))
    return {path.name: path.read_bytes() if path.is_file() else None for path in paths}


@contextmanager
def room_for(size):
    """Writes past this size fail, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("share", [0.02, 0.5, 0.9999])
@pytest.mark.parametrize(
    ("algorithm", "output", "name"),
    [
        ("supervised", "OUTPUT", "a.tif"),
        ("supervised", "MEMBERSHIP", "a.tif"),
        ("sample", "OUTPUT", "a.gpkg"),
        ("sample", "OUTPUT", "a.geojson"),
        ("sample", "OUTPUT", "a.shp"),
        ("evaluate", "REPORT", "a.html"),
    ],
)
def test_a_full_disk(noisy, folder, algorithm, output, name, share):
    inputs = {"INPUT": run("supervised", **noisy)["OUTPUT"], "SIZE": 2000} if algorithm == "sample" else noisy
    run(algorithm, **inputs, **{output: folder / name})
    before = contents(folder)
    with room_for(int(share * max(map(len, before.values()))) - 20):
        message = refusal(algorithm, **inputs, **{output: folder / name})
    assert "Cannot write" in message or "Could not create" in message
    assert contents(folder) == before


def test_an_input_that_becomes_unreadable(noisy, folder):
    noisy["INPUT"] = write_raster(noisy["INPUT"], np.tile(read(noisy["INPUT"]), (1, 8, 1)))
    run("supervised", **noisy, OUTPUT=folder / "map.tif")
    before, log = contents(folder), Log()
    log.progressChanged.connect(lambda done: done > 12 and os.truncate(noisy["INPUT"], 100_000))
    assert "damaged or cut short" in refusal("supervised", log=log, **noisy, OUTPUT=folder / "map.tif")
    assert contents(folder) == before


def test_being_killed_while_writing(noisy, folder):
    signatures = run("supervised", **noisy, OUTPUT=folder / "map.tif", OUTPUT_SIGNATURES=TEMPORARY)["OUTPUT_SIGNATURES"]
    before = contents(folder)
    script = f"""
import os, signal
from concurrent.futures import ThreadPoolExecutor
from covermap import api

class Doomed(ThreadPoolExecutor):
    def submit(self, function, window):
        if window.bottom == 1500:
            os.kill(os.getpid(), signal.SIGKILL)
        return super().submit(function, window)

signatures = api.Signatures.load({signatures!r})
api.classify_file({noisy["INPUT"]!r}, signatures, {str(folder / "map.tif")!r}, Doomed(), 1, pooled=True)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=headless.qgis_process_environment()["QGIS_PLUGINPATH"])
    assert done.returncode == -signal.SIGKILL
    assert {name: data for name, data in contents(folder).items() if not name.startswith("covermap-partial-")} == before
    assert list(folder.glob("covermap-partial-*/map.tif"))


def test_a_large_map_is_a_bigtiff_with_overviews(noisy, monkeypatch):
    monkeypatch.setattr(writer, "_OVERVIEWS_ABOVE", 1000)
    dataset = gdal.Open(run("supervised", **noisy)["OUTPUT"])
    assert np.array_equal(dataset.GetRasterBand(1).GetOverview(0).ReadAsArray(), dataset.ReadAsArray()[::4, ::4])
    assert Path(dataset.GetDescription()).read_bytes()[:4] in (b"II+\0", b"MM\0+")
