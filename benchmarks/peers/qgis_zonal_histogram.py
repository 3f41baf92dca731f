"""QGIS's zonal histogram, without the start of Processing's Python side: MAP ZONES."""

import os
import sys

from common import stopwatch
from qgis.analysis import QgsNativeAlgorithms
from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingFeedback

application = QgsApplication([], False, os.getcwd())
application.initQgis()
provider = QgsNativeAlgorithms()
application.processingRegistry().addProvider(provider)
parameters = {"INPUT_RASTER": sys.argv[1], "RASTER_BAND": 1, "INPUT_VECTOR": sys.argv[2], "OUTPUT": "out.csv"}
with stopwatch():
    _, succeeded = provider.algorithm("zonalhistogram").run(parameters, QgsProcessingContext(), QgsProcessingFeedback())
os._exit(not succeeded)
