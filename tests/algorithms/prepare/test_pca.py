"""Principal components, against scikit-learn and a case worked on paper."""

import json
from pathlib import Path

import numpy as np
import pytest

from qgis_support import TEMPORARY, memory_layer, refusal, run
from support import band_names, box, read, shared, stripes, write_raster


def analyse(**parameters):
    done = run("pca", RESULTS=TEMPORARY, REPORT=TEMPORARY, **parameters)
    return done, json.loads(Path(done["RESULTS"]).read_text())


def test_a_case_worked_on_paper(tmp_path):
    # About (10, 20), two pixels lie 10 along (3, 4) / 5, and two lie 5 across it.
    image = write_raster(tmp_path / "a.tif", np.array([[[16, 4], [14, 6]], [[28, 12], [17, 23]]], np.uint8))
    done, figures = analyse(INPUT=image)
    assert [c["variance"] for c in figures["components"]] == pytest.approx([200 / 3, 50 / 3])
    assert np.array([c["loadings"] for c in figures["components"]]) == pytest.approx(np.array([[3, 4], [4, -3]]) / 5)
    assert read(done["OUTPUT"]).ravel() == pytest.approx([10, -10, 0, 0, 0, 0, 5, -5], abs=1e-5)
    assert band_names(done["OUTPUT"]) == ["PC1", "PC2"]
    assert "80.00 %" in Path(done["REPORT"]).read_text(encoding="utf-8")


@pytest.mark.parametrize("matrix", [0, 1])
@pytest.mark.parametrize("name", ["amazon_sentinel2/sen2.tif", "indian_pines/indian_pines.tif"])
def test_equals_scikit_learn_up_to_sign(name, matrix):
    decomposition, preprocessing = (pytest.importorskip(f"sklearn.{m}") for m in ("decomposition", "preprocessing"))
    values = read(shared(name))
    table = values.reshape(len(values), -1).T.astype(float)
    table = preprocessing.scale(table) if matrix else table
    theirs = decomposition.PCA(12, svd_solver="full").fit(table)
    done, figures = analyse(INPUT=shared(name), MATRIX=matrix, COMPONENTS=12)
    loadings = np.array([c["loadings"] for c in figures["components"][:12]])
    signs = np.sign((loadings * theirs.components_).sum(axis=1))[:, None]
    np.testing.assert_allclose(loadings * signs, theirs.components_, atol=1e-8)
    assert [c["share"] for c in figures["components"][:12]] == pytest.approx(theirs.explained_variance_ratio_)
    errors = read(done["OUTPUT"]).reshape(12, -1) * signs - theirs.transform(table).T
    assert (np.abs(errors).max(axis=1) < 1e-3 * np.sqrt(theirs.explained_variance_)).all()


def test_nodata_and_the_outside_of_the_area_are_left_out_and_stay_nodata(tmp_path):
    values = stripes()[0]
    values[1, 3, 4] = 9999
    area = memory_layer([(box(0, 0, 10, 60), 1)])
    done, figures = analyse(INPUT=write_raster(tmp_path / "a.tif", values, nodata=9999), AREA=area)
    expected = np.zeros((30, 60), bool)
    expected[10:] = expected[3, 4] = True
    assert (np.isnan(read(done["OUTPUT"])) == expected).all()
    assert figures["mean"] == pytest.approx(values[:, ~expected].mean(axis=1))


@pytest.mark.parametrize("matrix", [0, 1])
def test_constant_and_duplicate_bands_give_components_of_exactly_zero(tmp_path, matrix):
    values = stripes(2)[0]
    image = write_raster(tmp_path / "a.tif", np.array([*values, values[0], np.full((30, 60), 7, np.uint16)]))
    scores = read(run("pca", INPUT=image, MATRIX=matrix)["OUTPUT"])
    assert [bool(plane.any()) for plane in scores] == [True, True, False, False]


def test_keeping_a_share_of_the_variance(tmp_path):
    image = write_raster(tmp_path / "a.tif", stripes(6)[0])  # three covers span a plane
    assert band_names(run("pca", INPUT=image, VARIANCE=99)["OUTPUT"]) == ["PC1", "PC2"]
    assert band_names(run("pca", INPUT=image, VARIANCE=99, COMPONENTS=1)["OUTPUT"]) == ["PC1"]
    assert len(band_names(run("pca", INPUT=image, VARIANCE=100)["OUTPUT"])) == 6


def test_refusals(tmp_path):
    flat = np.full((2, 4, 4), 5, np.uint8)
    assert "Every band is constant over the 16" in refusal("pca", INPUT=write_raster(tmp_path / "a.tif", flat))
    assert "no valid pixel" in refusal("pca", INPUT=write_raster(tmp_path / "b.tif", flat, nodata=5))
    assert "2 bands give 2 at most" in refusal("pca", INPUT=tmp_path / "a.tif", COMPONENTS=3)
