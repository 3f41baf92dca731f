import headless
import pytest

headless.start()


@pytest.fixture(autouse=True)
def empty_project():
    from qgis.core import QgsProject

    yield
    QgsProject.instance().removeAllMapLayers()
