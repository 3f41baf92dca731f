import numpy as np
import pytest

from qgis_support import TEMPORARY, Log, memory_layer, refusal, run
from support import NORTH, PIXEL, WEST, band_names, legend_of, point, read, shared, write_map, write_raster

NAMES = {1: "Water", 2: "Forest", 3: "Crop"}
THIRD = pytest.approx(1 / 3)
TWO_THIRDS = pytest.approx(2 / 3)


@pytest.fixture
def maps(tmp_path):
    def write(*rows, names=NAMES):
        return [write_map(tmp_path / f"map{index}.tif", [row], names) for index, row in enumerate(rows)]

    return write


def fused(log=None, **parameters):
    made = run("fuse", log, AGREEMENT=TEMPORARY, **parameters)
    return read(made["OUTPUT"])[0].tolist(), np.nan_to_num(read(made["AGREEMENT"])[0], nan=-1).tolist()


def test_majority_worked_on_paper(maps):
    inputs = maps([1, 1, 3, 0, 255, 0, 255, 255], [1, 2, 2, 0, 3, 0, 255, 3], [1, 2, 1, 2, 3, 255, 255, 1])
    log = Log()
    codes, shares = fused(log, INPUTS=inputs)
    assert codes == [1, 2, 3, 2, 3, 0, 255, 3]
    assert shares == [1, TWO_THIRDS, THIRD, THIRD, 1, 0, -1, 0.5]
    assert "listed first: 2 (28.6%)" in log.text
    assert fused(INPUTS=inputs, TIES=1)[0] == [1, 2, 0, 2, 3, 0, 255, 0]
    assert fused(INPUTS=inputs[::-1])[0] == [1, 2, 1, 2, 3, 0, 255, 1]


def test_classes_are_matched_by_name_and_one_code_with_two_meanings_stays_two(tmp_path):
    first = write_map(tmp_path / "a.tif", [[1, 2, 3, 2]], NAMES)
    other = write_map(tmp_path / "b.tif", [[2, 1, 3, 2]], {1: "forest", 2: "water", 3: "Town"})
    made = run("fuse", INPUTS=[first, other, other], AGREEMENT=TEMPORARY)
    names = legend_of(made["OUTPUT"])
    assert [names[code] for code in read(made["OUTPUT"])[0]] == ["Water", "Forest", "Town", "Water"]
    assert sorted(names.values()) == ["Crop", "Forest", "Town", "Water"]
    assert read(made["AGREEMENT"])[0].tolist() == [1, 1, TWO_THIRDS, TWO_THIRDS]
    by_code = run("fuse", INPUTS=[first, other, other], MATCH=1)["OUTPUT"]
    assert read(by_code).tolist() == [[2, 1, 3, 2]] and legend_of(by_code) == NAMES


def test_a_code_that_was_painted_into_a_map_afterwards_still_votes(maps):
    made = run("fuse", INPUTS=maps([1, 9], [1, 2], [2, 9]))["OUTPUT"]
    assert read(made).tolist() == [[1, 9]] and legend_of(made) == NAMES | {9: "9"}


def test_other_programs_maps_on_other_grids(maps, tmp_path):
    wide = (WEST, 2 * PIXEL, 0, NORTH, 0, -2 * PIXEL)
    coarse = write_raster(tmp_path / "coarse.tif", np.array([[2, 3]], np.float32), transform=wide)
    assert fused(INPUTS=[*maps([1] * 5), coarse, coarse])[0] == [2, 2, 3, 3, 1]
    far = write_raster(tmp_path / "far.tif", np.ones((1, 5), np.uint8), transform=(0, 10, 0, 0, 0, -10))
    assert "far.tif has no data anywhere" in refusal("fuse", INPUTS=[coarse, far])


@pytest.mark.parametrize("kind", ["codes", "names", "raster"])
def test_weighted_votes_worked_on_paper(kind, maps, tmp_path):
    # The first six pixels have reference data. User's accuracies for water, forest and crop:
    # map 0: 1, 1/2, none (so its overall 2/3). Map 1: 1/3, 1/3, none (1/3). Map 2: 1/2, 1/2, 1.
    truth = [1, 1, 2, 2, 3, 3]
    inputs = maps([1, 1, 2, 2, 2, 2, 1, 2, 3, 2], [1, 2, 2, 1, 1, 2, 2, 1, 1, 1], [1, 2, 2, 1, 3, 3, 2, 1, 2, 3])
    if kind == "raster":
        reference = {"REFERENCE_RASTER": write_raster(tmp_path / "r.tif", np.array([truth + [0] * 4], np.uint8))}
    else:
        rows = [(point(0, place), str(code) if kind == "codes" else NAMES[code]) for place, code in enumerate(truth)]
        reference = {"REFERENCE": memory_layer(rows, "c:string", "Point"), "REFERENCE_FIELD": "c"}
    log = Log()
    assert fused(log, INPUTS=inputs, METHOD=1, **reference)[0] == [1, 1, 2, 1, 3, 3, 1, 1, 3, 3]
    assert "'Water' (class 1) 1.000, 'Forest' (class 2) 0.500, 'Crop' (class 3) 0.667" in log.text


def test_a_reference_with_other_classes(maps):
    inputs = {"INPUTS": maps([1, 2], [2, 2]), "METHOD": 1, "REFERENCE_FIELD": "c"}
    rows, log = [(point(0, 0), "Bog"), (point(0, 1), "forest")], Log()
    assert fused(log, **inputs, REFERENCE=memory_layer(rows, "c:string", "Point"))[0] == [2, 2]
    assert "No map has the reference's 'Bog'" in log.warnings[0]
    assert "None of the reference" in refusal("fuse", **inputs, REFERENCE=memory_layer(rows[:1], "c:string", "Point"))


def test_a_named_reference_raster_fits_unnamed_maps_and_a_field_of_names_does_not(maps, tmp_path):
    plain = [write_raster(tmp_path / f"{code}.tif", np.full((1, 2), code, np.uint8)) for code in (1, 2)]
    assert fused(INPUTS=plain, METHOD=1, REFERENCE_RASTER=maps([2, 255])[0])[0] == [2, 2]
    names = memory_layer([(point(0, 0), "Forest")], "reference:string", "Point")
    assert "None of the reference" in refusal("fuse", INPUTS=plain, METHOD=1, REFERENCE=names)


def test_mean_of_memberships_worked_on_paper(tmp_path):
    nan = np.nan
    first = [[0.6, 0.25, nan, nan, 0.5], [0.4, 0.75, nan, nan, 0.5]]
    second = [[0.1, 0.75, 0.2, nan, 0], [0, 0, 0.8, nan, 1], [0.9, 0.25, 0, nan, 0]]
    inputs = [
        write_raster(tmp_path / f"{len(names)}.tif", np.array(values, np.float32)[:, None], names=names)
        for values, names in ((first, ["crop", "water"]), (second, ["crop", "town", "water"]))
    ]
    made = run("fuse", INPUTS=inputs, METHOD=2, AGREEMENT=TEMPORARY, MEMBERSHIP=TEMPORARY)
    names = legend_of(made["OUTPUT"])
    assert [names.get(code) for code in read(made["OUTPUT"])[0]] == ["water", "water", "town", None, "town"]
    np.testing.assert_array_equal(read(made["AGREEMENT"])[0], [0.5, 0.5, 1, nan, 0.5])
    means = dict(zip(band_names(made["MEMBERSHIP"]), read(made["MEMBERSHIP"])[:, 0]))
    np.testing.assert_allclose(means["water"], [0.65, 0.5, 0, nan, 0.25], rtol=1e-6)
    percent = write_raster(tmp_path / "p.tif", np.full((2, 1, 5), 50, np.uint8))
    assert "from 0 to 1" in refusal("fuse", INPUTS=[percent, percent], METHOD=2)


def test_each_cluster_takes_its_majority_class(maps, tmp_path):
    clusters = write_map(tmp_path / "k.tif", [[1, 1, 1, 1, 2, 2, 3, 0, 255]], {k: f"Cluster {k}" for k in (1, 2, 3)})
    inputs, log = maps([3, 3, 1, 255, 2, 1, 0, 1, 1], [1, 1, 1, 1, 2, 2, 0, 1, 1]), Log()
    codes, shares = fused(log, INPUTS=inputs[:1], CLUSTERS=clusters, METHOD=3)
    assert codes == [3, 3, 3, 3, 1, 1, 0, 0, 255] and shares == [1, 1, 0, 0, 0, 1, 0, 0, -1]
    assert "Cluster 1 is 'Crop' (class 3) (67%)" in log.text and "Cluster 3 is unclassified" in log.text
    assert fused(INPUTS=inputs[:1], CLUSTERS=clusters, METHOD=3, TIES=1)[0][4:6] == [0, 0]
    assert fused(INPUTS=inputs, CLUSTERS=clusters, METHOD=3)[0] == [1, 1, 1, 1, 2, 2, 0, 0, 255]


def test_inputs_that_do_not_suit_the_method(maps, tmp_path):
    inputs = maps([1], [2])
    assert "too few" in refusal("fuse", INPUTS=inputs[:1])
    assert "the limit is 50" in refusal("fuse", INPUTS=inputs * 26)
    assert "REFERENCE" in refusal("fuse", INPUTS=inputs, METHOD=1)
    assert "a band for each class" in refusal("fuse", INPUTS=inputs, METHOD=2)
    assert "CLUSTERS" in refusal("fuse", INPUTS=inputs, METHOD=3)
    assert "is for the method" in refusal("fuse", INPUTS=inputs, CLUSTERS=inputs[0])
    assert "a class map has one" in refusal("fuse", INPUTS=[write_raster(tmp_path / "m.tif", np.ones((2, 1, 1)))] * 2)


def test_fusion_beats_its_members_on_indian_pines():
    inputs = {
        "INPUT": shared("indian_pines/indian_pines.tif"),
        "TRAINING_RASTER": shared("indian_pines/train_10pct.tif"),
    }
    members = [run(name, **inputs, MEMBERSHIP=TEMPORARY) for name in ("supervised", "neuralnetwork", "machinelearning")]
    truth = read(shared("indian_pines/test_90pct.tif"))

    def accuracy(made):
        return (read(made["OUTPUT"]) == truth)[truth > 0].mean()

    best = max(map(accuracy, members))
    assert accuracy(run("fuse", INPUTS=[made["OUTPUT"] for made in members])) > best
    assert accuracy(run("fuse", INPUTS=[made["MEMBERSHIP"] for made in members], METHOD=2)) > best


def test_a_reference_raster_is_matched_by_code_when_the_maps_are(tmp_path):
    names = {1: "Water", 2: "Forest"}
    maps = [write_map(tmp_path / f"{i}.tif", [row], names) for i, row in enumerate([[2, 1, 1, 2], [1, 1, 2, 2]])]
    truth = write_map(tmp_path / "truth.tif", [[1, 1, 2, 2]], {1: "Agua", 2: "Bosque"})
    assert read(run("fuse", INPUTS=maps, METHOD=1, REFERENCE_RASTER=truth, MATCH=1)["OUTPUT"]).tolist() == [
        [1, 1, 2, 2]
    ]
