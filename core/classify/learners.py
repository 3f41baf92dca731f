"""Fitting scikit-learn's models. They are applied by `trees` and `support_vectors`, which give the same answers sooner.

Work is handed to the caller's `run`, in pieces where the model allows. joblib's workers are never used: even its
threads start a helper process, which on macOS is another QGIS.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import combinations
from threading import Event
from typing import Any, Callable

import numpy as np

from .. import limits
from ..errors import CovermapError
from ..legend import Legend
from ..monitor import Monitor
from ..numeric.arrays import chunks
from .classifier import Classifier
from .network_training import standardisation
from .options import ModelOptions, ModelType
from .support_vectors import BinarySVM, SupportVectors
from .trees import BoostedTrees, Forest, ScaledClassifier

Run = Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]]  # like `map`
MAX_CLASSES = 100  # for boosting and the SVM, whose work grows with the square of it
MAX_FOREST_BYTES = 4 << 30
_TREES_AT_ONCE = 2
_FAINT = 1e-3  # a band that spans less is stretched to span 1


def require_scikit_learn() -> None:
    """Raise an error that says how to install scikit-learn if it cannot be imported."""
    try:
        import sklearn.ensemble
        import sklearn.svm  # noqa: F401
    except (ImportError, ValueError) as error:  # a build for another NumPy raises the second
        raise CovermapError(
            f"This algorithm needs scikit-learn, which QGIS's Python cannot import ({error}). Install it, then restart "
            "QGIS. Windows: run 'python -m pip install scikit-learn' in the OSGeo4W Shell. macOS: run the same with "
            "the Python inside QGIS.app. Debian and Ubuntu: 'sudo apt install python3-sklearn'. conda: 'conda install "
            "scikit-learn'. Or use 'Neural network', which needs nothing installed."
        ) from error


def fit_model(
    pixels: np.ndarray, classes: np.ndarray, legend: Legend, options: ModelOptions, run: Run, monitor: Monitor
) -> tuple[Classifier, np.ndarray | None]:
    """The classifier, and each band's importance if the model has that. Every class has a pixel."""
    # scikit-learn's trees take values within 1e-7 of each other as equal, which radiances in large units can be.
    spread = np.ptp(pixels, axis=1) if pixels.dtype.kind == "f" else np.zeros(1)
    faint = (spread > 0) & (spread < _FAINT)
    if faint.any():
        gains = np.where(faint, 1 / np.where(faint, spread, 1).astype(np.float64), 1)[:, None]
        classifier, importance = fit_model(pixels * gains, classes, legend, options, run, monitor)
        return ScaledClassifier(classifier, gains), importance
    if options.model is ModelType.RANDOM_FOREST:
        return _forest(pixels, classes, legend, options, run)
    limits.require_at_most(len(legend), MAX_CLASSES, "classes", "Use the random forest, which takes more.")
    if options.model is ModelType.GRADIENT_BOOSTING:
        return _boosting(pixels, classes, legend, options, monitor)
    return _support_vectors(pixels, classes, legend, options, run), None


def _forest(
    pixels: np.ndarray, classes: np.ndarray, legend: Legend, options: ModelOptions, run: Run
) -> tuple[Classifier, np.ndarray]:
    rows = np.ascontiguousarray(pixels.T, np.float32)

    def grow(span: slice) -> list[Any]:
        from sklearn.ensemble import RandomForestClassifier

        # A forest draws a seed for each tree. Skipping the earlier trees' draws makes the pieces one forest's trees.
        generator = np.random.RandomState(options.seed)
        generator.randint(np.iinfo(np.int32).max, size=span.start)
        piece = RandomForestClassifier(span.stop - span.start, max_depth=options.depth, random_state=generator)
        return [estimator.tree_ for estimator in piece.fit(rows, classes).estimators_]

    trees: list[Any] = []
    for grown in run(grow, list(chunks(options.trees, _TREES_AT_ONCE))):
        trees += grown
        expected = options.trees * grown[0].node_count * (64 + 8 * len(legend))
        remedy = "Use fewer trees, a smaller depth or fewer training pixels of each class."
        limits.require_at_most(expected >> 20, MAX_FOREST_BYTES >> 20, "megabytes in the forest", remedy)
    return Forest(legend, trees), _shares(sum(tree.compute_feature_importances() for tree in trees))


def _boosting(
    pixels: np.ndarray, classes: np.ndarray, legend: Legend, options: ModelOptions, monitor: Monitor
) -> tuple[Classifier, np.ndarray]:
    from sklearn.ensemble import GradientBoostingClassifier

    model = GradientBoostingClassifier(
        n_estimators=options.trees,
        learning_rate=options.learning_rate,
        max_depth=options.depth or 3,
        max_features="sqrt",
        init="zero",  # from the classes' shares, the first Newton steps of a rare class would be huge
        random_state=options.seed,
    )
    # With many bands one round takes seconds, so it runs on a thread while this one watches for a cancel.
    rounds, stop, thread = [0], Event(), ThreadPoolExecutor(1, thread_name_prefix="covermap")

    def should_stop(stage: int, *_: object) -> bool:
        rounds[0] = stage + 1
        return stop.is_set()

    try:
        fitting = thread.submit(model.fit, pixels.T, classes, monitor=should_stop)
        for done in range(options.trees):
            monitor.progress(done / options.trees)
            while rounds[0] <= done and not wait([fitting], timeout=0.1).done:
                monitor.check()
        fitting.result()
    finally:
        stop.set()
        thread.shutdown(wait=False)
    trees = [[estimator.tree_ for estimator in column] for column in model.estimators_.T]
    gains = sum(tree.compute_feature_importances(normalize=False) for column in trees for tree in column)
    return BoostedTrees(legend, trees, options.learning_rate), _shares(gains)


def _support_vectors(
    pixels: np.ndarray, classes: np.ndarray, legend: Legend, options: ModelOptions, run: Run
) -> Classifier:
    centre, scale = standardisation(pixels)
    factor = (pixels.min(axis=1) < pixels.max(axis=1)) / scale  # a band that was constant has no say
    rows = (pixels.T - centre) * factor
    gamma = options.gamma or 1 / np.count_nonzero(factor)

    def fit(pair: tuple[int, int]) -> BinarySVM:
        from sklearn.svm import SVC

        members = np.flatnonzero((classes == pair[0]) | (classes == pair[1]))
        machine = SVC(C=options.cost, gamma=gamma, cache_size=100).fit(rows[members], classes[members])
        return BinarySVM(*pair, members[machine.support_], -machine.dual_coef_[0], -float(machine.intercept_[0]))

    machines = list(run(fit, list(combinations(range(len(legend)), 2))))
    return SupportVectors(legend, centre, factor, gamma, rows, classes, machines)


def _shares(gains: Any) -> np.ndarray:
    gains = np.maximum(gains, 0)  # rounding can leave a useless split just below 0
    return gains / (gains.sum() or 1)
