"""Scripts and models made with a released version keep working."""

import json

import headless
import pytest
from qgis.core import QgsApplication

RELEASED = json.loads((headless.ROOT / "tests/stored/interface-1.0.0.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", RELEASED)
def test_parameters_and_outputs_remain_and_new_parameters_are_optional(name):
    algorithm = QgsApplication.processingRegistry().createAlgorithmById(f"covermap:{name}")
    released = RELEASED[name]["parameters"]
    assert set(RELEASED[name]["outputs"]) <= {output.name() for output in algorithm.outputDefinitions()}
    for key, (kind, options) in released.items():
        parameter = algorithm.parameterDefinition(key)
        assert parameter.type() == kind and (not options or len(parameter.options()) >= options)
    # QGIS 3.22 calls a saved model invalid if a step lacks any other parameter, even one that has a default.
    added = [parameter for parameter in algorithm.parameterDefinitions() if parameter.name() not in released]
    assert [parameter.name() for parameter in added if not parameter.flags() & parameter.Flag.FlagOptional] == []
