"""Writing a Processing model to models/ from a short description."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import headless

TRAINING = {"TRAINING": "supervised", "CLASS_FIELD": "supervised", "NAME_FIELD": "supervised"}
_REQUIRED = ("TRAINING", "REFERENCE", "PRODUCTS")  # optional in their algorithms, which have other ways


class Renamed(NamedTuple):
    """A model input that copies an algorithm's parameter under another name or label."""

    algorithm: str
    parameter: str
    label: str
    required: bool = True


class Input(NamedTuple):
    """In a step, the value of the model input with this name."""

    name: str


def write_model(
    name: str,
    about: str,
    inputs: dict[str, Any],
    steps: dict[str, dict[str, Any]],
    conditions: dict[str, str] | None = None,
) -> None:
    """`inputs` gives the algorithm whose parameter each one copies; a step takes the inputs named like its own.

    A step's key is its algorithm, followed by '_' and a word where that runs twice. In a step, a pair is another
    step's output, None leaves a parameter unset, and a text for one of its destinations is a model output's title.
    `conditions` gives some steps an expression that must be true for them to run.
    """
    from qgis import core
    from qgis.PyQt.QtCore import QPointF

    model = core.QgsProcessingModelAlgorithm(name, "8 Workflows")
    help_texts = {"ALG_DESC": about}
    for place, (key, origin) in enumerate(inputs.items()):
        definition = _input_definition(key, origin)
        component = core.QgsProcessingModelParameter(key)
        component.setPosition(QPointF(130, 60 + 85 * place))
        model.addModelParameter(definition, component)
        help_texts[key] = definition.help()
    model.setParameterOrder(list(inputs))
    for place, (key, values) in enumerate(steps.items()):
        step = _step(key, values, inputs, top=80 + 140 * place)
        if conditions and key in conditions:
            branch = core.QgsProcessingModelChildAlgorithm("native:condition")
            branch.setChildId(f"if_{key}")
            branch.setDescription(f"If {conditions[key]}")
            branch.setConfiguration({"conditions": [{"name": "true", "expression": conditions[key]}]})
            branch.setPosition(QPointF(470, 10 + 140 * place))
            model.addChildAlgorithm(branch)
            step.setDependencies([core.QgsProcessingModelChildDependency(branch.childId(), "true")])
        model.addChildAlgorithm(step)
    model.setHelpContent(help_texts)
    model.updateDestinationParameters()
    model.toFile(str(headless.ROOT / "models" / (re.sub(r"\W+", "-", name.lower()) + ".model3")))


def _algorithm(name: str) -> Any:
    from qgis.core import QgsApplication

    return QgsApplication.processingRegistry().algorithmById(f"covermap:{name}")


def _input_definition(key: str, origin: str | Renamed) -> Any:
    if isinstance(origin, Renamed):
        definition = _algorithm(origin.algorithm).parameterDefinition(origin.parameter).clone()
        definition.setName(key)
        definition.setDescription(origin.label)
        is_required = origin.required
    else:
        definition = _algorithm(origin).parameterDefinition(key).clone()
        is_required = key in _REQUIRED
    if is_required:
        definition.setFlags(definition.flags() & ~definition.Flag.FlagOptional)
    return definition


def _step(key: str, values: dict[str, Any], inputs: dict[str, Any], top: int) -> Any:
    from qgis import core
    from qgis.PyQt.QtCore import QPointF

    source = core.QgsProcessingModelChildParameterSource
    name, _, remark = key.partition("_")
    algorithm = _algorithm(name)
    step = core.QgsProcessingModelChildAlgorithm(algorithm.id())
    step.setChildId(key)
    step.setDescription(algorithm.displayName() + (f", {remark}" if remark else ""))
    step.setPosition(QPointF(470, top))
    required = (each for each in algorithm.parameterDefinitions() if not each.flags() & each.Flag.FlagOptional)
    defaults = {each.name(): each.defaultValue() for each in required}
    shared = {each: Input(each) for each in inputs if algorithm.parameterDefinition(each)}
    outputs = {}
    for parameter, value in (defaults | shared | values).items():
        if algorithm.parameterDefinition(parameter).isDestination():
            if parameter in values:
                outputs[value] = core.QgsProcessingModelOutput(value, value)
                outputs[value].setChildId(key)
                outputs[value].setChildOutputName(parameter)
                outputs[value].setPosition(QPointF(780, top - 25 + 55 * len(outputs)))
        elif isinstance(value, Input):
            step.addParameterSources(parameter, [source.fromModelParameter(value.name)])
        elif isinstance(value, tuple):
            step.addParameterSources(parameter, [source.fromChildOutput(*value)])
        else:
            step.addParameterSources(parameter, [source.fromStaticValue(value)])
    step.setModelOutputs(outputs)
    return step
