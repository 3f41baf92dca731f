"""Every algorithm as a model step, in batch mode and on a cluster; and the ready-made models."""

import functools
import inspect
import sys
from pathlib import Path

import headless
import numpy as np
import processing
import pytest
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProject,
    QgsSettings,
)
from qgis.PyQt import sip
from qgis.PyQt.QtTest import QTest

from covermap import api
from covermap.algorithms.layers.vector_layers import plain
from covermap.algorithms.toolbox.settings import SCHEDULER
from covermap.workflows.definitions import definitions
from qgis_support import TEMPORARY, Log, records, refusal, run
from required_inputs import required_inputs
from support import legend_of, read, real_set, stripes, write_raster

IDS = list(definitions())


@pytest.fixture(scope="module")
def least(tmp_path_factory):
    return required_inputs(tmp_path_factory.mktemp("inputs"))


@functools.cache  # its parameters live only as long as it does
def algorithm(name):
    return QgsApplication.processingRegistry().createAlgorithmById(f"covermap:{name}")


def usual_outputs(name):
    return [output.name() for output in algorithm(name).destinationParameterDefinitions() if output.createByDefault()]


def content(output):
    """What an output holds, for comparing runs."""
    if isinstance(output, str) and output.endswith(".tif"):
        return read(output).tobytes()
    if isinstance(output, str) and output.endswith((".html", ".json")):
        return Path(output).read_text(encoding="utf-8")
    return [{key: value for key, value in row.items() if key != "fid"} for row in records(output)]


def from_console(name, inputs):
    result = run(name, **inputs, **dict.fromkeys(usual_outputs(name), TEMPORARY))
    return {output: content(result[output]) for output in usual_outputs(name)}


def library_function(name):
    return api.classify_file if name == "classify" else getattr(api, name)


@pytest.mark.parametrize("name", IDS)
def test_the_library_gives_the_toolboxs_results(name, least, tmp_path):
    definitions = [algorithm(name).parameterDefinition(output) for output in usual_outputs(name)]
    paths = {each.name(): str(tmp_path / f"{each.name()}.{each.defaultFileExtension()}") for each in definitions}
    (_, first), *others = least[name].items()
    result = library_function(name)(first, **{key.lower(): value for key, value in [*others, *paths.items()]})
    assert {output: content(result[output]) for output in paths} == from_console(name, least[name])


@pytest.mark.parametrize("name", sorted(set(IDS) - {"classify"}))
def test_the_library_has_the_toolboxs_defaults(name):
    expected_inputs = [each.name for each in definitions()[name].parameters if each.is_expected]
    arguments = inspect.signature(library_function(name)).parameters
    for parameter in algorithm(name).parameterDefinitions():
        default, expected = arguments[parameter.name().lower()].default, plain(parameter.defaultValue())
        if parameter.type() == "enum" and expected is not None:
            chosen = [member.value for member in (default if parameter.allowMultiple() else [default])]
            assert chosen == [parameter.options()[index] for index in np.atleast_1d(expected)]
        elif expected is None:
            is_optional = parameter.flags() & parameter.Flag.FlagOptional or parameter.name() in expected_inputs
            assert default is (None if is_optional else inspect.Parameter.empty)
        else:
            assert default == expected


@pytest.mark.parametrize("name", IDS)
def test_as_a_model_step_with_temporary_outputs(name, least, tmp_path):
    outputs = usual_outputs(name)
    model = headless.one_step_model(f"covermap:{name}", least[name], outputs, tmp_path / "step.model3")
    result = processing.run(model, headless.model_outputs(model, dict.fromkeys(outputs, TEMPORARY)))
    found = {output.description(): content(result[output.name()]) for output in model.destinationParameterDefinitions()}
    assert found == from_console(name, least[name]) and all(found.values())


@pytest.mark.parametrize("name", IDS)
def test_in_the_batch_dialog(name, least, tmp_path, monkeypatch):
    from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog

    dialog, context = BatchAlgorithmDialog(algorithm(name).create()), QgsProcessingContext()
    dialog.show()  # a hidden one deletes itself on finishing
    panel, paths = dialog.mainWidget(), []
    while panel.batchRowCount() < 2:
        panel.addRow()
    for row in range(2):
        for parameter in dialog.algorithm().parameterDefinitions():
            column = panel.parameter_to_column.get(parameter.name())
            if parameter.name() in least[name]:
                panel.wrappers[row][column].setParameterValue(least[name][parameter.name()], context)
            elif parameter.name() in usual_outputs(name):
                paths.append(
                    (parameter.name(), str(tmp_path / f"{parameter.name()}{row}.{parameter.defaultFileExtension()}"))
                )
                panel.tblParameters.cellWidget(row + 1, column).setValue(paths[-1][1])
    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: errors.append(str(error)))
    dialog.runButton().click()
    for _ in range(6000):  # later versions run the rows as background tasks
        if not (errors or dialog.runButton().isEnabled()):
            QTest.qWait(10)
    dialog.close()
    # No event loop runs here to delete it. Left alive, it would follow the project's layers with its context freed.
    sip.delete(dialog)
    # After running every row, QGIS's dialog fails to list the HTML outputs of any algorithm.
    assert [error for error in errors if "addResult" not in error] == []
    expected = from_console(name, least[name])
    assert [content(path) == expected[output] for output, path in paths] == [True] * len(paths)


def ready_made(name, inputs, tmp_path):
    """Its outputs by title, as loaded into the project."""
    model = algorithm(name)
    assert model.canExecute()[0] and model.validate()[0]
    paths = {
        each.description(): tmp_path / f"{each.description()}.{each.defaultFileExtension()}"
        for each in model.destinationParameterDefinitions()
    }
    processing.runAndLoadResults(model, inputs | headless.model_outputs(model, paths))
    return paths


def test_the_supervised_model(tmp_path):
    inputs = real_set("sentinel")
    halves = [f"{inputs['TRAINING']}|subset=fid % 2 = {rest}" for rest in (0, 1)]
    inputs |= {"TRAINING": halves[0], "REFERENCE": halves[1], "REFERENCE_FIELD": "class"}
    paths = ready_made("Image to map and accuracy report", inputs, tmp_path)
    assert "plain proportions" in paths["Accuracy report"].read_text(encoding="utf-8")
    assert np.unique(read(paths["Class map"])).tolist() == [1, 2, 3, 4]


def test_the_isodata_model_on_the_amazon(tmp_path):
    inputs = real_set("landsat") | {"TABLE": ["cleared", 21, "", "fallen_dry", "Transitional Areas", ""]}
    paths = ready_made("ISODATA to Anderson map and sample", inputs, tmp_path)
    assert list(legend_of(paths["Anderson map"]).values()) == [
        "Agricultural Land",
        "Forest Land",
        "Water",
        "Barren Land",
    ]
    assert {row["map_class"] for row in records(paths["Sample points"])} == {2, 4, 5, 7}
    assert sum(row["pixels"] * row["purity"] for row in records(paths["Cluster labels"]) if row["pixels"]) > 0.9 * 4410
    points = QgsProject.instance().mapLayersByName("Sample points")[0]
    assert points.editorWidgetSetup(points.fields().indexOf("reference")).type() == "ValueMap"


def test_the_object_model(tmp_path):
    paths = ready_made("Segmentation to object map", real_set("landsat"), tmp_path)
    objects, classes = read(paths["Objects"]).ravel(), read(paths["Object map"]).ravel()
    assert len(set(zip(objects, classes))) == len(set(objects)) > 100 and set(classes) == {1, 2, 3, 4}


@pytest.fixture(scope="module")
def cluster():
    from distributed import LocalCluster

    sys.path.append(headless.qgis_process_environment()["QGIS_PLUGINPATH"])  # the workers inherit it, and find covermap
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as started:
        yield started
    sys.path.pop()


@pytest.fixture
def use_scheduler():
    key = f"Processing/Configuration/{SCHEDULER}"
    yield lambda address: QgsSettings().setValue(key, address)
    QgsSettings().remove(key)


@pytest.mark.parametrize("name", IDS)
def test_on_a_cluster(name, least, cluster, use_scheduler):
    expected = from_console(name, least[name])
    use_scheduler(cluster.scheduler_address)
    assert from_console(name, least[name]) == expected


def test_the_map_is_the_same_when_a_worker_dies(least, cluster, use_scheduler, tmp_path):
    import os
    import signal

    from distributed import Client

    inputs = least["classify"] | {"INPUT": write_raster(tmp_path / "large.tif", np.tile(stripes(4)[0], (1, 130, 60)))}
    expected, log = read(run("classify", **inputs)["OUTPUT"]), Log()
    with Client(cluster, set_as_default=False) as client:
        signatures = api.Signatures.load(inputs["SIGNATURES"])
        api.classify_file(inputs["INPUT"], signatures, tmp_path / "api.tif", executor=client.get_executor())
        victims = [min(client.run(os.getpid).values())]
    log.progressChanged.connect(lambda done: done > 10 and victims and os.kill(victims.pop(), signal.SIGKILL))
    use_scheduler(cluster.scheduler_address)
    assert np.array_equal(read(run("classify", log, **inputs)["OUTPUT"]), expected) and not victims
    assert "Running on 2 Dask workers" in log.text
    assert np.array_equal(read(tmp_path / "api.tif"), expected)


def test_an_unreachable_scheduler(least, use_scheduler):
    import socket

    with socket.socket() as ours:  # bound, so no one else has the port, and not listening
        ours.bind(("127.0.0.1", 0))
        use_scheduler(f"tcp://127.0.0.1:{ours.getsockname()[1]}")
        assert "Cannot reach the Dask scheduler" in refusal("classify", **least["classify"])
    use_scheduler("nonsense://127.0.0.1:1")
    assert "Cannot reach the Dask scheduler" in refusal("classify", **least["classify"])
