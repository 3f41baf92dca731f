"""Region merging done the slow, plain way, sharing no code with the plugin."""

import numpy as np
from scipy import ndimage


def perimeter(mask):
    padded = np.pad(mask, 1)
    return np.count_nonzero(padded[1:] != padded[:-1]) + np.count_nonzero(padded[:, 1:] != padded[:, :-1])


def plain_cost(values, one, other, criterion):
    def heterogeneity(mask):
        count, length, (rows, columns) = mask.sum(), perimeter(mask), np.nonzero(mask)
        box = 2 * (np.ptp(rows) + np.ptp(columns) + 2)
        form = criterion.compactness * length / count**0.5 + (1 - criterion.compactness) * length / box
        return count * ((1 - criterion.shape) * values[:, mask].std(axis=1).sum() + criterion.shape * form)

    return heterogeneity(one | other) - heterogeneity(one) - heterogeneity(other)


def neighbours(labels, one, diagonal):
    around = ndimage.binary_dilation(labels == one, ndimage.generate_binary_structure(2, 1 + diagonal))
    return set(labels[around]) - {one, -1}


def plain_segments(values, labels, criterion, diagonal):
    labels = labels.copy()
    while True:
        best = {}
        for one in set(labels.flat) - {-1}:
            others = neighbours(labels, one, diagonal)
            costs = {other: plain_cost(values, labels == one, labels == other, criterion) for other in others}
            if costs and min(costs.values()) < criterion.scale**2:
                best[one] = min(costs, key=costs.get)
        if not best:
            return labels
        for one, other in best.items():
            if one < other and best.get(other) == one:
                labels[labels == other] = one


def same_partition(one, other):
    return len(set(zip(one.flat, other.flat))) == len(set(one.flat)) == len(set(other.flat))
