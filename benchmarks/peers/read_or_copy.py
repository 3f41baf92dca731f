"""A yardstick: read a map with GDAL or, given a second name, copy it in the format that Covermap writes.

It prints its own time, so that Python's start does not make the yardstick look slower than it is.
"""

import sys
import time

from osgeo import gdal

if __name__ == "__main__":
    gdal.UseExceptions()
    source = gdal.Open(sys.argv[1])
    source.GetProjection()
    start = time.perf_counter()
    if len(sys.argv) > 2:
        gdal.Translate(sys.argv[2], source, creationOptions=["TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1"])
    else:
        source.ReadRaster()
    print(f"own seconds: {time.perf_counter() - start}")
