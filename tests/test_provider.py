"""What holds for every algorithm, and for the layout."""

import ast
import sys

import headless
import pytest
from qgis.core import QgsApplication, QgsProcessingParameterDefinition

from covermap.plugin import ALGORITHMS

LAYERS = {
    "core": {"core", "numpy", "scipy", "sklearn"},
    "reports": {"reports", "core", "numpy", "jinja2"},
    "rasters": {"rasters", "core", "numpy", "scipy", "osgeo", "distributed"},
    "algorithms": {"algorithms", "reports", "rasters", "core", "numpy", "qgis", "processing"},
}


@pytest.mark.parametrize("kind", ALGORITHMS, ids=lambda kind: kind.ID)
def test_every_algorithm_has_help_an_icon_and_a_short_dialog(kind):
    algorithm = QgsApplication.processingRegistry().createAlgorithmById(f"covermap:{kind.ID}")
    assert len(algorithm.shortHelpString()) > 80
    assert not algorithm.icon().pixmap(16, 16).isNull()
    parameters = algorithm.parameterDefinitions()
    assert [parameter.name() for parameter in parameters if len(parameter.help()) < 10] == []
    advanced = QgsProcessingParameterDefinition.Flag.FlagAdvanced
    assert sum(not (parameter.flags() & advanced or parameter.isDestination()) for parameter in parameters) <= 9


@pytest.mark.parametrize("layer", LAYERS)
def test_each_layer_imports_only_what_is_below_it(layer):
    imported = set()
    for path in (headless.ROOT / layer).glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"), feature_version=(3, 9))):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.level != 1:
                imported.add(node.module.split(".")[0])
    assert imported - set(sys.stdlib_module_names) <= LAYERS[layer]
    assert not imported & {"multiprocessing", "pickle", "subprocess"}


def test_the_plugin_unloads_and_loads_again():
    registry, plugin = QgsApplication.processingRegistry(), headless.start()
    plugin.unload()
    assert registry.algorithmById("covermap:supervised") is None
    plugin.initGui()
    assert registry.algorithmById("covermap:supervised") is not None
