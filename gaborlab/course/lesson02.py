"""The checks of lesson 2, and so its answers."""

import numpy as np

from gaborlab.course.exercise import Exercise


def _turn(grid: np.ndarray, steps: int) -> np.ndarray:
    return np.roll(np.hstack([grid, grid.conj()]), -steps, axis=1)[:, :8]


def _grids() -> list[tuple]:
    grid = np.random.default_rng(0).normal(size=(5, 8, 2)) @ [1, 1j]
    return [(grid, steps) for steps in (1, 3, 8, -2)]


turn = Exercise(
    _turn,
    cases=_grids,
    mistakes={
        "The magnitudes are right. But a column that wraps round has passed 180°: conjugate it.": (
            lambda grid, steps: np.roll(grid, -steps, axis=1)
        ),
        "That turns the other way: an anticlockwise turn moves the columns left.": (
            lambda grid, steps: _turn(grid, -steps)
        ),
        "Move the columns left, not right, and conjugate those that wrap round.": (
            lambda grid, steps: np.roll(grid, steps, axis=1)
        ),
        "Passing 180° negates the phase, not the whole response: use conj().": (
            lambda grid, steps: np.roll(np.hstack([grid, -grid]), -steps, axis=1)[:, :8]
        ),
    },
    hint="Lay the grid and its conjugate side by side, roll all 16 columns, and keep the first 8.",
    moral="Eight steps turn the face upside down, and give exactly the conjugate jet.",
)

levels = Exercise(
    13,
    mistakes={
        "That is enough for one end only. Faces may be larger or smaller.": 9,
        "A level is a factor of √2, so a factor of 4 takes four of them at each end.": 7,
        "Those are the extra levels. Add the usual five.": 8,
    },
    hint="How many steps of √2 make a factor of 4?",
    moral="But the finest would have a wavelength of 1 pixel, which no image can hold. That is why "
    "the scale stops at 2, and why lesson 3 shrinks the photo to find larger faces.",
)

halfway = Exercise(
    lambda difference: np.abs(np.cos(difference / 2)),
    cases=lambda: [(0.5,), (np.pi / 2,), (3.0,), (-1.0,)],
    mistakes={
        "That averages the magnitudes. Average the complex numbers, then take abs().": (
            lambda difference: 1.0
        ),
        "That is the complex mean. Take its magnitude.": lambda difference: (
            (1 + np.exp(1j * difference)) / 2
        ),
        "That is their sum. Halve it.": lambda difference: abs(1 + np.exp(1j * difference)),
    },
    hint="Take 1 and np.exp(1j * difference) as the two responses.",
    moral="Opposite phases cancel altogether, so an interpolated jet must be normalised again.",
)
