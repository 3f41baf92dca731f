"""Writing a Processing model to models/ from a short description."""

from __future__ import annotations

import re
from typing import Any

import headless

TRAINING = {"TRAINING": "supervised", "CLASS_FIELD": "supervised", "NAME_FIELD": "supervised"}


def write_model(name: str, about: str, inputs: dict[str, str], steps: dict[str, dict[str, Any]]) -> None:
    """`inputs` gives the algorithm whose parameter each one copies; a step takes the inputs named like its own.

    In a step, a pair is another step's output, and a text for one of its destinations is a model output's title.
    """
    from qgis import core
    from qgis.PyQt.QtCore import QPointF

    registry, source = core.QgsApplication.processingRegistry(), core.QgsProcessingModelChildParameterSource
    model, help_texts = core.QgsProcessingModelAlgorithm(name, "8 Workflows"), {"ALG_DESC": about}
    for place, (key, owner) in enumerate(inputs.items()):
        definition = registry.algorithmById(f"covermap:{owner}").parameterDefinition(key).clone()
        if key in ("TRAINING", "REFERENCE", "PRODUCTS"):
            definition.setFlags(definition.flags() & ~definition.Flag.FlagOptional)
        component = core.QgsProcessingModelParameter(key)
        component.setPosition(QPointF(130, 60 + 85 * place))
        model.addModelParameter(definition, component)
        help_texts[key] = definition.help()
    model.setParameterOrder(list(inputs))
    for place, (algorithm, values) in enumerate(steps.items()):
        known = registry.algorithmById(f"covermap:{algorithm}")
        step, outputs = core.QgsProcessingModelChildAlgorithm(known.id()), {}
        step.setChildId(algorithm)
        step.setDescription(known.displayName())
        step.setPosition(QPointF(470, 80 + 140 * place))
        for key in (key for key in inputs if key not in values and known.parameterDefinition(key)):
            step.addParameterSources(key, [source.fromModelParameter(key)])
        required = (each for each in known.parameterDefinitions() if not each.flags() & each.Flag.FlagOptional)
        defaults = {each.name(): each.defaultValue() for each in required if each.name() not in inputs}
        for key, value in (defaults | values).items():
            if not known.parameterDefinition(key).isDestination():
                step.addParameterSources(
                    key, [source.fromChildOutput(*value) if isinstance(value, tuple) else source.fromStaticValue(value)]
                )
            elif key in values:
                outputs[value] = core.QgsProcessingModelOutput(value, value)
                outputs[value].setChildId(algorithm)
                outputs[value].setChildOutputName(key)
                outputs[value].setPosition(QPointF(780, 55 + 140 * place + 55 * len(outputs)))
        step.setModelOutputs(outputs)
        model.addChildAlgorithm(step)
    model.setHelpContent(help_texts)
    model.updateDestinationParameters()
    model.toFile(str(headless.ROOT / "models" / (re.sub(r"\W+", "-", name.lower()) + ".model3")))
