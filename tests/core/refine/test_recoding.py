import pytest

from covermap.core.refine.anderson import anderson_classes


def test_anderson_names_equal_the_reference_table():
    import headless

    reference = headless.SHARED / "REFERENCE.md"
    if not reference.exists():
        pytest.skip("../shared/REFERENCE.md is absent")
    text = reference.read_text(encoding="utf-8")
    assert [entry for entry in anderson_classes().values() if f" {entry.code} {entry.name}" not in text] == []
