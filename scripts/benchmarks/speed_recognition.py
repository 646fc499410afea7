"""Scores of all pairs, BIC training and F-values, beside scipy and scikit-learn.

The graphs are random, since the time does not depend on their values. The rows with a peer use
one thread, as the peers do; the two at the size of GW's FRGC experiment use two.

    python -m scripts.benchmarks.speed_recognition [FRACTION of the FRGC sizes]
"""

import sys
import time
import tracemalloc
from unittest import mock

import numba
import numpy as np
from scipy.spatial.distance import cdist
from sklearn.feature_selection import f_classif

import gaborlab as gl
from scripts.benchmarks.harness import Row, race


def threads(count):
    return mock.patch.object(numba.config, "NUMBA_NUM_THREADS", count)


def random_graphs(count, seed=0):
    rng = np.random.default_rng(seed)
    return [
        gl.Graph(100 * rng.random((52, 2)), rng.random((52, 80), "f4").view("c8"), gl.LONDON)
        for _ in range(count)
    ]


def on_two_threads(job, call):
    """A long job, run once. The peak includes the graphs, which `call` creates."""
    tracemalloc.start()
    start = time.perf_counter()
    with threads(2):
        call()
    seconds, peak = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return Row(job, seconds, peak_mb=peak / 1e6)


def rows(fraction=1.0):
    probes, gallery = random_graphs(600), random_graphs(600, seed=1)
    a, b = (np.array([g.magnitudes.ravel() for g in side], float) for side in (probes, gallery))
    bic = gl.BIC("canberra").fit(gallery, np.arange(600) // 3)
    for name, scorer in (("S_G", gl.GraphSimilarity("canberra")), ("BIC", bic)):
        with threads(1):
            row = race(
                f"Canberra scores, 600 x 600, {name}",
                lambda scorer=scorer: scorer.scores(probes, gallery),
                "scipy cdist",
                lambda: cdist(a, b, "canberra"),
            )
        yield row

    for kind in ("float32", "float64"):
        x, people = np.random.default_rng(0).random((1414, 2080), kind), np.arange(1414) // 14
        yield race(
            f"F-values, 1,414 x 2,080, {kind}",
            lambda x=x, people=people: gl.f_values(x, people),
            "scikit-learn f_classif",
            lambda x=x, people=people: f_classif(x, people),
        )

    data = gl.datasets.synthetic(people=10, images=2)
    faces = [
        gl.Face.from_landmarks(*pair) for pair in zip(data.images, data.landmarks, strict=True)
    ]
    recognizer, photos = gl.Recognizer.pretrained(), [data.images[0], data.images[1]]
    yield race("Recognizer, compare two photos", lambda: recognizer.compare(*photos))
    for model in (recognizer, gl.Eigenfaces(), gl.GaborFisherfaces(), gl.LGBPHS()):
        job = f"{type(model).__name__}, describe 20 faces"
        yield race(job, lambda model=model: model.describe(faces), budget=0.3)
    for count in (400, round(4000 * fraction)):
        size = count, len(recognizer.describe(faces[0])[0])
        x = list(np.random.default_rng(0).random(size, np.float32).astype(np.float16))
        people = np.arange(count) // 8
        yield race(
            f"Recognizer, fit and score {count:,} described faces",
            lambda x=x, people=people: gl.Recognizer().fit(x, people).scores(x, x),
        )
        yield race(
            f"Recognizer, identify one among {count:,} described faces",
            lambda x=x, people=people: recognizer.identify(x[0], x, people),
        )

    training, testing = round(12_776 * fraction), round(16_028 * fraction)
    yield on_two_threads(
        f"BIC training, {training * (training - 1) // 2:,} pairs",
        lambda: gl.BIC("canberra").fit(random_graphs(training), np.arange(training) // 58),
    )

    def scores_and_roc():
        graphs, people = random_graphs(testing), np.arange(testing) // 35
        gl.roc(*gl.split_scores(bic.scores(graphs, graphs), people))

    yield on_two_threads(f"BIC scores and their ROC, {testing:,} x {testing:,}", scores_and_roc)


if __name__ == "__main__":
    for row in rows(*map(float, sys.argv[1:])):
        print(row)
