import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from textbook import overlapping_classes

from covermap.core.cluster.kmeans import diagonal_centres
from covermap.core.signatures import Signatures
from qgis_support import TEMPORARY, run, stripe_fields
from support import legend_of, read, real_set, stripes, write_raster

ALL = ["kmeans", "isodata", "fuzzycmeans"]


def cluster(algorithm, log=None, **parameters):
    result = run(algorithm, log, RESULTS=TEMPORARY, REPORT=TEMPORARY, OUTPUT_SIGNATURES=TEMPORARY, **parameters)
    figures = json.loads(Path(result["RESULTS"]).read_text())
    centres = np.vstack([each["centres"] for each in figures["clusters"]])
    return result | figures | {"map": read(result["OUTPUT"]), "centres": centres}


def planted(scale=1.0):
    means = np.array([[20, 30, 15], [60, 30, 90], [90, 120, 40], [170, 90, 150], [120, 210, 200]])
    truth = np.repeat(np.arange(5), [30, 10, 5, 25, 10])[:, None].repeat(50, axis=1)
    return (means[truth].transpose(2, 0, 1) + np.random.default_rng(0).normal(0, 4, (3, 80, 50))) * scale, truth


@pytest.mark.parametrize("everything", [False, True])
def test_kmeans_from_the_diagonal_equals_scikit_learn_through_qgis(tmp_path, everything):
    pixels, _ = overlapping_classes(1, 3, 4, 10_000)
    image = write_raster(tmp_path / "i.tif", pixels.reshape(3, 200, 200))
    found = cluster("kmeans", INPUT=image, CLUSTERS=4, START=1, CONVERGENCE=100, ITERATIONS=300, ALL_PIXELS=everything)
    theirs = KMeans(4, init=diagonal_centres(pixels, 4), n_init=1, tol=0, algorithm="lloyd").fit(pixels.T)
    order = theirs.cluster_centers_.sum(axis=1).argsort()
    assert np.allclose(found["centres"], theirs.cluster_centers_[order])
    assert np.array_equal(found["map"].ravel(), order.argsort()[theirs.labels_] + 1)


@pytest.mark.parametrize(("fuzziness", "everything"), [(2, False), (1.5, True)])
def test_fuzzy_c_means_equals_scikit_fuzzy(tmp_path, fuzziness, everything):
    from skfuzzy.cluster import cmeans, cmeans_predict

    pixels, _ = overlapping_classes(2, 3, 3, 400)
    image = write_raster(tmp_path / "i.tif", pixels.reshape(3, 30, 40))
    options = {"CLUSTERS": 3, "START": 1, "ITERATIONS": 6, "FUZZINESS": fuzziness, "ALL_PIXELS": everything}
    found = cluster("fuzzycmeans", INPUT=image, MEMBERSHIP=TEMPORARY, **options)
    start = cmeans_predict(pixels, diagonal_centres(pixels, 3), fuzziness, 0, 1)[0]
    centres, shares, *_ = cmeans(pixels, 3, fuzziness, 0, 6, init=start)
    order = centres.sum(axis=1).argsort()
    assert np.allclose(found["centres"], centres[order])
    assert np.allclose(read(found["MEMBERSHIP"]).reshape(3, -1), shares[order], atol=1e-6)
    assert np.array_equal(found["map"].ravel(), shares[order].argmax(axis=0) + 1)


@pytest.mark.parametrize("scale", [1, 1 / 255])
@pytest.mark.parametrize(("start", "most"), [(1, 10), (2, 5), (20, 20), (5, 5)])
@pytest.mark.parametrize("how", [0, 1])
def test_isodata_recovers_planted_clusters(tmp_path, scale, start, most, how):
    values, truth = planted(scale)
    found = cluster(
        "isodata", INPUT=write_raster(tmp_path / "i.tif", values), CLUSTERS=most, START_CLUSTERS=start, START=how
    )
    assert np.array_equal(found["map"], truth + 1) and found["converged"]


@pytest.mark.parametrize("algorithm", ALL)
def test_real_scene_repeats_is_ordered_and_feeds_classify(algorithm):
    image = real_set("landsat")["INPUT"]
    found = cluster(algorithm, INPUT=image, CLUSTERS=6, SAMPLE_SIZE=5000, CURVE=algorithm == "kmeans")
    assert np.array_equal(found["map"], read(run(algorithm, INPUT=image, CLUSTERS=6, SAMPLE_SIZE=5000)["OUTPUT"]))
    assert (np.diff(found["centres"].sum(axis=1)) > 0).all()
    assert [each["pixels"] for each in found["clusters"]] == np.bincount(found["map"].ravel())[1:].tolist()
    assert (
        read(run("classify", INPUT=image, SIGNATURES=found["OUTPUT_SIGNATURES"], RULE=2)["OUTPUT"]) == found["map"]
    ).mean() > 0.9
    assert ("How many clusters?" in Path(found["REPORT"]).read_text()) == (algorithm == "kmeans")


def test_inertia_is_within_a_percent_of_scikit_learns_best_of_ten():
    image = real_set("sentinel")["INPUT"]
    pixels, found = read(image).reshape(12, -1).T.astype(float), cluster("kmeans", INPUT=image, CLUSTERS=8)
    inertia = ((pixels - found["centres"][found["map"].ravel() - 1]) ** 2).sum()
    assert inertia < 1.01 * KMeans(8, n_init=10, random_state=0).fit(pixels).inertia_


@pytest.mark.parametrize("algorithm", ALL)
def test_a_hybrid_keeps_its_classes(tmp_path, algorithm):
    values, truth = stripes()
    training = stripe_fields(["water", "crop", "forest"], "class:string")
    signatures = run(
        "signatures", INPUT=write_raster(tmp_path / "a.tif", values), TRAINING=training, CLASS_FIELD="class"
    )["OUTPUT"]
    found = cluster(algorithm, INPUT=write_raster(tmp_path / "b.tif", values + 150), SIGNATURES=signatures)
    assert np.array_equal(found["map"], np.array([0, 3, 1, 2])[truth])
    assert legend_of(found["OUTPUT"]) == {1: "crop", 2: "forest", 3: "water"}
    assert np.allclose(found["centres"], Signatures.load(signatures).means + 150, atol=8)


@pytest.mark.parametrize("algorithm", ALL)
@pytest.mark.parametrize("kinds", [1, 3])
def test_fewer_different_pixels_than_clusters(tmp_path, algorithm, kinds):
    values = (np.arange(600).reshape(1, 20, 30) % kinds * [[[0.1]], [[0.7]]] + 0.3).astype(np.float32)
    found = cluster(algorithm, INPUT=write_raster(tmp_path / "i.tif", values), STANDARDISE=True)
    assert np.array_equal(found["map"].ravel(), np.arange(600) % kinds + 1)


def test_the_diagonal_start_leaves_no_cluster_empty(tmp_path):
    found = cluster("kmeans", INPUT=write_raster(tmp_path / "i.tif", stripes()[0]), START=1, CLUSTERS=12)
    assert np.unique(found["map"]).tolist() == list(range(1, 13))


def test_standardising_frees_the_result_from_units(tmp_path):
    values, truth = planted()
    image = write_raster(tmp_path / "i.tif", values * np.array([1e-3, 1e4, 1])[:, None, None])
    assert (
        adjusted_rand_score(cluster("kmeans", INPUT=image, CLUSTERS=5, STANDARDISE=True)["map"].ravel(), truth.ravel())
        == 1
    )
