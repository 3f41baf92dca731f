"""Run QGIS's raster calculator, without the start of Processing: IMAGE EXPRESSION, with bands as "b@1" and so on."""

import os
import sys

from common import stopwatch
from qgis.analysis import QgsRasterCalculator, QgsRasterCalculatorEntry
from qgis.core import QgsApplication, QgsCoordinateTransformContext, QgsRasterLayer

application = QgsApplication([], False, os.getcwd())
application.initQgis()
layer, expression, entries = QgsRasterLayer(sys.argv[1]), sys.argv[2], []
for number in range(1, layer.bandCount() + 1):
    if f'"b@{number}"' in expression:
        entries.append(QgsRasterCalculatorEntry())
        entries[-1].ref, entries[-1].raster, entries[-1].bandNumber = f"b@{number}", layer, number
grid = layer.extent(), layer.crs(), layer.width(), layer.height()
calculator = QgsRasterCalculator(expression, "out.tif", "GTiff", *grid, entries, QgsCoordinateTransformContext())
with stopwatch():
    status = int(calculator.processCalculation())
os._exit(status)
