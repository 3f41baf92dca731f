"""What every algorithm shares: its identity, and the one place where errors become QGIS's."""

from __future__ import annotations

import inspect
from collections.abc import Iterable
from contextlib import ExitStack
from enum import Enum
from html import escape
from pathlib import Path
from typing import Any, ClassVar

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputDefinition,
)
from qgis.PyQt.QtGui import QIcon

from ..core.errors import CovermapError
from ..core.monitor import Monitor
from ..rasters.blocks.dask_engine import on_dask
from ..rasters.blocks.engine import Engine
from ..rasters.gdal_calls import SMALL_CACHE
from ..rasters.staging import Staging
from . import settings
from .job import Job
from .parameters import Parameter
from .styling import style_on_loading


class Group(Enum):
    """Numbered so that the toolbox lists them in the order of the work."""

    PREPARE = "1 Prepare"
    TRAIN = "2 Train"
    CLASSIFY = "3 Classify"
    CLUSTER = "4 Cluster"
    OBJECTS = "5 Objects"
    REFINE = "6 Refine"
    ASSESS = "7 Assess"


def icon(name: str) -> QIcon:
    return QIcon(str(Path(__file__).parent.with_name("icons") / f"{name}.svg"))


class Algorithm(QgsProcessingAlgorithm):
    """A subclass's docstring is its help."""

    ID: ClassVar[str]
    TITLE: ClassVar[str]
    GROUP: ClassVar[Group]
    TAGS: ClassVar[str] = ""

    def define(self) -> Iterable[Parameter | QgsProcessingOutputDefinition]:
        raise NotImplementedError

    def execute(self, job: Job) -> None:
        raise NotImplementedError

    def name(self) -> str:
        return self.ID

    def displayName(self) -> str:
        return self.TITLE

    def group(self) -> str:
        return self.GROUP.value

    def groupId(self) -> str:
        return self.GROUP.name.lower()

    def tags(self) -> list[str]:
        return ["land cover", *self.TAGS.split(",")]

    def icon(self) -> QIcon:
        return icon(self.groupId())

    def help_paragraphs(self) -> list[str]:
        return [" ".join(paragraph.split()) for paragraph in inspect.cleandoc(self.__doc__ or "").split("\n\n")]

    def shortHelpString(self) -> str:
        return "\n".join(escape(paragraph, quote=False) for paragraph in self.help_paragraphs())

    def createInstance(self) -> Algorithm:
        return type(self)()

    def initAlgorithm(self, configuration: Any = None) -> None:
        for item in self.define():
            (self.addParameter if isinstance(item, Parameter) else self.addOutput)(item)

    def checkParameterValues(self, parameters: dict[str, Any], context: QgsProcessingContext) -> tuple[bool, str]:
        with SMALL_CACHE:  # the check opens the layers
            return super().checkParameterValues(parameters, context)

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> dict[str, Any]:
        log = feedback or QgsProcessingFeedback()
        engine = Engine(
            Monitor(log.pushInfo, log.pushWarning, lambda done: log.setProgress(100 * done), log.isCanceled)
        )
        if QgsApplication.maxThreads() > 0:
            engine = Engine(engine.monitor, min(QgsApplication.maxThreads(), engine.workers))
        try:
            with ExitStack() as stack:
                staging = stack.enter_context(Staging())
                if address := settings.scheduler_address():
                    engine = stack.enter_context(on_dask(engine, address))
                job = Job(self, parameters, context, engine, staging)
                self.execute(job)
                engine.monitor.progress(1)
        except CovermapError as error:
            raise QgsProcessingException(str(error)) from None
        except OSError as error:
            raise QgsProcessingException(f"Cannot write the outputs: {error.strerror or error}.") from None
        self._styles = job.styles
        return job.results

    def postProcessAlgorithm(self, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> dict[str, Any]:
        for layer, style in self._styles.items():
            style_on_loading(context, layer, style)
        return {}
