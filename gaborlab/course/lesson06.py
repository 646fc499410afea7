"""The checks of lesson 6, and so its answers."""

import numpy as np

from gaborlab.course.exercise import Exercise
from gaborlab.recognition.anova import f_values

f_by_hand = Exercise(
    f_values([1, 3, 5, 7, 9, 11], list("aabbcc")).item(),
    mistakes={
        "Each person's mean stands for two photos: multiply its square by 2.": 8,
        "Divide each sum of squares by its degrees of freedom, 3 - 1 and 6 - 3.": 64 / 6,
        "That is upside down: between goes over within.": 1 / 16,
        "Within people there are 6 - 3 degrees of freedom, not 6.": 32,
    },
    hint="The means are 2, 6 and 10, and each photo is 1 away from its person's mean.",
    moral="Between is 64 / 2, and within is 6 / 3.",
    tolerance=0.01,
)


def _all_at_once(x: np.ndarray, ddof: int = 1, counted: bool = True) -> np.ndarray:
    between = x.mean(axis=1).var(axis=0, ddof=ddof) * (x.shape[1] if counted else 1)
    return between / x.var(axis=1, ddof=ddof).mean(axis=0)


all_f = Exercise(
    lambda x: f_values(np.concatenate(x), np.repeat(np.arange(len(x)), x.shape[1])),
    cases=lambda: [(np.random.default_rng(n).random((5, n, 7)),) for n in (3, 4)],
    mistakes={
        "Nearly: numpy's var divides by the count unless you pass ddof=1.": lambda x: _all_at_once(
            x, ddof=0
        ),
        "Multiply the variance of the means by the number of photos a person.": lambda x: (
            _all_at_once(x, counted=False)
        ),
        "People lie along axis 0 and photos along axis 1: you have swapped them.": lambda x: (
            _all_at_once(x.swapaxes(0, 1))
        ),
    },
    hint="Between is the variance of x.mean(axis=1), times the photos a person. Within is the "
    "mean of x.var(axis=1, ddof=1).",
    moral="Two lines, and no loop over the wavelets.",
)

best_wavelets = Exercise(
    lambda f, count: np.sort(np.argsort(f)[-count:]),
    cases=lambda: [(np.random.default_rng(count).random(30), count) for count in (3, 10)],
    mistakes={
        "Those are the worst: argsort puts the smallest first.": lambda f, count: np.sort(
            np.argsort(f)[:count]
        ),
        "Those are the F-values. Return their positions.": lambda f, count: np.sort(f)[-count:],
        "The right wavelets. Now sort their positions.": lambda f, count: np.argsort(f)[-count:],
        "The right wavelets. Now put their positions in rising order.": lambda f, count: np.argsort(
            -f
        )[:count],
    },
    hint="np.argsort gives the positions that would sort f, smallest value first.",
    moral="magnitudes[:, best_wavelets(f, 10)] is all that a gallery needs to store.",
)
