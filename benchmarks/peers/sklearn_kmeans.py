"""Fit scikit-learn's k-means to 100,000 pixels, with one start, and map the clusters: SCENE_FOLDER CLUSTERS."""

import sys

import numpy as np
from common import open_image, sampled_pixels, stopwatch, write_map
from sklearn.cluster import KMeans

if __name__ == "__main__":
    with stopwatch():
        image = open_image(sys.argv[1])
        model = KMeans(int(sys.argv[2]), n_init=1, max_iter=20, random_state=0)
        model.fit(sampled_pixels(image).astype(np.float32))
        write_map(image, lambda block: model.predict(block.astype(np.float32)) + 1)
