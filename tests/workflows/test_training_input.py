"""Which cells of a training raster are labels, which field holds the classes, and trimming."""

import numpy as np
import pytest
from scipy.ndimage import maximum_filter, minimum_filter

from covermap import api
from covermap.rasters.labelled_pixels import is_interior
from support import box, stripes, write_layer, write_raster


def classes(folder, labels, nodata=255):
    image = write_raster(folder / "image.tif", stripes()[0])
    raster = write_raster(folder / "labels.tif", labels.astype(np.uint8), nodata)
    made = api.signatures(image, training_raster=raster, output=folder / "s.json")["OUTPUT"]
    return api.Signatures.load(made).legend.codes


def patches(background, codes):
    labels = np.full((30, 60), background)
    for index, code in enumerate(codes):
        labels[12:16, 5 + 20 * index : 10 + 20 * index] = code
    return labels


@pytest.mark.parametrize("outside", [np.s_[0, 0], np.r_[:10, 18:30]])
def test_a_background_of_zeros_is_no_class_however_much_nodata_there_is(tmp_path, outside):
    labels = patches(0, (1, 2, 3))
    labels[outside] = 255
    assert classes(tmp_path, labels) == [1, 2, 3]


def test_zero_is_a_class_among_nodata_however_large(tmp_path):
    labels = patches(255, (0, 1, 2))
    labels[:, :20] = 0
    assert classes(tmp_path, labels) == [0, 1, 2]


def test_a_full_map_with_zeros_and_nodata_is_ambiguous(tmp_path):
    labels = stripes()[1] - 1
    labels[0, 0] = 255
    with pytest.raises(api.CovermapError, match="0 could be a class or the unlabelled background"):
        classes(tmp_path, labels)


def test_the_only_field_that_could_hold_classes(tmp_path):
    image = write_raster(tmp_path / "image.tif", stripes()[0])
    rows = [(box(10, 5 + 20 * index, 9, 9), index, 0.81, None, name) for index, name in enumerate("abc")]
    areas = write_layer(tmp_path / "t.gpkg", rows, {"id": int, "area": float, "note": str, "cover": str})
    made = api.signatures(image, training=areas, output=tmp_path / "s.json")["OUTPUT"]
    assert api.Signatures.load(made).legend.names == ["a", "b", "c"]


@pytest.mark.parametrize("trim", [1, 2, 7, 40])
def test_trimming_equals_scipys_filters(trim):
    labels = (np.random.default_rng(trim).random((9, 8)) < 0.2).repeat(4, axis=0).repeat(5, axis=1)
    expected = minimum_filter(labels, 2 * trim + 1) == maximum_filter(labels, 2 * trim + 1)
    assert np.array_equal(is_interior(labels, trim), expected)
