"""Layers for tests, and running algorithms in real QGIS."""

from pathlib import Path

import processing
import pytest
from qgis.core import QgsFeature, QgsGeometry, QgsProcessingException, QgsProcessingFeedback, QgsVectorLayer

from support import box

TEMPORARY = "TEMPORARY_OUTPUT"


class Log(QgsProcessingFeedback):
    def __init__(self):
        super().__init__()
        self.lines, self.warnings = [], []

    def pushInfo(self, text):
        self.lines.append(text)

    def pushWarning(self, text):
        self.lines.append(text)
        self.warnings.append(text)

    def reportError(self, text, fatalError=False):
        self.lines.append(text)

    @property
    def text(self):
        return "\n".join(self.lines)


def run(algorithm, log=None, **parameters):
    """`processing.run`, with OUTPUT temporary unless it is given."""
    parameters = {name: str(value) if isinstance(value, Path) else value for name, value in parameters.items()}
    return processing.run(f"covermap:{algorithm}", {"OUTPUT": TEMPORARY, **parameters}, feedback=log or Log())


def refusal(algorithm, **parameters):
    """The message of a run that must fail with one of Covermap's own errors."""
    with pytest.raises(QgsProcessingException) as caught:
        run(algorithm, **parameters)
    assert "Traceback" not in str(caught.value), str(caught.value)
    return str(caught.value)


def memory_layer(rows, fields="class:integer", kind="Polygon", crs="EPSG:32633"):
    """From rows of WKT (or None) and attributes. `fields` is such as 'class:integer,name:string'."""
    layer = QgsVectorLayer(f"{kind}?" + "&".join(f"field={field}" for field in fields.split(",")), "layer", "memory")
    from qgis.core import QgsCoordinateReferenceSystem

    layer.setCrs(QgsCoordinateReferenceSystem(crs or ""))
    features = []
    for wkt, *attributes in rows:
        features.append(QgsFeature(layer.fields()))
        features[-1].setAttributes(attributes)
        if wkt:
            features[-1].setGeometry(QgsGeometry.fromWkt(wkt))
    assert layer.dataProvider().addFeatures(features)[0]
    return layer


def records(layer):
    """The features of a layer or file as dicts, with None for NULL."""
    from covermap.algorithms.layers.vector_layers import plain

    layer = QgsVectorLayer(str(layer)) if isinstance(layer, (str, Path)) else layer
    return [dict(zip(layer.fields().names(), map(plain, feature.attributes()))) for feature in layer.getFeatures()]


def stripe_fields(labels=(1, 2, 3), fields="class:integer", **more):
    """A 10 x 10 training polygon in each of the stripes."""
    return memory_layer(
        [(box(10, 5 + 20 * index, 10, 10), label) for index, label in enumerate(labels)], fields, **more
    )
