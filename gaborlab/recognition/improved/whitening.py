"""Whitening within people, the half of Joint Bayesian by which recognisers of format 1 score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from gaborlab.checks import as_labels, require_fitted
from gaborlab.recognition.improved.space import Embedding
from gaborlab.storage import Storable
from gaborlab.subspace import principal_axes


class Whitening(Storable):
    """Whitens the covariance within people, for features of shape (sites, wavelets).

    The whole covariance has too many entries to learn, so this goes in two steps: the wavelets of
    each site on their own, and then the `components` strongest directions over all sites. Each
    variance has the mean variance added, so directions that few images showed stay harmless.

    Parameters
    ----------
    components
        How many directions the second step damps.
    """

    mean_: np.ndarray
    local_: np.ndarray
    axes_: np.ndarray
    damping_: np.ndarray

    def __init__(self, components: int = 400) -> None:
        self.components = components

    def fit(self, features: np.ndarray, people: Any) -> Self:
        """Learn from (n, sites, wavelets) features, and the n labels of their `people`."""
        features = np.asarray(features)
        if features.ndim != 3:
            raise ValueError(f"Features have shape (n, sites, wavelets); got {features.shape}.")
        as_labels(people, len(features))
        people = np.unique(people, return_inverse=True)[1]
        centres = np.zeros((people.max() + 1, *features.shape[1:]), np.float32)
        np.add.at(centres, people, features)
        centres /= np.bincount(people)[:, None, None]
        changes = features - centres[people]
        if not np.abs(changes).max() > 1e-5:
            raise ValueError("Each person's images are copies of one: give different photos.")
        self.mean_ = centres.mean(axis=0)

        covariances = changes.transpose(1, 2, 0) @ changes.transpose(1, 0, 2)
        variances, axes = np.linalg.eigh(covariances + covariances.mean(axis=0))
        self.local_ = axes * _damping(variances, variances.mean())[:, None] @ axes.mT

        changes = self._locally(changes)
        variances, self.axes_ = principal_axes(changes, self.components)
        self.damping_ = _damping(variances, np.vdot(changes, changes) / changes.shape[1])
        return self

    def transform(self, features: np.ndarray) -> np.ndarray:
        """Centred and whitened features. Each number keeps its site and its wavelet."""
        require_fitted(self, "mean_")
        x, axes = self._locally(features - self.mean_), np.asarray(self.axes_, np.float32)
        return (x + (x @ axes.T * (self.damping_ - 1)) @ axes).reshape(features.shape)

    def _locally(self, features: np.ndarray) -> np.ndarray:
        by_site = features.transpose(1, 0, 2) @ np.asarray(self.local_, np.float32)
        return by_site.transpose(1, 0, 2).reshape(len(features), -1)


@dataclass(frozen=True, eq=False)
class WhitenedSpace(Storable):
    """A format 1 recogniser's `FaceSpace`: the score is 1 - (1 - cos) · (r r') ** caution.

    r is a face's length after the prior's whitening, over the usual length `radius`.
    """

    prior: Whitening | None
    own: Whitening | None
    radius: float
    caution: float

    def embed(self, features: Sequence[np.ndarray]) -> Embedding:
        """Whitened features of length 1, with r ** caution as their one condition."""
        x, factors = np.array(features, np.float32), np.ones(len(features), np.float32)
        if self.prior:
            x = self.prior.transform(x)
            factors = (np.linalg.norm(x, axis=(1, 2)) / self.radius) ** self.caution
        points = (self.own.transform(x) if self.own else x).reshape(len(x), -1)
        points /= np.linalg.norm(points, axis=1, keepdims=True)
        return Embedding([points], factors[:, None], np.ones(x.shape[:2]))

    def scores(self, a: Embedding, b: Embedding) -> np.ndarray:
        """Each pair's score."""
        return 1 - (1 - a.points[0] @ b.points[0].T) * (a.conditions @ b.conditions.T)

    def scores_and_rises(self, a: Embedding, b: Embedding) -> tuple[np.ndarray, float]:
        """The scores and 0, as all pairs have one threshold."""
        return self.scores(a, b), 0.0

    def evidence(self, features: Sequence[np.ndarray]) -> np.ndarray:
        """Each feature's part of two faces' cosine."""
        return self.embed(features).points[0].prod(axis=0).reshape(features[0].shape)


def _damping(variances: np.ndarray, mean: float) -> np.ndarray:
    return np.sqrt(mean / (variances + mean))
