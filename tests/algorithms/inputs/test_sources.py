"""Layer sources: open options, credentials, and longitudes past 180 degrees."""

import functools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsRasterLayer

from covermap import api
from qgis_support import Log, memory_layer, refusal, run, stripe_fields
from support import read, stripes, write_layer, write_raster

SECRET = "s3cr3tT0ken"
SERVER = """
import http.server as h
server = h.HTTPServer(("127.0.0.1", 0), h.SimpleHTTPRequestHandler)
print(server.server_port, flush=True)
server.serve_forever()
"""


@pytest.fixture
def image(tmp_path):
    return write_raster(tmp_path / "image.tif", stripes()[0])


@pytest.fixture
def host(tmp_path, monkeypatch):
    """A local web server for the test's folder."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    options = {"cwd": tmp_path, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", SERVER], **options) as server:
        yield f"127.0.0.1:{int(server.stdout.readline())}"
        server.terminate()


def test_open_options_are_honoured(image, tmp_path):
    gdal.Open(image, gdal.GA_Update).BuildOverviews("NEAREST", [2])
    source = f"{image}|option:OVERVIEW_LEVEL=0"
    assert read(run("kmeans", INPUT=QgsRasterLayer(source, "half"))["OUTPUT"]).shape == (15, 30)
    assert read(api.kmeans(source, output=tmp_path / "map.tif")["OUTPUT"]).shape == (15, 30)


@pytest.mark.parametrize(
    "address",
    [
        "http://{host}/image.tif?sv=2.1&sig={secret}",
        "http://me:{secret}@{host}/image.tif",
        "{folder}/image.tif|credential:AWS_SECRET_ACCESS_KEY={secret}",
    ],
)
def test_a_credential_reaches_no_message_or_file(image, host, tmp_path, address):
    source = address.format(host=host, secret=SECRET, folder=tmp_path)
    (tmp_path / "out").mkdir()
    log = Log()
    training = {"TRAINING": stripe_fields(), "CLASS_FIELD": "class"}
    layer = QgsRasterLayer(source, source)
    if layer.isValid():  # QGIS 3.22 knows no '|credential:'
        run(
            "supervised",
            log,
            INPUT=layer,
            **training,
            OUTPUT=tmp_path / "out/m.tif",
            OUTPUT_SIGNATURES=tmp_path / "out/s.json",
        )
        run("evaluate", log, INPUT=layer, **training, REPORT=tmp_path / "out/e.html", RESULTS=tmp_path / "out/e.json")
    api.pca(source, output=tmp_path / "out/pca.tif", report=tmp_path / "out/pca.html")
    api.stack([source], output=tmp_path / "out/stack.tif")
    messages = [log.text, refusal("kmeans", INPUT=source.replace("image", "absent"))]
    failing = [functools.partial(api.kmeans, source.replace("image", "absent"), output=tmp_path / "out/k.tif")]
    if "http" in source:
        failing.append(functools.partial(api.stack, [source], output=tmp_path / "out/stack.vrt"))
    for call in failing:
        with pytest.raises(api.CovermapError) as caught:
            call()
        messages.append(str(caught.value))
    assert [text for text in messages if SECRET in text] == []
    assert [path for path in Path(tmp_path / "out").iterdir() if SECRET.encode() in path.read_bytes()] == []


def rectangle(west, east):
    return f"POLYGON(({west} -17.1,{east} -17.1,{east} -17.2,{west} -17.2,{west} -17.1))"


@pytest.mark.parametrize("west", [179.7, -180.3])
@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:32760"])
def test_training_areas_across_180_degrees(tmp_path, west, crs):
    """The middle one straddles the meridian."""
    values, truth = stripes()
    image = write_raster(tmp_path / "fiji.tif", values, crs="EPSG:4326", transform=(west, 0.01, 0, -17, 0, -0.01))
    rows = [(rectangle(179.75, 179.85), 1), (rectangle(179.95, 180.05), 2), (rectangle(-179.85, -179.75), 3)]
    path = write_layer(tmp_path / "areas.gpkg", rows, {"class": int}, "EPSG:4326")
    gdal.VectorTranslate(str(tmp_path / "moved.gpkg"), path, dstSRS=crs)
    areas = str(tmp_path / "moved.gpkg") if crs != "EPSG:4326" else path
    assert np.array_equal(read(run("supervised", INPUT=image, TRAINING=areas)["OUTPUT"]), truth)
    assert api.train_from_files(image, areas, "class").counts.tolist() == [100] * 3


def test_points_and_areas_on_a_grid_from_0_to_360(tmp_path):
    codes = np.repeat([[1, 2]], 18, axis=1).repeat(4, axis=0).astype(np.uint8)
    world = write_raster(tmp_path / "w.tif", codes, crs="EPSG:4326", transform=(0, 10, 0, 20, 0, -10))
    rows = [(f"POINT({x} 5)", 1 if x > 0 else 2) for x in (-170, -20, 20, 170)]
    points = memory_layer(rows, "reference:integer", "Point", "EPSG:4326")
    assert run("assess", INPUT=world, REFERENCE=points)["OVERALL_ACCURACY"] == 1
    noise = np.random.default_rng(0).random((2, 4, 36))
    image = write_raster(tmp_path / "i.tif", noise, crs="EPSG:4326", transform=(0, 10, 0, 20, 0, -10))
    area = memory_layer([("POLYGON((-20 20,30 20,30 -20,-20 -20,-20 20))", 1)], crs="EPSG:4326")
    mapped = read(run("kmeans", INPUT=image, AREA=area, CLUSTERS=2)["OUTPUT"]) != 255
    assert np.flatnonzero(mapped[0]).tolist() == [0, 1, 2, 34, 35]
