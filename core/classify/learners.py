"""Fitting the models of `machinelearning`. Boosting and the SVM are fitted by scikit-learn, and applied without it.

Work is handed to the caller's `run`, in pieces where the model allows. joblib's workers are never used: even its
threads start a helper process, which on macOS is another QGIS.
"""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from itertools import combinations
from threading import Event
from typing import Any

import numpy as np

from .. import limits
from ..errors import CovermapError
from ..legend import Legend
from ..monitor import Monitor
from ..numeric.arrays import chunks
from .classifier import Classifier
from .network_training import standardisation
from .options import ModelOptions, ModelType
from .support_vectors import BinarySVM, SupportVectorMachine
from .trees.boosting import BoostedTrees
from .trees.forest import ForestOptions, Run, fit_forest
from .trees.tree import LEAF, Tree, round_down

MAX_CLASSES = 100  # for boosting and the SVM, whose work grows with the square of it
# An SVM's time follows its support vectors. With more than this, and this share of its pixels misfitted, it is thinned.
_MANY_VECTORS = 2000
_MANY_MISFITS = 0.05
_PILOT_PIXELS = 1200  # of each class, to find the misfits with: fitting time grows with the square of the pixels
_FAINT = 1e-3  # a band that spans less is stretched to span about 1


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
            "scikit-learn'. Or use the random forest, which needs nothing installed."
        ) from error


@dataclass(frozen=True, eq=False)
class FittedModel:
    """A classifier, and what its fitting showed."""

    classifier: Classifier
    importance: np.ndarray | None = None  # (bands,): each band's share of the decrease in impurity
    out_of_bag: np.ndarray | None = None  # (classes, classes): training pixels by predicted and by true class


def fit_model(
    pixels: np.ndarray, classes: np.ndarray, legend: Legend, options: ModelOptions, run: Run, monitor: Monitor
) -> FittedModel:
    """Fit the chosen model to `pixels`, (bands, n), whose legend indices are `classes`. Every class has a pixel."""
    if not options.model.needs_scikit_learn:
        return _forest(pixels, classes, legend, options, run)
    limits.require_at_most(len(legend), MAX_CLASSES, "classes", "Use the random forest, which takes more.")
    if options.model is ModelType.GRADIENT_BOOSTING:
        return _boosting(pixels, classes, legend, options, monitor)
    return FittedModel(_support_vectors(pixels, classes, legend, options, run, monitor))


def _forest(pixels: np.ndarray, classes: np.ndarray, legend: Legend, options: ModelOptions, run: Run) -> FittedModel:
    extra = options.model is ModelType.EXTRA_TREES
    settings = ForestOptions(options.trees, extra, options.depth, seed=options.seed)
    fitted = fit_forest(pixels, classes, legend, settings, run)
    if fitted.out_of_bag is None or not fitted.out_of_bag.any():
        return FittedModel(fitted.forest, fitted.importance)
    has_votes = fitted.out_of_bag.any(axis=0)
    matrix = np.zeros((len(legend), len(legend)), np.int64)
    np.add.at(matrix, (fitted.out_of_bag.argmax(axis=0)[has_votes], classes[has_votes]), 1)
    return FittedModel(fitted.forest, fitted.importance, matrix)


def _boosting(
    pixels: np.ndarray, classes: np.ndarray, legend: Legend, options: ModelOptions, monitor: Monitor
) -> FittedModel:
    from sklearn.ensemble import GradientBoostingClassifier

    # scikit-learn's trees take values within 1e-7 of each other as equal, which radiances in large units can be.
    # A power of two stretches them with no rounding.
    spread = np.ptp(pixels.astype(np.float64), axis=1)
    gains = np.ldexp(1.0, np.where(spread < _FAINT, -np.frexp(spread)[1], 0))
    model = GradientBoostingClassifier(
        n_estimators=options.trees,
        learning_rate=options.learning_rate,
        max_depth=options.depth or 3,
        max_features="sqrt",
        init="zero",  # from the classes' shares, the first Newton steps of a rare class would be huge
        random_state=options.seed,
    )
    # With many bands one round takes seconds, so it runs on a thread while this one watches for a cancel.
    rounds = [0]
    stop = Event()
    thread = ThreadPoolExecutor(1, thread_name_prefix="covermap")

    def should_stop(stage: int, *_: object) -> bool:
        rounds[0] = stage + 1
        return stop.is_set()

    try:
        fitting = thread.submit(model.fit, pixels.T * gains, classes, monitor=should_stop)
        for done in range(options.trees):
            monitor.progress(done / options.trees)
            while rounds[0] <= done and not wait([fitting], timeout=0.1).done:
                monitor.check()
        fitting.result()
    finally:
        stop.set()
        thread.shutdown(wait=False)
    trees = [[_as_tree(own.tree_, gains, options.learning_rate) for own in column] for column in model.estimators_.T]
    with np.errstate(invalid="ignore"):  # 0 / 0 where no split gained anything
        importance = np.maximum(np.nan_to_num(model.feature_importances_), 0)
    return FittedModel(BoostedTrees(legend, trees), importance)


def _as_tree(fitted: Any, gains: np.ndarray, learning_rate: float) -> Tree:
    """A regression tree of scikit-learn's that was fitted to pixels times `gains`, from its documented arrays."""
    is_split = fitted.children_left >= 0
    band = np.where(is_split, fitted.feature, LEAF)
    threshold = round_down(np.where(is_split, fitted.threshold / gains[band], 0))
    left, right = (np.where(is_split, child, LEAF) for child in (fitted.children_left, fitted.children_right))
    return Tree(band, threshold, left, right, learning_rate * fitted.value.ravel())


def _support_vectors(
    pixels: np.ndarray, classes: np.ndarray, legend: Legend, options: ModelOptions, run: Run, monitor: Monitor
) -> SupportVectorMachine:
    """Fit an SVM, one class against one.

    Every wrong label becomes a support vector, and makes others. So where a first machine has many, and gets many
    of its own pixels wrong, the final one is fitted without the pixels that the first gets wrong.
    """
    centre, scale = standardisation(pixels)
    factor = (pixels.min(axis=1) < pixels.max(axis=1)) / scale  # a band that was constant has no say
    rows = (pixels.T - centre) * factor
    gamma = options.gamma or 1 / np.count_nonzero(factor)

    def fit_to(wanted: np.ndarray) -> SupportVectorMachine:
        def fit(pair: tuple[int, int]) -> BinarySVM:
            from sklearn.svm import SVC

            members = np.flatnonzero(wanted & np.isin(classes, pair))
            machine = SVC(C=options.cost, gamma=gamma, cache_size=100).fit(rows[members], classes[members])
            return BinarySVM(*pair, members[machine.support_], -machine.dual_coef_[0], -float(machine.intercept_[0]))

        machines = list(run(fit, list(combinations(range(len(legend)), 2))))
        return SupportVectorMachine(legend, centre, factor, gamma, rows, classes, machines)

    in_pilot = np.zeros(len(classes), bool)
    random = np.random.default_rng(options.seed)
    for index in range(len(legend)):
        in_pilot[random.permutation(np.flatnonzero(classes == index))[:_PILOT_PIXELS]] = True
    pilot = fit_to(in_pilot)
    if pilot.vector_count / in_pilot.mean() > _MANY_VECTORS:
        pieces = [pixels[:, span] for span in chunks(len(classes), 4096)]
        is_fitted = np.concatenate(list(run(pilot.predict, pieces))) == classes
        is_lost = np.bincount(classes, is_fitted) == 0  # such a class keeps its pixels, since a machine needs some
        kept = is_fitted | is_lost[classes]
        if 1 - kept[in_pilot].mean() >= _MANY_MISFITS:
            monitor.info(
                f"{1 - kept.mean():.0%} of the training pixels lie among another class's, so their labels may be "
                "wrong. The SVM is fitted without them, which makes it several times as fast."
            )
            return fit_to(kept)
    return pilot if in_pilot.all() else fit_to(np.ones(len(classes), bool))
