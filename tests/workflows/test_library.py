"""Every algorithm from Python, without QGIS."""

import numpy as np
import pytest

from covermap import api
from covermap.workflows.definitions import definitions
from covermap.workflows.definitions import parameters as p
from covermap.workflows.definitions.parameters import Kind
from covermap.workflows.running.values import Values
from required_inputs import required_inputs
from support import read, stripes, write_raster

EXTENSIONS = {Kind.RASTER_OUTPUT: "tif", Kind.FEATURES_OUTPUT: "gpkg", Kind.FILE_OUTPUT: "out"}


@pytest.fixture(scope="module")
def required(tmp_path_factory):
    return required_inputs(tmp_path_factory.mktemp("inputs"))


def call(name, inputs, folder, **more):
    """Run it with the outputs that its dialog would make."""
    outputs = [each for each in definitions()[name].parameters if each.is_output and each.create]
    paths = {each.name: folder / f"{each.name}.{EXTENSIONS[each.kind]}" for each in outputs}
    (_, first), *others = inputs.items()
    function = api.classify_file if name == "classify" else getattr(api, name)
    return paths, function(first, **{key.lower(): value for key, value in [*others, *paths.items()]} | more)


@pytest.mark.parametrize("name", definitions())
def test_it_runs_with_only_its_required_inputs(name, required, tmp_path):
    paths, result = call(name, required[name], tmp_path)
    assert paths and all(path.stat().st_size and result[key] == str(path) for key, path in paths.items())


@pytest.mark.parametrize("name", definitions())
def test_it_refuses_what_the_dialog_would_not_take(name, required, tmp_path):
    wrong = [("no_such_option", 1)]
    for each in definitions()[name].parameters:
        if each.kind in (Kind.NUMBER, Kind.INTEGER):
            wrong += [
                (each.name, value)
                for value in (each.minimum - 1 - abs(each.minimum), 2 * each.maximum + 1, np.nan, "1")
            ]
        elif each.kind in (Kind.CHOICE, Kind.CHOICES, Kind.FLAG):
            wrong.append((each.name, "nearly"))
    for key, value in wrong:
        with pytest.raises(api.CovermapError, match=key.lower()):
            call(name, required[name], tmp_path, **{key.lower(): value})
    assert list(tmp_path.iterdir()) == []


def test_every_choice_is_an_enum_of_the_library():
    options = [
        option for each in definitions().values() for parameter in each.parameters for option in parameter.options
    ]
    assert [option for option in options if getattr(api, type(option).__name__) is not type(option)] == []


def test_an_undefined_parameter_is_an_error_and_not_unset():
    with pytest.raises(KeyError):
        Values([p.flag("KNOWN", "Known", "A flag.")], {}).has("UNKNOWN")


def test_a_choice_may_be_named_and_a_table_is_a_list_of_rows(required, tmp_path):
    rows = [(1, 7, "seven", "darkgreen")]
    made = api.recode(required["recode"]["INPUT"], table=rows, unlisted="nodata", output=tmp_path / "map.tif")
    assert np.unique(read(made["OUTPUT"])).tolist() == [7, 255]


def test_arrays_and_files_agree_on_fill_and_on_wrong_units(tmp_path):
    values, truth = stripes()
    values[:, :3] = 0
    signatures = api.train(values, truth)
    assert signatures.counts.tolist() == [540] * 3
    made = api.classify_file(write_raster(tmp_path / "image.tif", values), signatures, tmp_path / "map.tif")
    assert np.array_equal(api.classify(values, signatures), read(made["OUTPUT"]))
    assert (read(made["OUTPUT"])[:3] == 255).all()
    with pytest.raises(api.CovermapError, match="units differ"):
        api.classify(values / 10_000, signatures)


def test_the_short_forms_of_the_rule_options():
    values, truth = stripes()
    signatures = api.train(values, truth)
    between = np.full((3, 1), 1000)
    short = api.memberships(between, signatures, pooled=True, shrink=False)
    assert np.array_equal(
        short, api.memberships(between, signatures, covariance=api.Covariance.POOLED, shrinkage=False)
    )
    assert not np.array_equal(short, api.memberships(between, signatures))
    boxes = {"rule": api.Rule.PARALLELEPIPED, "box_deviations": 1}
    assert not api.classify(values, signatures, **boxes).all()
    assert np.array_equal(api.classify(values, signatures, fill_gaps=True, **boxes), truth)


def test_the_api_on_arrays_leaves_out_nan_and_masked_pixels():
    values, truth = stripes()
    image = np.ma.masked_array(values.astype(np.float32))
    image[0, 0, 0], image[1, 0, 1] = np.nan, np.ma.masked
    signatures, expected = api.train(image, truth), truth.copy()
    expected[0, :2] = 255
    assert signatures.counts.tolist() == [598, 600, 600]
    assert np.array_equal(api.classify(image, signatures, rule=api.Rule.MINIMUM_DISTANCE), expected)
    assert np.array_equal(api.memberships(image, signatures)[:, 1:].argmax(axis=0) + 1, truth[1:])
    with pytest.raises(api.CovermapError, match="first axis must be the 3 bands"):
        api.classify(values.T, signatures)
    with pytest.raises(api.CovermapError, match="Rule"):
        api.classify(values, signatures, rule="nearest")
