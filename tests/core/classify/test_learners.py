import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.svm import SVC

from covermap.core.classify import learners
from covermap.core.classify.classifier import memberships
from covermap.core.classify.learners import fit_model
from covermap.core.classify.options import ModelOptions, ModelType
from covermap.core.errors import CovermapError
from covermap.core.legend import Legend
from covermap.core.monitor import Monitor
from support import QUIET, statlog


def fit(pixels, classes, model, monitor=QUIET, **options):
    legend = Legend.from_names({code: str(code) for code in range(classes.max() + 1)})
    fitted = fit_model(pixels, classes, legend, ModelOptions(model, **options), map, monitor)
    return fitted.classifier, fitted.importance


def overlapping(classes, seed, dtype=np.float64):
    """Training pixels, their classes, and other pixels. As bytes, some equal pixels have different classes."""
    random = np.random.default_rng(seed)
    labels = np.arange(1300) % classes
    pixels = (random.uniform(10, 16, (3, classes))[:, labels] + random.normal(0, 2, (3, 1300))).astype(dtype)
    return pixels[:, :300], labels[:300], pixels[:, 300:]


@pytest.mark.parametrize(("classes", "depth"), [(2, 3), (4, 1), (4, 3), (3, 5)])
@pytest.mark.parametrize("dtype", [np.uint8, np.float64])
def test_boosting_is_scikit_learns(classes, depth, dtype):
    pixels, labels, others = overlapping(classes, depth, dtype)
    ours, importance = fit(pixels, labels, ModelType.GRADIENT_BOOSTING, trees=15, depth=depth)
    theirs = GradientBoostingClassifier(n_estimators=15, max_depth=depth, max_features="sqrt", init="zero")
    theirs.set_params(random_state=0).fit(pixels.T, labels)
    edges = np.concatenate([tree.tree_.threshold for tree in theirs.estimators_.ravel()])
    others = np.hstack([others, np.tile(edges, (3, 1))])
    np.testing.assert_allclose(
        memberships(ours.decision_function(others)), theirs.predict_proba(others.T).T, atol=1e-12
    )
    np.testing.assert_allclose(importance, theirs.feature_importances_)


@pytest.mark.parametrize("classes", [2, 5])
def test_the_svm_is_scikit_learns(classes):
    pixels, labels, others = overlapping(classes, 3)
    ours, importance = fit(pixels, labels, ModelType.SUPPORT_VECTORS, cost=3, gamma=0.4)
    mean, deviation = pixels.mean(axis=1), pixels.std(axis=1)
    theirs = SVC(C=3, gamma=0.4, decision_function_shape="ovo").fit((pixels.T - mean) / deviation, labels)
    rows, decisions = (others.T - mean) / deviation, ours.decisions(others)
    expected = theirs.decision_function(rows).T if classes > 2 else -theirs.decision_function(rows)[None]
    np.testing.assert_allclose(decisions[np.triu_indices(classes, 1)], expected, atol=0.01)  # the solver's tolerance
    outright = decisions.min(axis=1).max(axis=0) > 0.01
    assert importance is None and outright.mean() > 0.9
    assert np.array_equal(ours.predict(others)[outright], theirs.predict(rows)[outright])


@pytest.mark.parametrize(("model", "minimum"), list(zip(ModelType, (0.9, 0.885, 0.9, 0.9))))
def test_statlog(model, minimum):
    (pixels, codes), (others, truth) = statlog("train"), statlog("test")
    known = np.unique(codes)
    classifier, _ = fit(pixels, np.searchsorted(known, codes), model)
    assert (known[classifier.predict(others)] == truth).mean() >= minimum


def test_limits():
    with pytest.raises(CovermapError, match="101 classes; the limit is 100"):
        fit(*overlapping(101, 0)[:2], ModelType.SUPPORT_VECTORS)


def test_an_svm_leaves_out_wrong_labels_and_is_no_less_accurate(monkeypatch):
    random = np.random.default_rng(0)
    truth = np.arange(5000) % 4
    pixels = 4 * np.eye(4)[:, truth] + random.normal(0, 1, (4, 5000))
    labels = np.where(random.random(5000) < 0.15, (truth + random.integers(1, 4, 5000)) % 4, truth)[:2000]
    whole, _ = fit(pixels[:, :2000], labels, ModelType.SUPPORT_VECTORS)
    monkeypatch.setattr(learners, "_MANY_VECTORS", 100)
    monkeypatch.setattr(learners, "_PILOT_PIXELS", 300)
    log = []
    thinned, _ = fit(pixels[:, :2000], labels, ModelType.SUPPORT_VECTORS, Monitor(info=log.append))
    accuracies = [(svm.predict(pixels) == truth)[2000:].mean() for svm in (whole, thinned)]
    assert thinned.vector_count < whole.vector_count / 4 and "labels may be wrong" in log[0]
    assert accuracies[1] > accuracies[0] - 0.005 > 0.95


def test_the_svm_gives_finite_scores_to_extreme_pixels():
    svm, _ = fit(*overlapping(3, 0)[:2], ModelType.SUPPORT_VECTORS)
    assert np.isfinite(svm.decision_function(np.full((3, 2), [-1e29, 1e29]))).all()
