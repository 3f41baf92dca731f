"""Editing signatures gives what extracting them from edited training data would."""

from dataclasses import replace

import numpy as np
import pytest

from covermap.core.bands import Bands
from covermap.core.legend import Legend
from covermap.core.signatures import Signatures
from qgis_support import TEMPORARY, Log, records, refusal, run, stripe_fields
from support import legend_of, read, signatures_of, stripes, write_raster

PIXELS = np.random.default_rng(0).normal(1000, 50, (3, 90))
CODES = np.repeat([1, 2, 3], 30)


def saved(path, names=("forest", "water", "urban"), pixels=PIXELS, bands=None):
    signatures = replace(signatures_of(pixels, CODES), legend=Legend.from_names(dict(enumerate(names, 1))))
    (replace(signatures, bands=Bands((1, 2, 3), bands, 3)) if bands else signatures).save(path)
    return str(path)


def edited(**parameters):
    return Signatures.load(run("editsignatures", **parameters)["OUTPUT"])


def assert_made_from(moments, pixels):
    assert moments.count == pixels.shape[1]
    np.testing.assert_allclose(moments.mean, pixels.mean(axis=1), rtol=1e-12)
    np.testing.assert_allclose(moments.covariance, np.cov(pixels), rtol=1e-6, atol=1e-6)
    assert (moments.minimum == pixels.min(axis=1)).all() and (moments.maximum == pixels.max(axis=1)).all()


def test_delete_merge_and_rename_together(tmp_path):
    found = edited(
        SIGNATURES=saved(tmp_path / "a.json"),
        DELETE=["Water", ""],
        MERGE=[1, "urban"],
        RENAME=["urban", "land", "darkgreen", 40],
    )
    assert found.legend.to_json() == [{"code": 40, "name": "land", "colour": "#006400"}]
    assert_made_from(found.moments[0], PIXELS[:, CODES != 2])


def test_codes_can_be_swapped(tmp_path):
    found = edited(SIGNATURES=saved(tmp_path / "a.json"), RENAME=[1, "", "", 2, 2, "", "#ABCDEF", 1])
    assert (found.legend.names, found.legend[0].colour) == (["water", "forest", "urban"], "#abcdef")
    assert_made_from(found.moments[0], PIXELS[:, CODES == 2])


def test_scenes_are_combined_by_class_name_and_band_name(tmp_path):
    first = saved(tmp_path / "a.json", bands=("green", "red", "nir"))
    second = saved(tmp_path / "b.json", ("crop", "Forest", "water"), PIXELS[::-1] + 99, ("nir", "red", "green"))
    found = edited(SIGNATURES=first, MORE_SIGNATURES=[second])
    assert dict(zip(found.legend.codes, found.legend.names)) == {1: "forest", 2: "water", 3: "urban", 4: "crop"}
    assert_made_from(found.moments[0], np.hstack([PIXELS[:, CODES == 1], PIXELS[:, CODES == 2] + 99]))
    assert edited(SIGNATURES=first, MORE_SIGNATURES=[second], MATCH=1).counts.tolist() == [60] * 3
    assert edited(SIGNATURES=first, MORE_SIGNATURES=[second], MATCH=2).legend.codes == [1, 2, 3, 4, 5, 6]


def test_classes_without_names_go_by_code(tmp_path):
    found = edited(SIGNATURES=saved(tmp_path / "a.json", "123"), MORE_SIGNATURES=[saved(tmp_path / "b.json")])
    assert (found.legend.names, found.counts.tolist()) == (["forest", "water", "urban"], [60] * 3)


def test_subclasses_are_mapped_as_one_class_and_can_be_deleted(tmp_path):
    values, truth = stripes()
    image, fields = write_raster(tmp_path / "a.tif", values), stripe_fields("abc", "class:string")
    original = run("signatures", INPUT=image, TRAINING=fields, CLASS_FIELD="class")["OUTPUT"]
    merged = run("editsignatures", SIGNATURES=original, MERGE=["c", "a"], KEEP_SUBCLASSES=True)["OUTPUT"]
    classes = run("classify", INPUT=image, SIGNATURES=merged)["OUTPUT"]
    assert (read(classes) == np.where(truth == 3, 1, truth)).all()
    assert legend_of(classes) == {1: "a", 2: "b"}
    assert [member.subclass for member in edited(SIGNATURES=merged, DELETE=["a", "A"]).members] == ["c", ""]


def test_the_table_of_statistics(tmp_path):
    path = saved(tmp_path / "a.json", ("forest", "=1+1", "urban"))
    rows, values = records(run("editsignatures", SIGNATURES=path, TABLE=TEMPORARY)["TABLE"]), PIXELS[2, CODES == 2]
    assert (len(rows), rows[5]["name"], rows[5]["band"], rows[5]["pixels"]) == (9, "=1+1", 3, 30)
    figures = [rows[5][key] for key in ("mean", "deviation", "minimum", "maximum")]
    assert figures == pytest.approx([values.mean(), values.std(ddof=1), values.min(), values.max()])
    run("editsignatures", SIGNATURES=path, TABLE=tmp_path / "a.csv")
    assert "'=1+1" in (tmp_path / "a.csv").read_text()


@pytest.mark.parametrize(
    ("edits", "words"),
    [
        ({"DELETE": ["sand", ""]}, "(DELETE): Row 1 of the table: 'sand' is none of the classes"),
        ({"DELETE": ["water", "deep"]}, "has no subclass 'deep'"),
        ({"DELETE": [1, "", 2, "", 3, ""]}, "delete every class"),
        ({"MERGE": [1, 2, 2, 3, 3, 1]}, "merged into each other"),
        ({"MERGE": [1, 2, 1, 3]}, "already merged"),
        ({"RENAME": [1, "", "", 2]}, "would both have the code 2"),
        ({"RENAME": [1, "", "", 1.5]}, "not a whole number"),
        ({"RENAME": [1, "", "sludge", ""]}, "'sludge' is not a colour"),
    ],
)
def test_bad_edits_are_refused(tmp_path, edits, words):
    assert words in refusal("editsignatures", SIGNATURES=saved(tmp_path / "a.json"), **edits)


def test_files_that_cannot_be_combined_are_refused(tmp_path):
    first = saved(tmp_path / "a.json")
    for other, words in (
        (saved(tmp_path / "b.json", pixels=PIXELS[:2]), "b.json has 2 bands"),
        (saved(tmp_path / "c.json", pixels=PIXELS / 10_000), "units differ"),
        (first, "listed twice"),
        (str(tmp_path / "missing.json"), "missing.json"),
    ):
        assert words in refusal("editsignatures", SIGNATURES=first, MORE_SIGNATURES=[other])
    other = saved(tmp_path / "d.json")
    assert "also an input" in refusal("editsignatures", SIGNATURES=first, MORE_SIGNATURES=[other], OUTPUT=other)


def test_the_log_says_when_an_unnamed_class_is_joined_to_a_named_one(tmp_path):
    image, log = write_raster(tmp_path / "i.tif", stripes()[0]), Log()
    coded, named = (
        run("signatures", INPUT=image, TRAINING=stripe_fields(labels, "class:string"), CLASS_FIELD="class")["OUTPUT"]
        for labels in ("123", "abc")
    )
    run("editsignatures", log, SIGNATURES=coded, MORE_SIGNATURES=[named])
    assert "class 2 is taken to be 'b' (class 2)" in log.warnings[1]
