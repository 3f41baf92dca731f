"""Covermap from Python, without QGIS.

Every algorithm of the toolbox is a function here, named by its id. It takes INPUT or INPUTS first, and the other
parameters as keywords in lower case, with the same defaults and checks. It returns the toolbox's results.

    api.supervised("image.tif", training="areas.gpkg", class_field="class", output="map.tif")

Choices are enums, such as `api.Rule.MAHALANOBIS`, and tables are lists of rows. These functions need GDAL.
`train`, `classify` and `memberships` work on arrays and do not; the algorithm 'classify' is `classify_file`.

Progress notes and warnings go to the logger named 'covermap'.
"""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Callable

import numpy as np

from .core.errors import CovermapError
from .core.signatures import Signatures
from .workflows.classify import arrays
from .workflows.definitions import Definition, definitions
from .workflows.definitions.parameters import Parameter
from .workflows.definitions.shared.decision_rules import Covariance, Gaps

__all__ = ["CovermapError", "Signatures", "classify", "classify_file", "memberships", "train", "train_from_files"]
_EXECUTION = {
    "executor": "Any `concurrent.futures` executor to run the blocks on, such as a Dask client's. Unset: threads.",
    "workers": "How many blocks to work on at once.",
}


def train(
    image: np.ndarray,
    labels: np.ndarray,
    names: Mapping[int, str] | None = None,
    unlabelled: int = 0,
    zero_is_fill: bool = True,
) -> Signatures:
    """Signatures from an image, (bands, ...), and its pixels' class codes, (...). Nodata is left out."""
    return arrays.train(image, labels, names or {}, unlabelled, zero_is_fill)


def classify(image: np.ndarray, signatures: Signatures, **options: Any) -> np.ndarray:
    """Each pixel's class code, or the legend's `unclassified` or `nodata`, for an image (bands, ...).

    The options are those of the decision rule in `classify_file`, and
    `zero_is_fill`, `allow_gaps` and `allow_mismatch`.
    """
    return arrays.classify(image, signatures, _rule_values(options))


def memberships(image: np.ndarray, signatures: Signatures, **options: Any) -> np.ndarray:
    """(classes, ...): each pixel's membership in each class, in order of code; NaN for nodata."""
    return arrays.class_memberships(image, signatures, _rule_values(options))


def train_from_files(
    image: str | Path, training: str | Path, class_field: str, name_field: str | None = None, layer: str | None = None
) -> Signatures:
    """The signatures that `signatures` would save, from a raster file and a file of polygons or points."""
    source = f"{training}|layername={layer}" if layer else training
    given = {"INPUT": image, "TRAINING": source, "CLASS_FIELD": class_field, "NAME_FIELD": name_field}
    with TemporaryDirectory() as folder:
        return Signatures.load(_run("signatures", {**given, "OUTPUT": Path(folder, "signatures.json")})["OUTPUT"])


def classify_file(
    image: str | Path,
    signatures: Signatures | str | Path,
    output: str | Path,
    executor: Executor | None = None,
    workers: int | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Write a class map from signatures or a file of them. The options are those of the algorithm 'classify'.

    Blocks run on threads, or on `executor`, such as a Dask client's `get_executor()`. `workers` is how many at once.
    """
    given = {"INPUT": image, "SIGNATURES": signatures, "OUTPUT": output}
    return _run("classify", {**_rule_values(options), **given}, executor, workers)


def _rule_values(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options by their names in the toolbox. Three of them also have a short form that is True or False."""
    given = {name.upper(): value for name, value in options.items()}
    if given.pop("POOLED", False):
        given["COVARIANCE"] = Covariance.POOLED
    if given.pop("FILL_GAPS", False):
        given["GAPS"] = Gaps.MAXIMUM_LIKELIHOOD
    if "SHRINK" in given:
        given["SHRINKAGE"] = given.pop("SHRINK")
    return given


def _run(
    name: str, given: Mapping[str, Any], executor: Executor | None = None, workers: int | None = None
) -> dict[str, Any]:
    from .rasters.blocks.engine import Engine
    from .workflows.running.job import run

    engine = Engine(executor=executor)
    return run(name, given, replace(engine, workers=workers or engine.workers), spell=str.lower).results


def _function(definition: Definition) -> Callable[..., dict[str, Any]]:
    """The library's function for an algorithm, with the signature and the docstring that `help` shows."""
    first, *others = definition.parameters

    def function(
        *arguments: Any, executor: Executor | None = None, workers: int | None = None, **keywords: Any
    ) -> dict[str, Any]:
        given = {name.upper(): value for name, value in keywords.items()}
        if len(arguments) + (first.name in given) > 1:
            raise CovermapError(f"Only '{first.name.lower()}' may be given by position. Give the rest as keywords.")
        return _run(definition.id, {**dict(zip([first.name], arguments)), **given}, executor, workers)

    def argument(parameter: Parameter) -> inspect.Parameter:
        is_required = parameter.default is None and not parameter.optional
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD if parameter is first else inspect.Parameter.KEYWORD_ONLY
        return inspect.Parameter(
            parameter.name.lower(), kind, default=inspect.Parameter.empty if is_required else parameter.default
        )

    execution = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in _EXECUTION]
    meanings = {each.name.lower(): f"{each.label}. {each.help}" for each in definition.parameters} | _EXECUTION
    function.__signature__ = inspect.Signature([*map(argument, [first, *others]), *execution])  # type: ignore[attr-defined]
    function.__doc__ = "\n\n".join([*definition.help, "\n".join(f"{name}: {text}" for name, text in meanings.items())])
    function.__name__ = function.__qualname__ = definition.id
    return function


def __getattr__(name: str) -> Any:
    """Its presence also tells type checkers that this module has more names than they can see."""
    raise AttributeError(f"covermap.api has no '{name}'. Its algorithms are: {', '.join(definitions())}.")


def _offer_algorithms() -> None:
    """Give this module a function for each algorithm, and the enums of their choices."""
    offered: dict[str, Any] = {}
    for definition in definitions().values():
        if definition.id != "classify":
            offered[definition.id] = _function(definition)
        for parameter in definition.parameters:
            offered.update({type(option).__name__: type(option) for option in parameter.options})
    globals().update(offered)
    __all__.extend(offered)


_offer_algorithms()
