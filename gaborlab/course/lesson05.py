"""The checks of lesson 5, and so its answers."""

import numpy as np

from gaborlab.course.exercise import Exercise
from gaborlab.gabor.graph import Graph
from gaborlab.gabor.layout import LONDON


def _errors(genuine: np.ndarray, impostor: np.ndarray, threshold: float) -> tuple:
    return np.mean(impostor >= threshold), np.mean(genuine < threshold)


error_rates = Exercise(
    _errors,
    cases=lambda: [(np.array([3.0, 6, 8, 9, 12]), np.arange(10.0), level) for level in (7.5, 8)],
    mistakes={
        "Those are the right two, in the other order.": lambda *scores: _errors(*scores)[::-1],
        "The second is the verification rate. Count the genuine pairs that fail.": lambda g, i, t: (
            np.mean(i >= t),
            np.mean(g >= t),
        ),
        "Nearly: a score equal to the threshold is accepted.": lambda g, i, t: (
            np.mean(i > t),
            np.mean(g <= t),
        ),
        "Those are counts. Divide each by the number of pairs of its kind.": lambda g, i, t: (
            np.sum(i >= t),
            np.sum(g < t),
        ),
        "Divide by the pairs of that kind, not by all pairs.": lambda g, i, t: (
            np.array([np.sum(i >= t), np.sum(g < t)]) / (len(g) + len(i))
        ),
    },
    hint="False accepts are impostor scores at or over the threshold; false rejections are "
    "genuine scores under it.",
    moral="Each rate counts one kind of pair, so neither depends on how common strangers are.",
)

one_vote = Exercise(
    -3,
    mistakes={
        "The sign is the wrong way round: being far from the same-person mean counts against.": 3,
        "Square each distance before you subtract.": -1,
        "Divide by the variance, which is the square of the standard deviation.": 0,
        "Measure each distance in its own class's standard deviations.": 12,
    },
    hint="How many of its own standard deviations is each mean away from 10? Square those.",
    moral="10 is nearer to 8 than to 14, yet the node votes for two people: one person's photos "
    "hardly ever differ that much.",
)


def _graphs() -> list[tuple[Graph, ...]]:
    jets = np.random.default_rng(5).normal(size=(2, len(LONDON), 40, 2)) @ [1, 1j]
    return [tuple(Graph(LONDON.template, one, LONDON) for one in jets)]


def _roots(graph: Graph, other: Graph) -> np.ndarray:
    return np.sqrt(graph.magnitudes) - np.sqrt(other.magnitudes)


root_distance = Exercise(
    lambda graph, other: np.sum(_roots(graph, other) ** 2, axis=1),
    cases=_graphs,
    mistakes={
        "That is one number. BIC wants one for each node: sum along axis 1.": lambda *pair: np.sum(
            _roots(*pair) ** 2
        ),
        "That sums over the nodes. Sum over the wavelets, along axis 1.": lambda *pair: np.sum(
            _roots(*pair) ** 2, axis=0
        ),
        "Square the differences, or they cancel.": lambda *pair: np.sum(_roots(*pair), axis=1),
        "Take the square root of each magnitude first.": lambda graph, other: np.sum(
            (graph.magnitudes - other.magnitudes) ** 2, axis=1
        ),
    },
    hint="graph.magnitudes has a row for each node and a column for each wavelet.",
    moral='Now let it compete: test_on({"Mine": gl.BIC(root_distance), "BIC": gl.BIC()}).',
)

watch_list = Exercise(
    1 - 0.999**500,
    mistakes={
        "That is the mean number of false matches. Some strangers get two, and many none.": 0.5,
        "That is the chance of no false match at all.": 0.999**500,
        "That is the chance for one comparison. There are 500.": 0.001,
        "0.1% is 0.001, not 0.01.": 1 - 0.99**500,
        "Right in percent. Give it as a share, from 0 to 1.": 100 * (1 - 0.999**500),
    },
    hint="First find the chance that all 500 comparisons rightly say no.",
    moral="Two innocent passers-by in five. So Recognizer.identify raises its threshold as the "
    "gallery grows.",
    tolerance=0.02,
)
