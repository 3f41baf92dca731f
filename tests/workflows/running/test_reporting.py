"""What every report has."""

import base64
import csv
import io
import re
import zipfile
from datetime import date

import numpy as np
import pytest

from covermap import api
from covermap.workflows.running.reporting import version
from support import read, stripes, write_map, write_raster

NAMES = {1: "=SUM(A1)", 2: "<b>Forest</b>, wet", 3: "Town"}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private-folder")
    codes = stripes()[1].repeat(10, axis=0).repeat(10, axis=1)
    codes[:100, 400:] = 255
    path = write_map(folder / "cover.tif", codes, NAMES)
    api.areas(path, output=folder / "areas.csv", report=folder / "report.html", tables=folder / "tables.zip")
    return folder, (folder / "report.html").read_text(encoding="utf-8")


def embedded(page, kind):
    return [base64.b64decode(data) for data in re.findall(f'"data:{kind};base64,([^"]*)"', page)]


def test_it_names_its_inputs_date_and_version_but_no_folder(made):
    _, page = made
    assert "cover.tif" in page and "private-folder" not in page and "<b>Forest" not in page
    assert f"Covermap {version()}" in page and str(date.today().year) in page


def test_the_picture_is_the_map(made, tmp_path):
    (png,) = embedded(made[1], "image/png")
    (tmp_path / "map.png").write_bytes(png)
    picture = read(tmp_path / "map.png")
    assert picture.shape == (280, 560)
    assert picture[200, [50, 280, 500]].tolist() == [0, 1, 2] and picture[20, 500] == 4


def test_every_table_is_csv_with_numbers_as_numbers_and_text_as_text(made):
    folder, page = made
    with zipfile.ZipFile(folder / "tables.zip") as archive:
        files = [archive.read(name) for name in archive.namelist()]
    assert files == embedded(page, "text/csv") and len(files) == page.count("<table")
    rows = list(csv.reader(io.StringIO(files[0].decode("utf-8-sig"))))
    assert [row[:3] for row in rows[1:]] == [
        ["'=SUM(A1)", "1", "60000"],
        [NAMES[2], "2", "60000"],
        ["Town", "3", "40000"],
    ]


def test_a_classifiers_report_shows_the_map_that_it_made_and_its_settings(tmp_path):
    image = write_raster(tmp_path / "image.tif", stripes()[0].astype(np.uint16))
    api.kmeans(image, clusters=3, standardise=True, output=tmp_path / "map.tif", report=tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    settings = {row[1]: row[2] for row in csv.reader(io.StringIO(embedded(page, "text/csv")[-1].decode()))}
    assert len(embedded(page, "image/png")) == 1
    assert (settings["CLUSTERS"], settings["STANDARDISE"], settings["START"]) == ("3", "Yes", "k-means++")
