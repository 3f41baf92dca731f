"""What the dialogs say and open, and what happens on a QGIS that lacks something."""

import re
import sys
from html import unescape
from pathlib import Path

import numpy as np
import pytest
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
)
from qgis.PyQt.QtCore import QUrl

from covermap.algorithms.toolbox.model_action import EditCopy
from covermap.workflows.definitions import definitions
from qgis_support import TEMPORARY, refusal, run, stripe_fields
from support import page_text, read, stripes, write_raster


def algorithm(name):
    return QgsApplication.processingRegistry().createAlgorithmById(f"covermap:{name}")


@pytest.fixture
def image(tmp_path):
    return write_raster(tmp_path / "scene.tif", stripes()[0])


def test_each_help_button_opens_a_web_page_whose_links_lead_somewhere():
    for name in definitions():
        page = Path(QUrl(algorithm(name).helpUrl()).toLocalFile())
        text = page.read_text(encoding="utf-8")
        assert (
            page.suffix == ".html" and "<h1 id=" in text and "](" not in re.sub(r"(?s)<(pre|code)>.*?</\1>", "", text)
        )
        for link in re.findall(r'(?:href|src)="([\w./-]+\.(?:html|png))', text):
            assert (page.parent / link).is_file(), (name, link)


def test_training_is_not_called_optional_and_a_raster_still_serves(image, tmp_path):
    supervised = algorithm("supervised")
    for name in ("TRAINING", "CLASS_FIELD"):
        parameter = supervised.parameterDefinition(name)
        assert not parameter.flags() & parameter.Flag.FlagOptional
    labels = write_raster(tmp_path / "labels.tif", stripes()[1].astype(np.uint8))
    for other in ({}, {"TRAINING": None, "CLASS_FIELD": ""}, {"TRAINING": stripe_fields((7, 8, 9))}):
        assert np.array_equal(
            read(run("supervised", INPUT=image, TRAINING_RASTER=labels, **other)["OUTPUT"]), stripes()[1]
        )


def test_a_report_is_listed_by_its_input(image):
    pca = algorithm("pca")
    assert pca.checkParameterValues({"INPUT": image, "OUTPUT": TEMPORARY}, QgsProcessingContext())[0]
    assert pca.outputDefinition("REPORT").description() == "Principal components: scene"


def test_scatter_plots_use_the_legends_colours(image):
    text = unescape(page_text(run("evaluate", INPUT=image, TRAINING=stripe_fields(), REPORT=TEMPORARY)["REPORT"]))
    plots = re.findall(r"(?s)<svg.*?</svg>", text[text.index("Feature space") : text.index("Histograms")])
    colours = [set(re.findall(r"#[0-9a-f]{6}", plot)) for plot in plots]
    assert len(plots) == 4 and all(own <= colours[0] for own in colours)


def test_without_scipy(tmp_path, monkeypatch):
    for name in [name for name in sys.modules if name.partition(".")[0] == "scipy"] + ["scipy"]:
        monkeypatch.setitem(sys.modules, name, None)
    image = write_raster(tmp_path / "scene.tif", stripes()[0])
    trained = {"INPUT": image, "TRAINING": stripe_fields(), "TRIM": 1}
    assert Path(run("evaluate", **trained, REPORT=TEMPORARY)["REPORT"]).is_file()
    assert np.array_equal(read(run("supervised", **trained)["OUTPUT"]), stripes()[1])
    degrees = {"crs": "EPSG:4326", "transform": (10, 0.1, 0, 50, 0, -0.1)}
    class_map = write_raster(tmp_path / "map.tif", stripes()[1].astype(np.uint8), **degrees)
    assert run("sample", INPUT=class_map, SIZE=30)["OUTPUT"].featureCount() == 30
    assert "conda install -c conda-forge scipy" in refusal("supervised", **trained, REJECT_PROBABILITY=0.01)


@pytest.mark.parametrize("missing", ["processing.gui.ContextAction", "processing.modeler.ModelerDialog", ""])
def test_the_menu_entry_needs_no_class_that_qgis_is_dropping(monkeypatch, missing):
    if missing:
        monkeypatch.setitem(sys.modules, missing, None)
    entry = EditCopy()
    entry.register()
    assert (entry.action is None) == bool(missing)
    entry.unregister()


def test_a_saved_model_that_trains_on_a_raster_stays_valid(image):
    """The designer stores an empty value for each input that is left out."""
    step = QgsProcessingModelChildAlgorithm("covermap:signatures")
    signatures = algorithm("signatures")
    for parameter in signatures.parameterDefinitions():
        if not parameter.isDestination():
            value = image if parameter.name() in ("INPUT", "TRAINING_RASTER") else parameter.defaultValue()
            step.addParameterSources(parameter.name(), [QgsProcessingModelChildParameterSource.fromStaticValue(value)])
    model = QgsProcessingModelAlgorithm()
    model.addChildAlgorithm(step)
    assert model.validate() == (True, [])
