"""How unusual a photo's texture is: the mark of another camera, or of damage."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import linalg

from gaborlab.recognition.improved.space import Ramp
from gaborlab.storage import Storable

BELOW_USUAL = 0.25  # where the threshold stops falling, as a log of the squared length


def textures(features: Sequence[np.ndarray]) -> np.ndarray:
    """Each face's *texture*, (faces, features): the mean of its (sites, features) over the sites.

    The mean forgets what lies where, and with it most of who the person is. It keeps what noise,
    compression or a camera does to the whole picture.
    """
    return np.array([face.mean(axis=0, dtype=np.float32) for face in features])


@dataclass(frozen=True, eq=False)
class Texture(Storable):
    """A Gaussian over `textures`, which its methods take as `x`."""

    mean: np.ndarray  # (features,)
    whitening: np.ndarray  # (features, features) it takes the usual texture to the length 1
    least: float  # the log of the squared length below which the threshold stops falling
    ramp: Ramp = ((0, 0.3, 0.5, 0.8, 5), (0, 0.11, 0.21, 0.23, 1.7))  # threshold against excess

    @classmethod
    def learn(cls, x: np.ndarray, people: np.ndarray) -> Self:
        """From each face's texture, and its person's number.

        New people lie further out than those who were learned from, so `least` is set a little
        below the place of half the people in the other half's Gaussian.
        """
        odd = people % 2 == 1
        shrinkage = max(1e-3, 0.5 * (x.shape[1] / len(x)) ** 2)  # large for few faces
        usual = np.median(_log_squares(x[odd], *_gaussian(x[~odd], shrinkage)))
        return cls(*_gaussian(x, shrinkage), least=float(usual) - BELOW_USUAL)

    def moved(self, x: np.ndarray, share: float) -> Self:
        """This Gaussian, moved by this share of the way to where these faces are usual."""
        mean = self.mean + share * (x.mean(axis=0) - self.mean)
        least = float(np.median(_log_squares(x, mean, self.whitening))) - BELOW_USUAL
        return replace(self, mean=mean, least=self.least + share * (least - self.least))

    def rises(self, x: np.ndarray) -> np.ndarray:
        """How far each face raises a threshold. A pair's rises by the mean of its two faces'.

        The ramp has a landing, on which most undamaged photos from other cameras lie.
        """
        return np.interp(_log_squares(x, self.mean, self.whitening) - self.least, *self.ramp)


def _gaussian(x: np.ndarray, shrinkage: float) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the whitening of rows, with this share of their mean variance added."""
    variances, axes = linalg.eigh(np.cov(x.T))
    ridge = shrinkage * variances.mean()
    whitening = axes / np.sqrt((variances + ridge) * (variances / (variances + ridge)).sum())
    return x.mean(axis=0), whitening.astype(np.float32)


def _log_squares(x: np.ndarray, mean: np.ndarray, whitening: np.ndarray) -> np.ndarray:
    return np.log((((x - mean) @ whitening) ** 2).sum(axis=1) + 1e-9)
