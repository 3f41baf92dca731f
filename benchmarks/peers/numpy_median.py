"""The median of several dates with `numpy.nanmedian`, a row of tiles at a time: RASTER..."""

import sys
import warnings

import numpy as np
from common import stopwatch
from osgeo import gdal

ROWS = 256

if __name__ == "__main__":
    warnings.simplefilter("ignore")  # of pixels that are never clear
    with stopwatch():
        dates = [gdal.Open(path) for path in sys.argv[1:]]
        columns = dates[0].RasterXSize
        rows = dates[0].RasterYSize
        options = ["TILED=YES", "INTERLEAVE=BAND"]
        driver = gdal.GetDriverByName("GTiff")
        output = driver.Create("out.tif", columns, rows, dates[0].RasterCount, gdal.GDT_Float32, options)
        for number in range(1, output.RasterCount + 1):
            for top in range(0, rows, ROWS):
                box = (0, top, columns, min(ROWS, rows - top))
                block = np.stack([date.GetRasterBand(number).ReadAsArray(*box) for date in dates])
                output.GetRasterBand(number).WriteArray(np.nanmedian(block, axis=0), 0, top)
        output.FlushCache()
