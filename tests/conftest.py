import headless
import pytest
from hypothesis import HealthCheck, settings

headless.start()
settings.register_profile(
    "quick", max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def empty_project():
    from qgis.core import QgsProject

    yield
    QgsProject.instance().removeAllMapLayers()


def pytest_sessionfinish(session, exitstatus):
    session.config.add_cleanup(lambda: headless.leave(int(exitstatus)))
