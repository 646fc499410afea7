"""Statistics of real faces, and the people invented from them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image
from scipy import ndimage
from scipy.interpolate import RBFInterpolator
from scipy.optimize import linear_sum_assignment

from gaborlab import checks, storage
from gaborlab.gabor.layout import LONDON

from . import atlas
from .appearance import skin_detail
from .atlas import CHEEKS, FACE, MESH, OUTSIDE, X, Y, ramp

# Points of London's .tem files. The warp leaves out those that cross their neighbours (the
# irises' rims, the lower side of the lips' seam) and those on hair, neck and cheekbones.
POINTS = 189
UPPER_LIDS, LOWER_LIDS = [*range(18, 28)], [*range(28, 34)]
UPPER_SEAM, LOWER_SEAM, MOUTH_CORNERS = [*range(94, 99)], [*range(99, 104)], [87, 93]
LOOSE = [2, 3, 5, 6, 7, 9, 10, 11, 13, 14, 15, 17, *LOWER_SEAM, *range(145, 158), 183, 184]
LOOSE += [164, 165, 167, 168]
CONTROLS = np.setdiff1d(np.arange(POINTS), LOOSE)
ANCHORS = np.array([[x, atlas.TOP] for x in (-1.7, -0.6, 0.6, 1.7)])  # the crown stays in place

# How much the upper and the lower half of the face vary between people.
POPULATIONS = {"all": (1.0, 1.0), "upper": (1.0, 0.35), "lower": (0.35, 1.0)}
RARE = 2.5  # standard deviations


@dataclass(frozen=True, eq=False)
class Person:
    """Someone whom `draw` can photograph."""

    mesh: np.ndarray  # the neutral, frontal place of each vertex of the atlas's mesh
    nodes: np.ndarray  # (52, 2): the landmarks in the atlas
    paint: Callable[[], np.ndarray]  # gives the bare face in the atlas; landmarks do not need it
    seed: tuple[int, ...]  # of the clothes, the relief and the way of smiling
    haircut: int  # the seed of the hair

    @property
    def long_hair(self) -> bool:
        """Whether the hair covers the ears."""
        return self.haircut % 5 < 2

    def rng(self, topic: str) -> np.random.Generator:
        """Random numbers that are always the same for this person and topic."""
        return np.random.default_rng([*self.seed, *topic.encode()])


class FaceModel(storage.Storable):
    """The mean and the principal components of faces' shapes, and of their textures.

    Parameters
    ----------
    shapes, textures
        The numbers of components to keep; at most half as many as there are photos.

    Examples
    --------
    >>> FaceModel.pretrained().person(7).nodes.shape
    (52, 2)
    """

    mean_shape_: np.ndarray
    template_: np.ndarray
    shape_modes_: np.ndarray
    mean_texture_: np.ndarray
    texture_steps_: np.ndarray
    texture_modes_: np.ndarray

    def __init__(self, shapes: int = 30, textures: int = 40) -> None:
        self.shapes = shapes
        self.textures = textures

    @staticmethod
    @cache
    def pretrained() -> FaceModel:
        """The model learned from the Face Research Lab London Set (CC BY 4.0)."""
        return FaceModel.load(storage.MODELS / "generator.npz")

    def fit(self, images: Collection[ArrayLike], points: ArrayLike) -> FaceModel:
        """Learn from neutral frontal photos.

        Parameters
        ----------
        images, points
            At least 8 photos, and the (n, 189, 2) points of their `.tem` files.

        Returns
        -------
        FaceModel
            This model.
        """
        labels = np.asarray(points, float)
        if labels.shape != (len(images), POINTS, 2) or len(images) < 8:
            raise ValueError(
                f"Give at least 8 photos, each with all {POINTS} points of its .tem file; got "
                f"{len(images)} photos and points of shape {labels.shape}."
            )
        for name in ("_nodes", "_spline", "_texture_modes"):
            vars(self).pop(name, None)
        z = _complex(labels)
        mean = ((z - z[:, :2].mean(1, keepdims=True)) / (z[:, 1:2] - z[:, :1])).mean(0)
        mirror = linear_sum_assignment(abs(mean[CONTROLS, None] + mean[CONTROLS].conj()))[1]
        mean[CONTROLS] = (mean[CONTROLS] - mean[CONTROLS][mirror].conj()) / 2
        self.mean_shape_ = _real(mean)
        self.template_ = _template(self.mean_shape_)

        shapes = np.array([self.offsets(label) for label in labels])
        shapes = np.concatenate([shapes, shapes[:, mirror] * [-1, 1]])
        self.shape_modes_ = _principal_components(shapes, min(self.shapes, len(images) // 2))

        textures = np.array([self.unwarp(*pair) for pair in zip(images, labels, strict=True)])
        textures = np.concatenate([textures, textures[..., ::-1]])
        self.mean_texture_, faces = _bare_faces(textures)
        modes = _principal_components(faces, min(self.textures, len(images) // 2))
        self.texture_steps_ = np.maximum(abs(modes).max(axis=(1, 2)) / 127, 2e-4)
        self.texture_modes_ = (modes / self.texture_steps_[:, None, None]).round().astype(np.int8)
        return self

    def person(self, seed: int | Sequence[int] = 0, population: str = "all") -> Person:
        """Invent a person.

        Parameters
        ----------
        seed
            The same seed gives the same person.
        population
            "all", or the half of the face that varies most: "upper" or "lower". People of "lower"
            also share three short haircuts.

        Returns
        -------
        Person
            Someone whom `draw` can photograph.
        """
        checks.require_fitted(self, "texture_modes_")
        if population not in POPULATIONS:
            raise ValueError(f"`population` is one of {tuple(POPULATIONS)}; got {population!r}.")
        upper, lower = POPULATIONS[population]
        key = tuple(np.atleast_1d(seed).tolist())
        rng = np.random.default_rng(key)

        def variation(y: np.ndarray) -> np.ndarray:
            return upper + (lower - upper) * ramp(y, 0.1, 0.55)

        def paint() -> np.ndarray:
            change = np.tensordot(texture_weights, self._texture_modes, 1)
            tone = change[CHEEKS[FACE]].mean()
            log = self.mean_texture_ + tone + 0.06 - 0.9 * tone**2  # London's tones are skewed
            log[FACE] += (change - tone) * variation(Y[FACE[0]]) * ramp(OUTSIDE[FACE], 0.04, -0.08)
            detail = skin_detail(np.random.default_rng([*key, 1]), person.long_hair)
            log[FACE] += detail * variation(Y[FACE[0]])
            return _compress_highlights(np.exp(log))

        offsets = np.tensordot(_truncated_normal(rng, len(self.shape_modes_)), self.shape_modes_, 1)
        hairline = ramp(self.template_[CONTROLS, 1:], -0.4, -0.9)  # a matter of combing, not bone
        offsets *= 0.9 - 0.5 * hairline
        texture_weights = _truncated_normal(rng, len(self.texture_modes_))
        texture_weights[1:] *= 1.1  # the components miss much of what sets real people apart
        haircut = int(rng.integers(2, 5) if population == "lower" else rng.integers(2**31))
        mesh = self._mesh(offsets * variation(self.template_[CONTROLS, 1:]))
        dents = atlas.dents(rng)  # the fine shape, for which London has too few points
        dents += 0.7 * dents[:, ::-1] * np.array([-1, 1], np.float32)
        mesh += 0.005 * dents * variation(MESH[..., 1:])
        person = Person(mesh, self._nodes, paint, key, haircut)
        return person

    def sitter(self, image: ArrayLike, points: ArrayLike, seed: int = 0) -> Person:
        """The person in a real photo, in invented hair and clothes.

        Parameters
        ----------
        image, points
            A neutral frontal photo, and the (189, 2) points of its `.tem` file.
        seed
            Chooses the hair and the clothes.

        Returns
        -------
        Person
            Someone whom `draw` can photograph.
        """
        texture = self.unwarp(image, points)
        bare = np.exp(self.mean_texture_)
        bare *= texture[CHEEKS].mean() / bare[CHEEKS].mean()
        texture = bare + (texture - bare) * ramp(OUTSIDE - 0.05 * ramp(Y, 0.9, 1.3), 0, -0.06)
        mesh = self._mesh(self.offsets(points))
        return Person(mesh, self._nodes, lambda: texture, (seed,), seed)

    def offsets(self, points: ArrayLike) -> np.ndarray:
        """How a photo's control points differ from the mean's, in the atlas's unit."""
        z, origin, unit = self._align(points)
        return (_real((z - origin) / unit) - self.mean_shape_)[CONTROLS]

    def unwarp(self, image: ArrayLike, points: ArrayLike) -> np.ndarray:
        """A photo's face as a texture: drawn in the atlas, where it has the mean shape."""
        _, origin, unit = self._align(points)
        shrink = max(int(abs(unit) / atlas.TEXELS), 1)
        photo = np.asarray(Image.fromarray(checks.as_image(image)).reduce(shrink))
        origin, unit = (origin + 0.5 + 0.5j) / shrink - 0.5 - 0.5j, unit / shrink
        mesh = _complex(np.delete(self._mesh(self.offsets(points)), atlas.SEAM, 0)) * unit + origin
        places = ndimage.zoom(mesh, np.divide(atlas.SHAPE, mesh.shape), order=1, mode="nearest")
        return ndimage.map_coordinates(photo, [places.imag, places.real], order=1, mode="nearest")

    def _align(self, points: ArrayLike) -> tuple[np.ndarray, complex, complex]:
        """Points as x + iy, and the origin and unit that best lay the mean's features on them."""
        checks.require_fitted(self, "mean_shape_")
        z = _complex(checks.as_points(points))
        if len(z) != POINTS:
            raise ValueError(f"Give all {POINTS} points of the photo's .tem file; got {len(z)}.")
        z[UPPER_SEAM] = (z[UPPER_SEAM] + z[LOWER_SEAM]) / 2
        features = CONTROLS[CONTROLS < 109]
        unit, origin = np.polyfit(_complex(self.mean_shape_)[features], z[features], 1)
        return z, origin, unit

    def _mesh(self, offsets: np.ndarray) -> np.ndarray:
        moves = (self.mean_shape_ - self.template_)[CONTROLS] + offsets
        return MESH + (self._spline @ moves.astype(np.float32)).reshape(MESH.shape)

    @cached_property
    def _nodes(self) -> np.ndarray:
        return LONDON.nodes(self.template_)

    @cached_property
    def _spline(self) -> np.ndarray:
        """The thin-plate spline, as a matrix from the controls' moves to the vertices'."""
        knots = np.vstack([self.template_[CONTROLS], ANCHORS])
        spline = RBFInterpolator(knots, np.eye(len(knots), len(CONTROLS)), smoothing=0.002)
        return spline(MESH.reshape(-1, 2)).astype(np.float32)

    @cached_property
    def _texture_modes(self) -> np.ndarray:
        return self.texture_modes_ * self.texture_steps_[:, None, None].astype(np.float32)

    def __getstate__(self) -> dict:
        return {name: value for name, value in vars(self).items() if name[0] != "_"}


def _template(mean: np.ndarray) -> np.ndarray:
    """The mean shape, with the eyelids and the lips' seam exactly on the atlas's curves."""
    template = mean.copy()
    template[UPPER_LIDS, 1] = atlas.lids(mean[UPPER_LIDS, 0])[0]
    template[LOWER_LIDS, 1] = atlas.lids(mean[LOWER_LIDS, 0])[1]
    template[UPPER_SEAM + LOWER_SEAM + MOUTH_CORNERS, 1] = atlas.MOUTH_Y
    template[MOUTH_CORNERS, 0] = -atlas.MOUTH_X, atlas.MOUTH_X
    return template


def _bare_faces(textures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean log texture, and each face's difference from it, without hair or background."""
    logs = np.log(textures + 0.03)
    tones = logs[:, CHEEKS].mean(1)[:, None, None]
    logs -= tones
    ears = logs[:, (abs(abs(X) - 1.21) < 0.05) & (abs(Y - 0.4) < 0.25)]
    uncovered = np.argsort(((ears + 0.25) ** 2).mean(1))[: len(logs) // 4]
    usual = np.median(logs, axis=0)
    usual += (logs[uncovered].mean(0) - usual) * ramp(OUTSIDE, -0.05, 0.02) * ramp(Y, -0.3, -0.1)
    changes = (logs - usual)[:, *FACE]
    stray = np.maximum(ramp(Y, -0.4, -0.55), ramp(OUTSIDE, -0.2, -0.08) * ramp(Y, 0.7, 0.3))[FACE]
    changes += (np.clip(changes, -0.12, 0.12) - changes) * stray  # fringes would come out as ghosts
    changes *= ramp(OUTSIDE[FACE], 0.05, 0.0)
    usual[FACE] += changes.mean(0)
    usual += 0.6 * (usual - ndimage.gaussian_filter(usual, 1.2))  # averaging has softened the edges
    edges = (usual - ndimage.gaussian_filter(usual, 4)).clip(-0.3, 0.1)
    usual += (0.15 + ramp(OUTSIDE, 0, 0.06)) * edges
    return usual + tones.mean(), changes - changes.mean(0) + (tones - tones.mean())


def _principal_components(samples: np.ndarray, count: int) -> np.ndarray:
    """Principal components, each as long as its standard deviation.

    What is rare in a sitter (a mole, a scar) is first cut to `RARE` standard deviations, and
    an unusual sitter counts no more than a usual one, so that no component is one person's.
    """
    flat = samples.reshape(len(samples), -1)
    flat = flat - flat.mean(0)
    flat = np.clip(flat, -RARE * flat.std(0), RARE * flat.std(0))
    first = np.linalg.eigh(flat @ flat.T)[1][:, -1:]
    common = first @ (first.T @ flat)
    lengths = np.linalg.norm(flat - common, axis=1, keepdims=True)
    flat = common + (flat - common) * np.minimum(1, np.median(lengths) / lengths)
    mixtures = np.linalg.eigh(flat @ flat.T)[1][:, : -count - 1 : -1]
    modes = mixtures.T @ flat / len(flat) ** 0.5
    modes *= np.sign(modes[np.arange(count), abs(modes).argmax(1)])[:, None]
    return modes.reshape(count, *samples.shape[1:]).astype(np.float32)


def _truncated_normal(rng: np.random.Generator, count: int) -> np.ndarray:
    """Nearly normal numbers without the tails, where a linear model stops being a face."""
    return 2.4 * np.tanh(rng.standard_normal(count, np.float32) / 2.1)


def _compress_highlights(texture: np.ndarray) -> np.ndarray:
    """Undo the offset under the logarithm, and bend highlights so that they stay below white."""
    return np.maximum(
        np.minimum(texture, 0.7) + 0.28 * np.tanh(np.maximum(texture - 0.7, 0) / 0.28) - 0.03, 0
    )


def _complex(points: np.ndarray) -> np.ndarray:
    return points[..., 0] + 1j * points[..., 1]


def _real(z: np.ndarray) -> np.ndarray:
    return np.stack([z.real, z.imag], -1)
