"""What holds for every algorithm, and for the layout."""

import headless
import pytest
from qgis.core import QgsApplication, QgsProcessingParameterDefinition

from covermap.plugin import ALGORITHMS


@pytest.mark.parametrize("kind", ALGORITHMS, ids=lambda kind: kind.ID)
def test_every_algorithm_has_help_an_icon_and_a_short_dialog(kind):
    algorithm = QgsApplication.processingRegistry().createAlgorithmById(f"covermap:{kind.ID}")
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
