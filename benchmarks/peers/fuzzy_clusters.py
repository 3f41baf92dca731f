"""Fuzzy c-means with scikit-fuzzy: fit 12 clusters to 100,000 pixels, then write the map and the memberships."""

import sys

import numpy as np
from osgeo import gdal
from skfuzzy.cluster import cmeans, cmeans_predict

if __name__ == "__main__":
    gdal.UseExceptions()
    image, driver = gdal.Open(sys.argv[1]), gdal.GetDriverByName("GTiff")
    columns, rows, bands = image.RasterXSize, image.RasterYSize, image.RasterCount
    sample = image.ReadAsArray(buf_xsize=316, buf_ysize=316).reshape(bands, -1).astype(float)
    centres = cmeans(sample, 12, 2, 0.005, 50, seed=0)[0]
    hard = driver.Create("map.tif", columns, rows, 1, gdal.GDT_Byte)
    soft = driver.Create("memberships.tif", columns, rows, 12, gdal.GDT_Float32)
    for top in range(0, rows, 32):
        block = image.ReadAsArray(0, top, ysize=min(32, rows - top))
        start = np.ones((12, block[0].size))
        shares = cmeans_predict(block.reshape(bands, -1), centres, 2, 0.005, 1, init=start)[0].reshape(12, -1, columns)
        hard.WriteArray(shares.argmax(axis=0).astype(np.uint8) + 1, 0, top)
        soft.WriteArray(shares.astype(np.float32), 0, top)
