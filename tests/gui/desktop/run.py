"""Starts pytest on this folder, from inside QGIS. The files are not named test_*, as they run nowhere else."""

import sys
from pathlib import Path

import pytest

options = ["-o", "python_files=check_*.py", "-o", "faulthandler_timeout=600", "--capture=sys", "--tb=short"]
sys.exit(pytest.main([str(Path(__file__).parent), *options, "-p", "no:cacheprovider", *sys.argv[1:]]))
