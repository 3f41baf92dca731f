import pytest

from covermap.core.credentials import without_credentials


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Cannot open https://me:pw@host/a.tif?sig=x.y&b=1. Why?", "Cannot open https://host/a.tif. Why?"),
        ("/vsis3/bucket/a.tif|credential:KEY=a/b+c|option:A=1", "/vsis3/bucket/a.tif|option:A=1"),
        ("'/vsicurl?header.Key=x&url=https%3A%2F%2Fhost'", "'/vsicurl'"),
        ("PG:dbname=maps password='a b' table=t", "PG:dbname=maps  table=t"),
        ("vrt://a.tif?bands=2", "vrt://a.tif?bands=2"),
        ("Is me@home/a.tif a class map?", "Is me@home/a.tif a class map?"),
    ],
)
def test_credentials_go_and_the_rest_stays(text, expected):
    assert without_credentials(text) == expected
