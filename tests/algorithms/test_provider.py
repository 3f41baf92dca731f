"""What holds for every algorithm, and for the layout."""

import subprocess
import sys

import headless
import pytest
from qgis.core import QgsApplication, QgsProcessingParameterDefinition

from covermap.workflows.definitions import definitions


@pytest.mark.parametrize("name", definitions())
def test_every_algorithm_has_help_an_icon_and_a_short_dialog(name):
    algorithm = QgsApplication.processingRegistry().createAlgorithmById(f"covermap:{name}")
    assert len(algorithm.shortHelpString()) > 80
    assert not algorithm.icon().pixmap(16, 16).isNull()
    parameters = algorithm.parameterDefinitions()
    assert [parameter.name() for parameter in parameters if len(parameter.help()) < 10] == []
    advanced = QgsProcessingParameterDefinition.Flag.FlagAdvanced
    assert sum(not (parameter.flags() & advanced or parameter.isDestination()) for parameter in parameters) <= 9


def test_the_plugin_unloads_and_loads_again():
    registry, plugin = QgsApplication.processingRegistry(), headless.start()
    plugin.unload()
    assert registry.algorithmById("covermap:supervised") is None
    plugin.initGui()
    assert registry.algorithmById("covermap:supervised") is not None


def test_loading_the_plugin_imports_definitions_and_no_workflow():
    script = "import sys, headless; headless.start(); print(*sys.modules); headless.leave()"
    done = subprocess.run([sys.executable, "-c", script], cwd=headless.ROOT / "scripts", capture_output=True, text=True)
    loaded = [name for name in done.stdout.split() if name.startswith(("covermap.workflows.", "covermap.rasters"))]
    assert loaded and [name for name in loaded if ".definitions" not in name] == []
    assert not {"scipy", "jinja2", "sklearn"} & set(done.stdout.split())
