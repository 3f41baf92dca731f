"""Fuzzy c-means with scikit-fuzzy: fit 12 clusters to 100,000 pixels, then write the map and the memberships."""

import sys

import numpy as np
from common import sampled_pixels, stopwatch
from osgeo import gdal
from skfuzzy.cluster import cmeans, cmeans_predict


def cluster(path: str) -> None:
    """Write map.tif and memberships.tif."""
    image = gdal.Open(path)
    driver = gdal.GetDriverByName("GTiff")
    columns, rows, bands = image.RasterXSize, image.RasterYSize, image.RasterCount
    sample = sampled_pixels(image).T.astype(float)
    centres = cmeans(sample, 12, 2, 0.005, 50, seed=0)[0]
    hard = driver.Create("map.tif", columns, rows, 1, gdal.GDT_Byte)
    soft = driver.Create("memberships.tif", columns, rows, 12, gdal.GDT_Float32)
    for top in range(0, rows, 32):
        block = image.ReadAsArray(0, top, ysize=min(32, rows - top))
        start = np.ones((12, block[0].size))
        shares = cmeans_predict(block.reshape(bands, -1), centres, 2, 0.005, 1, init=start)[0].reshape(12, -1, columns)
        hard.WriteArray(shares.argmax(axis=0).astype(np.uint8) + 1, 0, top)
        soft.WriteArray(shares.astype(np.float32), 0, top)


if __name__ == "__main__":
    with stopwatch():
        cluster(sys.argv[1])
