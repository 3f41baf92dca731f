"""QGIS without a window, with this checkout loaded as the plugin: for the tests, the demo and the benchmarks."""

from __future__ import annotations

import atexit
import functools
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"


def import_checkout() -> None:
    """Make `covermap` importable, whatever the checkout's folder is called."""
    if "covermap" not in sys.modules:
        spec = importlib.util.spec_from_file_location("covermap", ROOT / "__init__.py")
        if spec is None or spec.loader is None:
            raise ImportError(f"{ROOT} is not a package")
        sys.modules["covermap"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["covermap"])


@functools.cache
def scratch_folder() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="covermap-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@functools.cache
def start_qgis() -> Any:
    """The application, with Processing ready, on a profile of its own."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ["QGIS_CUSTOM_CONFIG_PATH"] = str(scratch_folder() / "profile")
    os.environ["XDG_RUNTIME_DIR"] = str(scratch_folder())
    os.environ["TMPDIR"] = str(scratch_folder())  # where Processing puts temporary outputs
    from qgis.core import QgsApplication
    from qgis.PyQt.QtCore import QSettings

    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(scratch_folder() / "profile"))
    application = QgsApplication([], True)
    application.initQgis()
    sys.path.append(str(Path(QgsApplication.pkgDataPath()) / "python" / "plugins"))
    from processing.core.Processing import Processing

    Processing.initialize()
    return application


@functools.cache
def start() -> Any:
    """The plugin, loaded as QGIS would load it."""
    start_qgis()
    import_checkout()
    plugin = sys.modules["covermap"].classFactory(None)
    plugin.initProcessing()
    return plugin


def leave(status: int = 0) -> NoReturn:
    """End the process without Python's teardown, which destroys Qt's objects in any order and can crash."""
    sys.stdout.flush()
    sys.stderr.flush()
    shutil.rmtree(scratch_folder(), ignore_errors=True)
    os._exit(status)


def qgis_process_command() -> str:
    # Debian's wrapper script passes a flag that the program rejects.
    command = shutil.which("qgis_process") or "qgis_process"
    return shutil.which(f"{command}.bin") or command


@functools.cache
def qgis_process_environment() -> dict[str, str]:
    """The environment of a `qgis_process` that has this checkout enabled."""
    plugins = scratch_folder() / "plugins"
    plugins.mkdir()
    (plugins / "covermap").symlink_to(ROOT)
    profile = str(scratch_folder() / "command-line")
    environment = {**os.environ, "QGIS_PLUGINPATH": str(plugins), "QGIS_CUSTOM_CONFIG_PATH": profile}
    command = [qgis_process_command(), "plugins", "enable", "covermap"]
    subprocess.run(command, env=environment, check=True, capture_output=True)
    return environment


def qgis_process_arguments(algorithm: str, parameters: Mapping[str, object]) -> list[str]:
    """Layers and bands are listed by repeating the name; tables and choices as one text with commas."""
    pairs: list[tuple[str, object]] = []
    for name, value in parameters.items():
        items = value if isinstance(value, list) else [value]
        is_repeated = name in ("INPUTS", "RASTERS", "MORE_SIGNATURES", "BANDS")
        pairs += [(name, item) for item in items] if is_repeated else [(name, ",".join(map(str, items)))]
    return [qgis_process_command(), "run", algorithm, "--", *(f"{name}={item}" for name, item in pairs)]


def one_step_model(algorithm: str, parameters: Mapping[str, object], outputs: list[str], path: Path) -> Any:
    """A model of one step with fixed inputs, saved and read back."""
    from qgis.core import (
        QgsProcessingModelAlgorithm,
        QgsProcessingModelChildAlgorithm,
        QgsProcessingModelChildParameterSource,
        QgsProcessingModelOutput,
    )

    step = QgsProcessingModelChildAlgorithm(algorithm)
    step.setChildId("step")
    for name, value in parameters.items():
        step.addParameterSources(name, [QgsProcessingModelChildParameterSource.fromStaticValue(value)])
    made = {name: QgsProcessingModelOutput(name, name) for name in outputs}
    for name, output in made.items():
        output.setChildId("step")
        output.setChildOutputName(name)
    step.setModelOutputs(made)
    model = QgsProcessingModelAlgorithm("one step", "")
    model.addChildAlgorithm(step)
    model.updateDestinationParameters()
    model.toFile(str(path))
    saved = QgsProcessingModelAlgorithm()
    saved.fromFile(str(path))
    return saved


def model_outputs(model: Any, paths: Mapping[str, object]) -> dict[str, str]:
    """Parameters for a model's outputs, from their titles. Their names differ between versions of QGIS."""
    return {output.name(): str(paths[output.description()]) for output in model.destinationParameterDefinitions()}


def render(layers: list[Any], path: Path, width: int = 800) -> None:
    """Draw layers, the first on top, to a PNG of the last one's extent."""
    from qgis.core import QgsMapRendererSequentialJob, QgsMapSettings
    from qgis.PyQt.QtCore import QSize

    settings, extent = QgsMapSettings(), layers[-1].extent()
    settings.setLayers(layers)
    settings.setDestinationCrs(layers[-1].crs())
    settings.setExtent(extent)
    settings.setOutputSize(QSize(width, round(width * extent.height() / extent.width())))
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    job.renderedImage().save(str(path))
