"""Reading colours."""

import pytest

from covermap.core.colours import parse_colour


@pytest.mark.parametrize(
    "text", ["#006400", "006400", "#FF006400", "0 100 0", "rgb(0, 100, 0)", "DarkGreen", " dark green "]
)
def test_the_ways_to_write_a_colour(text):
    assert parse_colour(text) == "#006400"


def test_short_colours_and_what_is_no_colour():
    assert parse_colour("#1a3") == "#11aa33"
    assert [parse_colour(text) for text in ("", "greenish", "#12345", "1 2")] == [None] * 4
