"""Maximum likelihood with Spectral Python: SCENE_FOLDER."""

import sys

import spectral
from common import open_image, stopwatch, training_pixels, write_map

if __name__ == "__main__":
    spectral.settings.show_progress = False
    with stopwatch():
        pixels, labels = training_pixels(sys.argv[1])
        # It takes images, (rows, columns, bands), so a list of pixels goes in as one row.
        classes = spectral.create_training_classes(pixels[None], labels[None])
        classifier = spectral.GaussianClassifier(classes)
        write_map(open_image(sys.argv[1]), lambda block: classifier.classify_image(block[None]))
