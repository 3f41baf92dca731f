"""The rule by which classes match, on cases worked by hand."""

import pytest

from covermap.core.legend import CoverClass, Legend
from covermap.core.matching import match_legends, match_reference, matching_classes
from covermap.core.monitor import SILENT

LEGEND = Legend.from_names({1: "Water", 2: "Forest", 3: "forest", 4: "4"})


@pytest.mark.parametrize(
    ("code", "name", "expected"),
    [
        (2, " WATER", [0]),  # the name comes before the code
        (3, "Forest", [2]),  # the code decides between equal names
        (9, "Forest", [1, 2]),
        (1, "Urban", []),  # an equal code is not enough when both have names
        (1, "1", [0]),
        (4, "Urban", [3]),
    ],
)
def test_classes_match_by_name_where_both_have_one_and_else_by_code(code, name, expected):
    assert matching_classes(CoverClass(code, name, "#000000"), LEGEND.classes) == expected


def test_a_named_reference_class_matches_an_unnamed_one_only_if_its_code_counts():
    reference = Legend.from_names({2: "water", 4: "Urban"})
    assert match_reference(LEGEND, reference, use_codes=True).tolist() == [0, 3]
    assert match_reference(LEGEND, reference, use_codes=False).tolist() == [0, -1]


@pytest.mark.parametrize(("by_code", "expected"), [(False, [1, 0, 2, 3]), (True, [0, 1, 2, 3])])
def test_legends_with_swapped_codes(by_code, expected):
    legends = [Legend.from_names({1: "Water", 2: "Forest"}), Legend.from_names({1: "Forest", 2: "Water"})]
    merged, (_, second) = match_legends(legends, ["a", "b"], SILENT, by_code)
    assert merged == legends[0]
    assert second.tolist() == expected
