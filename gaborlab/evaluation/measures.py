"""What is counted in a method's scores, and how sure it is: 95% intervals, from resampling people.

Photos of one person succeed and fail together, so people are resampled, not pairs. A resample is a
weight for each person. A pair of two people weighs the product of their weights, so no score is
computed twice. The first row of weights is all ones, and gives the rate itself.

Resampling alone cannot see what the sample lacks: if nobody failed, every resample reads 100%. So
each resample also holds an imagined person with the outcome that the bound must guard against.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from gaborlab.evaluation import rates

DRAWS = 20_000  # of the imagined person's weight


@dataclass
class Trial:
    """One method's scores on one split: a matrix, or a list. NaN marks a face not found."""

    scores: np.ndarray
    first: np.ndarray  # the row numbers of each score's two images, which broadcast to its shape
    second: np.ndarray
    people: np.ndarray  # a number for the person in each row of the data
    counted: np.ndarray  # the scores that count, each pair once
    compared: np.ndarray  # the same, in both orders where two images meet in both
    threshold: float = np.nan  # learned on other people, where the protocol has one

    @property
    def same(self) -> np.ndarray:
        """Which scores compare one person."""
        return self.people[self.first] == self.people[self.second]

    @property
    def strangers(self) -> np.ndarray:
        """Which scores count as impostors'. A lost face must not loosen the threshold."""
        return self.counted & ~self.same & ~np.isnan(self.scores)

    def rows_at(self, where: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The row numbers of the two images of each pair `where`."""
        first, second = np.broadcast_arrays(self.first, self.second)
        return first[where], second[where]

    @cached_property
    def genuine(self) -> tuple[np.ndarray, np.ndarray]:
        """The score of each pair of one person, which is -inf for a lost face, and that person."""
        where = self.counted & self.same
        scores = self.scores[where]
        return np.where(np.isnan(scores), -np.inf, scores), self.people[self.rows_at(where)[0]]

    @cached_property
    def places(self) -> tuple[rates.Places, np.ndarray]:
        """For each probe whose person is enrolled: that person's place, and that person."""
        enrolled = (self.compared & self.same).any(axis=1)
        scores = self.scores[enrolled]
        scores[np.isnan(scores) | ~self.compared[enrolled]] = -np.inf
        probes = self.people[self.first[enrolled, 0]]
        return rates.places(scores, probes, self.people[self.second[0]]), probes


class Counts(NamedTuple):
    """What a measure counted in one trial."""

    successes: np.ndarray  # weighted, in each resample
    totals: np.ndarray  # the weight of all attempts, in each resample
    attempts: np.ndarray  # how many each person made
    impostors: int | None = None  # the pairs that set the threshold
    note: str = ""


Measures = dict[str, Callable[[Trial, np.ndarray], Counts]]


def measures_at(fars: Any, ranks: Any) -> Measures:
    """The verification rate at each false-accept rate, and the rate at each rank, by name."""
    measures: Measures = {}
    for far in np.ravel(fars):
        rates.require_far(far)
        measures[f"VR at {100 * far:g}% FAR"] = partial(count_verified, far)
    for n in np.ravel(ranks):
        rates.require_rank(n)
        measures[f"rank {n}"] = partial(count_ranked, n)
    return measures


def count_ranked(n: int, trial: Trial, weights: np.ndarray) -> Counts:
    """The probes whose person is among the best `n` people of the gallery."""
    places, people = trial.places
    credit = np.bincount(people, places.credit(n), weights.shape[1])
    attempts = np.bincount(people, minlength=weights.shape[1])
    return Counts(weights @ credit, weights @ attempts, attempts)


def count_correct(trial: Trial, weights: np.ndarray) -> Counts:
    """The pairs that the trial's threshold calls rightly. A lost face is called "different"."""
    first, second = trial.people[trial.first], trial.people[trial.second]
    weight = weights[:, first] * np.where(trial.same, 1, weights[:, second])
    right = (trial.scores >= trial.threshold) == trial.same
    attempts = np.bincount(first, minlength=weights.shape[1])
    return Counts(weight @ right, weight.sum(axis=1), attempts)


def count_verified(far: float, trial: Trial, weights: np.ndarray) -> Counts:
    """The pairs of one person that are accepted at the false-accept rate `far`."""
    (genuine, people), strangers = trial.genuine, trial.strangers
    attempts, count = np.bincount(people, minlength=weights.shape[1]), int(strangers.sum())
    if rates.allowed_accepts(count, far) < 1:
        note = (
            f"this false-accept rate needs {np.ceil(1 / far):.0f} pairs of different "
            f"people a split, not {count}: raise far, or add people"
        )
        return Counts(np.full(len(weights), np.nan), weights @ attempts, attempts, count, note)
    threshold = rates.threshold_at(trial.scores[strangers], far)
    thresholds = [threshold, *_resampled_thresholds(far, trial, strangers, weights[1:])]
    accepted = [w[people] @ (genuine >= t) for w, t in zip(weights, thresholds, strict=True)]
    return Counts(np.array(accepted), weights @ attempts, attempts, count)


def _resampled_thresholds(
    far: float, trial: Trial, where: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """`threshold_at` for weighted pairs. Only the highest impostor scores can decide it."""
    count, rejected = where.sum(), []
    scores, first, second = _highest(trial, where, min(int(2 * far * count) + 100, count))
    for w, allowed in zip(weights, far * _total_weight(trial, where, weights), strict=True):
        while (accepted := np.cumsum(w[first] * w[second]))[-1] <= allowed and len(scores) < count:
            scores, first, second = _highest(trial, where, min(2 * len(scores), count))
        place = accepted.searchsorted(allowed, "right")
        rejected.append(scores[place] if place < len(scores) else -np.inf)
    return rates.just_above(np.array(rejected, scores.dtype))


def _highest(trial: Trial, where: np.ndarray, count: int) -> tuple[np.ndarray, ...]:
    """The `count` highest impostor scores, falling, with each pair's two people."""
    candidates = trial.scores[where]
    candidates.partition(-count)
    top = where & (trial.scores >= candidates[-count])
    scores, (first, second) = trial.scores[top], trial.rows_at(top)
    order = np.argsort(-scores, kind="stable")
    return scores[order], trial.people[first[order]], trial.people[second[order]]


def _total_weight(trial: Trial, where: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weight of all impostor pairs: their number times the mean weight on either side."""
    total = np.full(len(weights), float(count := where.sum()))
    for rows, pairs in ((trial.first, where), (trial.second, where.T)):
        pairs_of_row = pairs.reshape(len(pairs), -1).sum(axis=1)
        total *= weights[:, trial.people[rows.ravel()]] @ pairs_of_row / count
    return total


def draw_weights(people: int, resamples: int, seed: int) -> np.ndarray:
    """(1 + resamples, people): a row of ones, then the weights of Rubin's Bayesian bootstrap."""
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise ValueError(f"seed is a whole number from 0; got {seed!r}.")
    if not isinstance(resamples, int | np.integer) or resamples < 20:
        raise ValueError(f"A 95% interval takes at least 20 resamples; got {resamples!r}.")
    rng = np.random.default_rng([seed, 1])  # apart from the chance that draws the splits
    return np.vstack([np.ones(people), rng.exponential(size=(resamples, people))])


def effective_people(attempts: np.ndarray) -> float:
    """Kish's effective number of people, which is lower if a few make most of the attempts.

    >>> effective_people(np.array([3, 3, 3, 0])), effective_people(np.array([4, 1, 1]))
    (3.0, 2.0)
    """
    return float(attempts.sum() ** 2 / (attempts**2).sum())


def rate_interval(rates: np.ndarray, people: float) -> tuple[float, float]:
    """The interval of `rates[0]`, which its resamples follow, measured on so many people.

    The imagined person always fails for the lower bound, and always succeeds for the upper one
    (Gaffke 2005). With one attempt a person, this is Clopper and Pearson's exact interval.
    """
    share = np.random.default_rng(0).beta(1, people, DRAWS)
    real = (1 - share) * np.resize(rates[1:], DRAWS)
    return _around(rates[0], np.quantile(real, 0.025), np.quantile(real + share, 0.975))


def difference_interval(gains: np.ndarray, people: float) -> tuple[float, float]:
    """The interval of the paired difference `gains[0]`, which its resamples follow.

    Half an imagined person is recognised by one method alone, and half by the other alone, as in
    Agresti and Min (2005).
    """
    for_one, for_other, real = np.random.default_rng(0).dirichlet([0.5, 0.5, people], DRAWS).T
    drawn = real * np.resize(gains[1:], DRAWS) + for_one - for_other
    return _around(gains[0], *np.quantile(drawn, [0.025, 0.975]))


def _around(value: float, low: float, high: float) -> tuple[float, float]:
    """The bounds, stretched to hold the value itself."""
    return np.minimum(low, value), np.maximum(high, value)
