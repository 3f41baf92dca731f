"""Tests mirror the source. Only those under `algorithms` and `gui` start QGIS."""

import sys

import headless
from hypothesis import HealthCheck, settings

headless.import_checkout()
settings.register_profile(
    "quick", max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--without-qgis", action="store_true", help="make importing QGIS fail")


def pytest_configure(config):
    if config.getoption("--without-qgis"):
        sys.modules["qgis"] = None


def pytest_sessionfinish(session, exitstatus):
    session.config.add_cleanup(lambda: headless.leave(int(exitstatus)))
