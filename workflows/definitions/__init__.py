"""What each algorithm is called, takes and gives. The toolbox and the library are both built from these.

There is a subpackage for each toolbox group, and in it a module for each algorithm, named by its id. The module's
docstring is the algorithm's help. It also has `TITLE`, `TAGS`, the manual's `PAGE` and a function `parameters`.

QGIS imports all of them as it starts, so they import nothing of Covermap's but options and limits.

- `parameters`: the kinds of parameter.
- `shared`: the parameters that several algorithms have.
"""

from __future__ import annotations

import functools
import importlib
import pkgutil
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from .parameters import Kind, Parameter, band, file_output

_MAP_BAND = band(
    "MAP_BAND",
    "Band that holds the classes",
    "For a raster with several bands. Unset: the one with a paletted style, class names or a name such as 'label'.",
)._replace(advanced=True)


class Group(Enum):
    """Numbered so that the toolbox lists them in the order of the work."""

    PREPARE = "1 Prepare"
    TRAIN = "2 Train"
    CLASSIFY = "3 Classify"
    CLUSTER = "4 Cluster"
    OBJECTS = "5 Objects"
    REFINE = "6 Refine"
    ASSESS = "7 Assess"

    @property
    def id(self) -> str:
        """Its id in the toolbox, which is also the name of its subpackages and its icon."""
        return self.name.lower()


class Definition(NamedTuple):
    """One algorithm, as users meet it."""

    id: str
    group: Group
    title: str
    tags: list[str]
    help: list[str]  # paragraphs
    page: str  # of the manual, without '.md'
    parameters: list[Parameter]  # the inputs and outputs
    results: list[Parameter]  # the numbers that it returns


@functools.cache
def definitions() -> dict[str, Definition]:
    """Every algorithm by its id, in the order of the toolbox's groups."""
    found = {}
    for group in Group:
        for module in pkgutil.iter_modules([str(Path(__file__).with_name(group.id))]):
            if not module.name.startswith("_"):
                found[module.name] = _load(group, module.name)
    return found


def _load(group: Group, name: str) -> Definition:
    module = importlib.import_module(f"{__name__}.{group.id}.{name}")
    declared = list(module.parameters())
    if declared[0].is_class_map:
        first_output = next(index for index, parameter in enumerate(declared) if parameter.is_output)
        declared.insert(first_output, _MAP_BAND)
    if any(parameter.name == "REPORT" for parameter in declared):
        text = "A ZIP file with a CSV file for each table of the report."
        declared.append(file_output("TABLES", "Tables as CSV", text, "ZIP files (*.zip)", optional=True, create=False))
    return Definition(
        id=name,
        group=group,
        title=module.TITLE,
        tags=module.TAGS.split(","),
        help=[" ".join(paragraph.split()) for paragraph in str(module.__doc__).split("\n\n")],
        page=module.PAGE,
        parameters=[parameter for parameter in declared if parameter.kind is not Kind.RESULT],
        results=[parameter for parameter in declared if parameter.kind is Kind.RESULT],
    )
