"""The checks of lesson 3, and so its answers."""

import numpy as np

from gaborlab.course.exercise import Exercise
from gaborlab.finding.alignment import Pose


def _graphs() -> list[tuple[np.ndarray, ...]]:
    rng = np.random.default_rng(3)
    return [(*rng.uniform(0, 0.4, (2, 52, 40)), rng.uniform(0.001, 0.01, (52, 40))) for _ in "ab"]


score = Exercise(
    lambda a, mean, variance: -((a - mean) ** 2 / variance).sum(),
    cases=_graphs,
    mistakes={
        "That is a distance. A score is higher when better: change the sign.": (
            lambda a, mean, variance: ((a - mean) ** 2 / variance).sum()
        ),
        "The variance is σ² already: do not square it again.": lambda a, mean, variance: (
            -(((a - mean) / variance) ** 2).sum()
        ),
        "That ignores the variances, so fickle wavelets count as much as steady ones.": (
            lambda a, mean, _: -((a - mean) ** 2).sum()
        ),
        "That is the mean of the terms. The equation has their sum.": lambda a, mean, variance: (
            -((a - mean) ** 2 / variance).mean()
        ),
    },
    hint="Square each difference, divide by its variance, and add up over both axes.",
    moral="A typical face scores about −2,080: each term is 1 on average. Nobody scores 0.",
)


def _place(shape: np.ndarray, centre: np.ndarray, scale: float, angle: float) -> np.ndarray:
    return Pose(centre[0], centre[1], angle, scale).place(shape)


_SHAPE = np.array([[-28.0, -21.0], [28.0, -21.0], [0.0, 6.0], [0.0, 41.0]])
place = Exercise(
    _place,
    cases=lambda: [(_SHAPE, np.array([120, 90]), 0.7, 30), (_SHAPE, np.array([40, 60]), 2, -100)],
    mistakes={
        "That turns clockwise on the screen, because y points down.": (
            lambda shape, centre, scale, angle: _place(shape, centre, scale, -angle)
        ),
        "np.cos and np.sin want radians.": lambda shape, centre, scale, angle: _place(
            shape, centre, scale, np.degrees(angle)
        ),
        "That turns clockwise, and np.cos and np.sin want radians.": (
            lambda shape, centre, scale, angle: _place(shape, centre, scale, -np.degrees(angle))
        ),
        "Add the centre last, or it gets turned too.": lambda shape, centre, scale, angle: _place(
            shape + centre, np.zeros(2), scale, angle
        ),
    },
    hint="At 90°, the point (1, 0) goes straight up the screen, to (0, −1).",
    moral="Four numbers place all 52 nodes, so the search has only four numbers to find.",
)


def _classes() -> list[tuple[np.ndarray, ...]]:
    rng = np.random.default_rng(6)
    return [(*rng.normal(size=(2, n)), np.cov(rng.normal(size=(n, 2 * n)))) for n in (2, 5)]


direction = Exercise(
    lambda face, background, covariance: np.linalg.solve(covariance, face - background),
    cases=_classes,
    mistakes={
        "That joins the means, and ignores which way the classes spread.": (
            lambda face, background, _: face - background
        ),
        "That uses the variances alone. The covariances matter too.": (
            lambda face, background, covariance: (face - background) / np.diag(covariance)
        ),
        "Multiply by the inverse of the covariance: np.linalg.solve.": (
            lambda face, background, covariance: covariance @ (face - background)
        ),
        "That points towards the background.": lambda face, background, covariance: np.linalg.solve(
            covariance, background - face
        ),
    },
    hint="Solve Σ w = μ_face − μ_background for w.",
    moral="Σ⁻¹ turns down the directions in which pictures vary anyway.",
)
