"""From a face's features to a point whose angle to another face's point is their score.

Joint Bayesian is used twice: at each site on its own, and then over all sites together.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from gaborlab.gabor.jets import normalize
from gaborlab.recognition.improved.bayesian import JointBayesian
from gaborlab.storage import Storable
from gaborlab.subspace import principal_axes

SITE_AXES = 48  # that are kept of each site's features
COHORT_AXES = 200  # of the training faces' covariance
CHUNK = 256  # faces that are mapped at a time

Ramp = tuple[tuple[float, ...], tuple[float, ...]]  # the x and the y of a curve's corners


@dataclass(frozen=True, eq=False)
class Sites(Storable):
    """A Joint Bayesian map for each site, and the usual length of what each gives."""

    maps: list[JointBayesian]
    lengths: np.ndarray

    @classmethod
    def learn(cls, features: Sequence[np.ndarray], people: np.ndarray) -> tuple[Self, np.ndarray]:
        """From each face's (sites, features) array: the maps, and the faces' `transform`."""
        maps, mapped = [], []
        for site in range(len(features[0])):
            x = np.array([face[site] for face in features], np.float32)
            maps.append(JointBayesian(SITE_AXES, shrinkage=0.3, rest=False).fit(x, people))
            mapped.append(maps[-1].transform(x))
        lengths = np.array([np.linalg.norm(y, axis=1).mean() for y in mapped])
        return cls(maps, lengths), np.stack(mapped, axis=1)

    def transform(self, features: Sequence[np.ndarray]) -> np.ndarray:
        """(faces, sites, axes)."""
        result = np.empty((len(features), len(self.maps), len(self.maps[0].gains_)), np.float32)
        for start in range(0, len(features), CHUNK):
            x = np.array(features[start : start + CHUNK], np.float32)
            for site, one in enumerate(self.maps):
                result[start : start + CHUNK, site] = one.transform(x[:, site])
        return result

    def distances(self, y: np.ndarray) -> np.ndarray:
        """How far each site of each face is from the mean face's, (faces, sites); 1 is usual."""
        return np.sqrt(np.einsum("fsa,fsa->fs", y, y)) / self.lengths

    def weighted(self, y: np.ndarray) -> np.ndarray:
        """Each site divided by its squared distance, as (faces, sites × axes).

        A site far from all faces' shows a hand, a shadow or the wall. Its squared distance
        estimates its noise, so this is the usual weighting by inverse variance.
        """
        return (y / self.noise(y)[..., None]).reshape(len(y), -1)

    def noise(self, y: np.ndarray) -> np.ndarray:
        """The squared `distances`, kept away from 0."""
        return np.maximum(self.distances(y), 0.3) ** 2


@dataclass(frozen=True, eq=False)
class Whole(Storable):
    """Maps over all sites, applied in turn, and how the training faces spread after them."""

    maps: list[JointBayesian]
    cohort: np.ndarray  # (axes, d) principal axes, each times its deviation; there may be none
    floor: float  # the variance in all other directions

    @classmethod
    def learn(cls, x: np.ndarray, people: np.ndarray, before: Sequence[JointBayesian] = ()) -> Self:
        """From rows that have been through the maps `before`."""
        last = JointBayesian().fit(x, people)
        if last.rest_:  # too few faces to tell how people spread
            return cls([*before, last], np.empty((0, x.shape[1]), np.float32), 1.0)
        points = normalize(last.transform(x))
        squares, axes = principal_axes(points, COHORT_AXES)
        floor = (len(x) - squares.sum()) / max(1, points.shape[1] - len(axes))
        cohort = axes * np.sqrt(np.maximum(squares - floor, 0))[:, None]
        usual = float(((points @ cohort.T) ** 2).sum(axis=1).mean() + floor)
        return cls([*before, last], cohort / usual**0.5, float(floor / usual))

    def transform(self, x: np.ndarray) -> np.ndarray:
        """The rows after all maps."""
        for one in self.maps:
            x = one.transform(x)
        return x

    def spreads(self, points: np.ndarray) -> np.ndarray:
        """How widely strangers' cosines with each point of length 1 spread; 1 is usual.

        A face that lies along an axis such as age is near to many people, and far from many.
        """
        return np.sqrt(((points @ self.cohort.T) ** 2).sum(axis=1) + self.floor)

    def scores(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """tanh(artanh(cos) / √(spread · spread')) of points of length 1: Fisher's z, rescaled."""
        z = a @ b.T  # changed in place, as the matrix may fill much of the memory
        np.arctanh(np.clip(z, -0.999999, 0.999999, out=z), out=z)
        z /= np.sqrt(self.spreads(a))[:, None]
        z /= np.sqrt(self.spreads(b))
        return np.tanh(z, out=z)

    def parts(self, x: np.ndarray) -> np.ndarray:
        """For two rows: how much each one's cosine with the other grows with each of its values."""
        points = self.transform(x)
        slopes = normalize(points)[::-1] / np.linalg.norm(points, axis=1, keepdims=True)
        for one in reversed(self.maps):
            slopes = one.transposed(slopes)
        return slopes


class Embedding(NamedTuple):
    """What is needed to compare faces with any others."""

    points: list[np.ndarray]  # for each `Whole`, (faces, d) of length 1
    conditions: np.ndarray  # (faces, d) of usual length 1
    distances: np.ndarray  # (faces, sites)


@dataclass(frozen=True, eq=False)
class FaceSpace(Storable):
    """The site maps, and one or more maps of the whole face, whose scores are mixed by `shares`.

    Two faces' *likeness of conditions* is the product of their site values, before any weighting
    or whitening over the whole face. It is about 0 for strangers in everyday photos, and grows
    with all that two photos share: a camera, a studio, a blur or a mask.
    """

    sites: Sites
    wholes: list[Whole]
    shares: list[float]
    centre: np.ndarray  # (sites, axes) the site values of the usual photo
    discount: float = 0.15  # of the score, for each unit of likeness
    bands: int = 6  # into which the sites are cut; they are numbered row by row
    even: Ramp = ((0.12, 0.42), (0.0, 0.18))  # of the threshold, against the likeness
    uneven: Ramp = ((0.75, 1.25), (0.0, 0.35))  # against the most alike band, less the least

    @classmethod
    def learn(cls, sites: Sites, y: np.ndarray, people: np.ndarray) -> Self:
        """From the faces' site values, (faces, sites, axes)."""
        return cls(sites, [Whole.learn(sites.weighted(y), people)], [1.0], np.zeros_like(y[0]))

    def adapted(self, y: np.ndarray, people: np.ndarray) -> Self:
        """This space with two more wholes, learned from new faces: on top of its own, and beside.

        The first needs few faces, and the second gains more from many.
        """
        (known,), x = self.wholes, self.sites.weighted(y)
        own = [Whole.learn(known.transform(x), people, known.maps), Whole.learn(x, people)]
        return replace(self, wholes=[known, *own], shares=[0, 0.5, 0.5], centre=y.mean(axis=0))

    def mixed(self, share: float) -> Self:
        """An adapted space, in which the new faces' wholes have this share of the score."""
        shares = np.array([1 - share, share / 2, share / 2])
        wholes = [whole for whole, own in zip(self.wholes, shares, strict=True) if own]
        centre = np.float32(share) * self.centre
        return replace(self, wholes=wholes, shares=shares[shares > 0].tolist(), centre=centre)

    def embed(self, features: Sequence[np.ndarray]) -> Embedding:
        """From each face's (sites, features) array."""
        return self.embed_sites(self.sites.transform(features))

    def embed_sites(self, y: np.ndarray) -> Embedding:
        """From the faces' site values."""
        x = self.sites.weighted(y)
        conditions = (y - self.centre).reshape(len(y), -1) / np.linalg.norm(self.sites.lengths)
        points = [normalize(whole.transform(x)) for whole in self.wholes]
        return Embedding(points, conditions, self.sites.distances(y))

    def scores(self, a: Embedding, b: Embedding, likeness: np.ndarray | None = None) -> np.ndarray:
        """1 - (1 - s)(1 + discount · likeness) for each pair, where s mixes the wholes' scores."""
        gap = np.ones((len(a.conditions), len(b.conditions)), np.float32)
        for share, whole, *points in zip(self.shares, self.wholes, a.points, b.points, strict=True):
            gap -= share * whole.scores(*points)
        likeness = a.conditions @ b.conditions.T if likeness is None else likeness
        gap *= 1 + self.discount * np.maximum(likeness, -1)
        return np.subtract(1, gap, out=gap)

    def scores_and_rises(self, a: Embedding, b: Embedding) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's score, and how far its threshold rises for the conditions that it shares.

        One person's photos are alike too, so an even likeness raises it only a little. A shared
        hat or mask makes one band of the face far more alike than another, and raises it much.
        """
        bands = (np.array_split(one.conditions, self.bands, axis=1) for one in (a, b))
        likeness, most, least = np.array([[0], [-np.inf], [np.inf]], np.float32)
        for first, second in zip(*bands, strict=True):
            band = first @ second.T
            likeness, most, least = likeness + band, np.maximum(most, band), np.minimum(least, band)
        rises = np.interp(likeness, *self.even)
        rises += np.interp(self.bands * (most - 0.75 * least), *self.uneven)
        return self.scores(a, b, likeness), rises

    def evidence(self, features: Sequence[np.ndarray]) -> np.ndarray:
        """Each feature's part of two faces' cosine, (sites, features): its value × its slope."""
        y = self.sites.transform(features)
        x, noise = self.sites.weighted(y), self.sites.noise(y)
        slopes = sum(w * whole.parts(x) for w, whole in zip(self.shares, self.wholes, strict=True))
        slopes = np.reshape(slopes, y.shape) / noise[..., None]
        values = np.swapaxes(features, 0, 1)
        sites = zip(self.sites.maps, values, slopes.swapaxes(0, 1), strict=True)
        return np.mean([(x - one.mean_) * one.transposed(slope) for one, x, slope in sites], axis=1)
