"""Runs the tests in `desktop` inside the real QGIS desktop, where they use a real mouse and keyboard.

To run some of them: python scripts/desktop.py tests/gui/desktop/run.py -k label
"""

import os
import re
import shutil
import warnings
from pathlib import Path

import desktop
import pytest


def test_the_panel_in_the_real_desktop():
    if missing := [name for name in ("qgis", "xvfb-run", "xdotool") if not shutil.which(name)]:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"the desktop tests need {', '.join(missing)}; `make test` installs them where there is apt")
    result = desktop.run([str(Path(__file__).parent / "desktop/run.py")])
    assert result.returncode == 0, result.stdout
    assert re.search(r"\b\d+ passed", result.stdout), result.stdout
    if skipped := re.findall(r"SKIPPED.*", result.stdout):
        warnings.warn("\n".join(skipped), stacklevel=1)
