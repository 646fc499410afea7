"""The scores that strangers reach at each false-accept rate."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from gaborlab.evaluation.rates import threshold_at
from gaborlab.recognition.improved.space import Embedding, FaceSpace
from gaborlab.recognition.improved.texture import Texture
from gaborlab.storage import Storable

LOWEST_FAR = 1e-4


class Strangers(NamedTuple):
    """Pairs of different people from one source of photos."""

    scores: np.ndarray
    rises: np.ndarray  # of each pair's threshold above the base
    tolerance: float = 1  # how many times the stated share of them may pass


@dataclass(frozen=True, eq=False)
class Thresholds(Storable):
    """For each false-accept rate: a threshold for all pairs, and the base of each pair's own.

    A pair's threshold is the base, raised for its likeness of conditions and for its textures.
    """

    rates: np.ndarray
    for_all: np.ndarray
    bases: np.ndarray
    texture: Texture | None

    @classmethod
    def learn(cls, texture: Texture | None, *samples: Strangers) -> Self:
        """The lowest thresholds that keep each rate on every sample."""
        fewest = min(len(sample.scores) * sample.tolerance for sample in samples)
        rates = np.geomspace(max(LOWEST_FAR, 1 / fewest), max(0.5, 1 / fewest), 60)
        levels = [
            [
                [threshold_at(values, min(0.99, far * tolerance)) for far in rates]
                for values in (scores, scores - rises)
            ]
            for scores, rises, tolerance in samples
        ]
        for_all, bases = np.max(levels, axis=0)
        return cls(rates, for_all, bases, texture)

    def common(self, far: float, comparisons: int = 1) -> float:
        """The threshold for all pairs."""
        return self._look_up(self.for_all, far, comparisons)

    def base(self, far: float, comparisons: int = 1) -> float:
        """The threshold of a pair of usual photos that have no conditions in common."""
        return self._look_up(self.bases, far, comparisons)

    def at_least(self, other: Thresholds) -> Self:
        """These thresholds, raised to the other's, and at the other's rates."""

        def higher(own: np.ndarray, theirs: np.ndarray) -> np.ndarray:
            return np.maximum(theirs, [self._extended(own, far) for far in other.rates])

        levels = higher(self.for_all, other.for_all), higher(self.bases, other.bases)
        return replace(self, rates=other.rates, for_all=levels[0], bases=levels[1])

    def _look_up(self, levels: np.ndarray, far: float, comparisons: int) -> float:
        """The level at which any of so many strangers passes with the probability `far`."""
        if not self.rates[0] * (1 - 1e-9) <= far <= 0.5 or comparisons < 1:
            raise ValueError(
                f"This Recognizer's calibration resolves false-accept rates from "
                f"{self.rates[0]:.2g} to 0.5 (0.001 means 0.1%), in one comparison or more; got "
                f"far={far}. Ask for one of those, or fit on more people."
            )
        return self._extended(levels, far / comparisons)

    def _extended(self, levels: np.ndarray, far: float) -> float:
        """Below the table, a level goes on rising as it did over the last factor of 30.

        That is an exponential tail, which errs on the safe side of a Gaussian one.
        """
        wanted, logs = np.log(far), np.log(self.rates)
        span = min(np.log(30), np.ptp(logs))
        slope = (levels[0] - np.interp(logs[0] + span, logs, levels)) / span
        return float(np.interp(wanted, logs, levels) + slope * max(logs[0] - wanted, 0))


def scores_and_rises(
    space: FaceSpace, a: Embedding, b: Embedding, of_a: np.ndarray, of_b: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's score, and its threshold's height above the base.

    `of_a` and `of_b` hold each face's `Texture.rises`.
    """
    scores, rises = space.scores_and_rises(a, b)
    return scores, rises + (of_a[:, None] + of_b) / 2
