"""A yardstick: read a raster with GDAL, a row of tiles at a time, or copy it as Covermap writes maps: RASTER [COPY]."""

import sys

from common import stopwatch
from osgeo import gdal

if __name__ == "__main__":
    with stopwatch():
        source = gdal.Open(sys.argv[1])
        if len(sys.argv) > 2:
            gdal.Translate(sys.argv[2], source, creationOptions=["TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1"])
        else:
            for top in range(0, source.RasterYSize, 256):
                source.ReadRaster(0, top, source.RasterXSize, min(256, source.RasterYSize - top))
                source.FlushCache()
