"""Starts pytest on this folder, from inside QGIS. The files are not named test_*, as they run nowhere else."""

import sys
from pathlib import Path

import pytest

settings = ("python_files=check_*.py", "faulthandler_timeout=900", "faulthandler_exit_on_timeout=true")
options = [*(f"--override-ini={setting}" for setting in settings), "--capture=sys", "--tb=short"]
sys.exit(pytest.main([str(Path(__file__).parent), *options, "-p", "no:cacheprovider", *sys.argv[1:]]))
