"""The checks of lesson 4, and so its answers."""

import numpy as np

from gaborlab.course.exercise import Exercise

phase_error = Exercise(
    lambda phase, mean: np.angle(np.exp(1j * (phase - mean))),
    cases=lambda: [(np.array([0.5, 3.0, -3.0, -1.0]), mean) for mean in (0.2, -2.9, 2.5)],
    mistakes={
        "3 and −3 are neighbours on the circle: wrap the difference.": lambda phase, mean: (
            phase - mean
        ),
        "That lies between 0 and 2π, so just below the mean counts as far above.": (
            lambda phase, mean: (phase - mean) % (2 * np.pi)
        ),
        "The sign is the wrong way round.": lambda phase, mean: np.angle(
            np.exp(1j * (mean - phase))
        ),
    },
    hint="np.angle(np.exp(1j * x)) brings any x into −π … π.",
    moral="No phase is ever more than π from the mean.",
)


def _springs() -> list[tuple[np.ndarray, np.ndarray]]:
    rng = np.random.default_rng(4)
    return [(rng.normal(60, 4, (count, 2)), rng.uniform(1, 20, (count, 2))) for count in (3, 6)]


rest_place = Exercise(
    lambda wishes, variances: np.average(wishes, 0, 1 / variances),
    cases=_springs,
    mistakes={
        "That trusts all neighbours alike. Some are surer.": lambda wishes, _: wishes.mean(axis=0),
        "That trusts the least sure most. Weight by 1 / variance.": lambda wishes, variances: (
            np.average(wishes, 0, variances)
        ),
        "Weight by 1 / variance, not 1 / standard deviation.": lambda wishes, variances: np.average(
            wishes, 0, variances**-0.5
        ),
        "Divide by the sum of the weights.": lambda wishes, variances: (wishes / variances).sum(0),
    },
    hint="Set the derivative of Σ (p − wish)² / variance to zero, for x and for y.",
    moral="It is a weighted mean: each edge is a spring of stiffness 1 / variance.",
)


def _graphs() -> list[tuple[np.ndarray, np.ndarray]]:
    rng = np.random.default_rng(5)
    truths = [rng.normal(100, size, (52, 2)) for size in (20, 70)]
    return [(truth + rng.normal(0, 2, truth.shape), truth) for truth in truths]


def _pupils(points: np.ndarray) -> float:
    return float(np.linalg.norm(points[0] - points[1]))


def _distances(found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return np.linalg.norm(found - truth, axis=1)


def landmark_error(found: np.ndarray, truth: np.ndarray) -> float:
    """The nodes' mean error, in percent of the distance between the true pupils."""
    return 100 * _distances(found, truth).mean() / _pupils(truth)


error = Exercise(
    landmark_error,
    cases=_graphs,
    mistakes={
        "That is in pixels, so a larger photo would look worse.": lambda found, truth: _distances(
            found, truth
        ).mean(),
        "That is a fraction. Give it in percent.": lambda found, truth: (
            _distances(found, truth).mean() / _pupils(truth)
        ),
        "Measure the true pupils, or a finder could gain by spreading its own.": (
            lambda found, truth: 100 * _distances(found, truth).mean() / _pupils(found)
        ),
        "Take each node's distance first: np.linalg.norm(..., axis=1).": lambda found, truth: (
            100 * np.abs(found - truth).mean() / _pupils(truth)
        ),
    },
    hint="Each node's distance, then their mean, then divide by the true pupils' distance.",
    moral="Pupils are about 63 mm apart, so 5% is about 3 mm on a real face.",
)
