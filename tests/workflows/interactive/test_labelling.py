"""The labelling order, the class list and the names of files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from covermap.core.errors import CovermapError
from covermap.rasters.grid import Grid
from covermap.workflows.interactive.classes import in_order_of, renamed, with_anderson, with_class, with_labels
from covermap.workflows.interactive.file_names import new_file
from covermap.workflows.interactive.labelling import Answer, Labelling, labelling_order, pixel_corners


def test_points_go_by_their_numbers_and_unnumbered_ones_are_shuffled_the_same_way_each_time():
    assert labelling_order({1: "10", 2: 9.0, 3: None, 4: 1}) == [4, 2, 1, 3]
    shuffled = labelling_order(dict.fromkeys(range(50)))
    assert shuffled == labelling_order(dict.fromkeys(reversed(range(50)))) != sorted(shuffled) == list(range(50))


@given(st.lists(st.booleans(), min_size=1, max_size=8), st.lists(st.sampled_from(["label", "skip", "back"])))
def test_after_any_keys_each_point_that_is_left_takes_one_more(done, keys):
    labelling = Labelling(range(len(done)), {each: Answer("a" if has else " ") for each, has in enumerate(done)})
    assert labelling.point == (done.index(False) if False in done else 0)
    for key in keys:
        if key == "label":
            done[labelling.point] = True
            labelling.record(Answer("b"))
        {"label": labelling.advance, "skip": labelling.skip, "back": labelling.back}[key]()
    assert labelling.labelled == sum(done)
    for _ in range(done.count(False)):
        labelling.advance()
        labelling.record(Answer("c"))
    assert labelling.is_complete


def test_the_outline_of_a_pixel():
    assert pixel_corners(Grid(5, 5, (100, 10, 0, 200, 0, -10)), 127, 181) == [
        (120, 190),
        (130, 190),
        (130, 180),
        (120, 180),
    ]


def test_a_class_list_knows_spellings_codes_and_anderson():
    classes = with_labels([], [10, None, "water", 2.0, "10", " "])
    assert [entry.name for entry in classes] == ["2", "10", "water"]
    assert with_class(classes, " bare  soil ", is_coded=True)[-1].value == 11
    assert renamed(classes, 0, "forest", is_coded=True).value == 2
    assert renamed(classes, 2, "Water", is_coded=False).value == "Water"
    for name in ("WATER ", "", "10.0"):
        with pytest.raises(CovermapError):
            with_class(classes, name, is_coded=False)
    assert [entry.value for entry in with_anderson([], is_coded=True)] == list(range(1, 10))
    assert [entry.name for entry in in_order_of(with_labels([], ["Water"]), classes)] == ["water", "2", "10"]


def test_a_new_file_replaces_none_and_stays_in_a_folder_that_exists(tmp_path):
    folders = [tmp_path / "missing", tmp_path]
    first = new_file(folders, "../a: b.tif map", ".tif")
    assert first == tmp_path / "a_b_tif_map.tif"
    first.touch()
    assert new_file(folders, "../a: b.tif map", ".tif").name == "a_b_tif_map_2.tif"
    assert list(tmp_path.iterdir()) == [first]
    with pytest.raises(CovermapError, match="Save the project"):
        new_file(folders[:1], "a", ".tif")
