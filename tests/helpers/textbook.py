"""The decision rules as a textbook writes them, in float64, sharing no code with the plugin."""

import numpy as np


def squared_mahalanobis(pixels, mean, covariance):
    centred = pixels.astype(float) - mean[:, None]
    return (centred * np.linalg.solve(covariance, centred)).sum(axis=0)


class Textbook:
    def __init__(self, pixels, codes):
        self.codes = np.unique(codes)
        self.groups = [pixels[:, codes == code].astype(float) for code in self.codes]
        self.means = [group.mean(axis=1) for group in self.groups]
        self.covariances = [np.atleast_2d(np.cov(group)) for group in self.groups]

    def mahalanobis(self, pixels):
        return np.array([squared_mahalanobis(pixels, m, c) for m, c in zip(self.means, self.covariances)])

    def likelihood(self, pixels):
        return self.mahalanobis(pixels) + np.array([np.linalg.slogdet(c)[1] for c in self.covariances])[:, None]

    def distance(self, pixels):
        return np.array([np.linalg.norm(pixels.astype(float) - mean[:, None], axis=0) for mean in self.means])

    def angle(self, pixels):
        unit = pixels / np.linalg.norm(pixels.astype(float), axis=0)
        return np.degrees(np.arccos(np.array([mean @ unit / np.linalg.norm(mean) for mean in self.means]).clip(-1, 1)))

    def boxes(self, pixels, deviations=None):
        if deviations:
            reach = [deviations * group.std(axis=1, ddof=1) for group in self.groups]
            edges = [(mean - half, mean + half) for mean, half in zip(self.means, reach)]
        else:
            edges = [(group.min(axis=1), group.max(axis=1)) for group in self.groups]
        return np.array([((low <= pixels.T) & (high >= pixels.T)).all(axis=1) for low, high in edges])

    def predict(self, rule, pixels):
        """Indices by the rule's number in the dialog, with default options."""
        if rule == 3:
            inside = self.boxes(pixels)
            likeliest = np.where(inside, self.likelihood(pixels), np.inf).argmin(axis=0)
            return np.where(inside.any(axis=0), likeliest, len(self.codes))
        return {0: self.likelihood, 1: self.mahalanobis, 2: self.distance, 4: self.angle}[rule](pixels).argmin(axis=0)


def overlapping_classes(seed, bands, classes, each, scale=1.0, shift=0.0):
    """Correlated Gaussian classes that overlap a good deal."""
    rng = np.random.default_rng(seed)
    groups = []
    for _ in range(classes):
        mixing = np.eye(bands) + rng.normal(0, 0.5 / bands**0.5, (bands, bands)) + rng.uniform(0, 1)
        groups.append(mixing @ rng.normal(0, rng.uniform(0.3, 1.5), (bands, each)) + rng.normal(30, 1.5, (bands, 1)))
    return np.hstack(groups) * scale + shift, np.repeat(np.arange(1, classes + 1), each)
