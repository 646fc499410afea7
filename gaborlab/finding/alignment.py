"""Where a face lies in a photo, and the upright frame in which faces are compared (GW §4.1)."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull, QhullError

from gaborlab.checks import as_photo, as_points, photo_digest
from gaborlab.gabor.geometry import invert, move, similarity_matrix, warp
from gaborlab.gabor.graph import Graph, node_jets
from gaborlab.gabor.layout import LONDON, Layout
from gaborlab.gabor.wavelets import GaborBank
from gaborlab.storage import Storable

FRAME = (168, 224)  # width and height of an aligned face
COVER = 0.45  # the share of the frame that the graph covers
CENTRE = (np.array(FRAME) - 1) / 2


def preprocessing_scale(graph_area: float) -> float:
    """GW Eq. 12: the factor s by which a graph of this many pixels covers 45% of the frame."""
    return math.sqrt(math.prod(FRAME) * COVER / graph_area)


@dataclass(frozen=True)
class Pose(Storable):
    """Where a face lies in a photo: GW's (ξ, s, α) of Eq. 17.

    Parameters
    ----------
    x, y
        The face's centre, in the photo's pixels.
    angle
        Degrees, anticlockwise on the screen. It is -α.
    scale
        Photo pixels for each pixel of the frame, √(s_x s_y): 1 when the pupils are 56 px apart.
    aspect
        s_x / s_y, above 1 for a broad face. It stretches the graph, never the image.
    """

    x: float
    y: float
    angle: float = 0.0
    scale: float = 1.0
    aspect: float = 1.0

    def __post_init__(self) -> None:
        if not (math.isfinite(self.x + self.y + self.angle) and self.scale > 0 and self.aspect > 0):
            raise ValueError(f"A pose is finite, with scale and aspect above 0; got {self}.")

    @classmethod
    def from_landmarks(cls, points: ArrayLike, layout: Layout) -> Pose:
        """The pose by which GW preprocess a labelled face (§4.1, Eq. 12).

        The outer eye corners are level, and a graph of the 52 nodes lies in the middle of the frame
        and covers 45% of it. Another layout shows the face at the same place and size.

        Parameters
        ----------
        points : (n, 2) array
            The landmarks in the photo.
        layout
            The layout that they follow.

        Returns
        -------
        Pose
        """
        points = layout.face_nodes(points)
        left, right = points[layout.eye_corners]
        try:
            area = ConvexHull(points).volume
        except QhullError as error:
            raise ValueError("These landmarks lie in a line, so they outline no face.") from error
        angle = -math.degrees(math.atan2(*(right - left)[::-1]))
        share, centre = _against_london(layout)
        scale = 1 / preprocessing_scale(area / share)
        x, y = similarity_matrix(angle, scale, centre, points.mean(axis=0))[:, 2].tolist()
        return cls(x, y, angle, scale)

    @classmethod
    def from_inner_nodes(cls, points: np.ndarray, layout: Layout) -> Pose:
        """The pose that best lays the layout's eyes, nose and mouth over these (L, 2) `points`.

        It is steadier than the pose of Eq. 12, as the outline and the hairline do not count.
        """
        return cls.fit(layout.template[layout.inner], points[layout.inner])

    @classmethod
    def fit(cls, shape: np.ndarray, points: np.ndarray) -> Pose:
        """The pose that lays `shape` (frame pixels from the centre) closest to `points`."""
        source, target = shape @ [1, 1j], points @ [1, 1j]
        centred = source - source.mean()
        turn = complex(np.vdot(centred, target) / np.vdot(centred, centred))
        centre = complex(target.mean() - turn * source.mean())
        return cls(centre.real, centre.imag, -math.degrees(np.angle(turn)), abs(turn))

    @classmethod
    def from_eyes(cls, left: ArrayLike, right: ArrayLike) -> Pose:
        """The pose of a typical face with its pupils at two points (GW §7.3).

        Parameters
        ----------
        left, right
            (x, y) of the pupils that the viewer sees on the left and right of an upright face.

        Returns
        -------
        Pose
        """
        eyes = as_points(np.array([left, right], np.float64))
        if np.array_equal(*eyes):
            raise ValueError(f"Both eyes are at {eyes[0].tolist()}: check the eye positions.")
        return cls.fit(LONDON.template[:2], eyes)

    def place(self, shape: np.ndarray) -> np.ndarray:
        """Lay a graph into the photo at this pose (GW Eq. 18).

        Parameters
        ----------
        shape : (n, 2) array
            The nodes M, in frame pixels from the centre, such as `detector.shape_`.

        Returns
        -------
        (n, 2) array
            The nodes L in the photo.
        """
        alpha = -math.radians(self.angle)
        rotation = np.array(
            [[math.cos(alpha), -math.sin(alpha)], [math.sin(alpha), math.cos(alpha)]]
        )
        s_x, s_y = self.scale * self.aspect**0.5, self.scale / self.aspect**0.5
        return (self.x, self.y) + np.multiply(shape, (s_x, s_y)) @ rotation.T

    def shape_of(self, points: np.ndarray) -> np.ndarray:
        """Points of the photo in frame pixels from the centre. At aspect 1 this undoes `place`."""
        return self.to_frame(points, (1, 1), zoom=1)

    def matrix(self, size: tuple[int, int] = FRAME, zoom: float | None = None) -> np.ndarray:
        """The map to the photo from a view of `size`, with `zoom` pixels for each frame pixel.

        By default the view shows what the frame shows, at another resolution.
        """
        zoom = zoom or math.sqrt(math.prod(size) / math.prod(FRAME))
        centre = (np.array(size) - 1) / 2
        return similarity_matrix(self.angle, self.scale / zoom, centre, (self.x, self.y))

    def to_photo(
        self, points: ArrayLike, size: tuple[int, int] = FRAME, zoom: float | None = None
    ) -> np.ndarray:
        """Carry points from the aligned face into the photo: the inverse of `to_frame`."""
        return move(points, self.matrix(size, zoom))

    def to_frame(
        self, points: ArrayLike, size: tuple[int, int] = FRAME, zoom: float | None = None
    ) -> np.ndarray:
        """Carry points from the photo into the aligned face.

        Parameters
        ----------
        points : (..., 2) array
            (x, y) in the photo.
        size
            The aligned face's (width, height).
        zoom
            Its pixels for each frame pixel. By default it shows what the frame shows.

        Returns
        -------
        (..., 2) array
            (x, y) in the aligned face.
        """
        return move(points, invert(self.matrix(size, zoom)))


@lru_cache(maxsize=8)
def _against_london(layout: Layout) -> tuple[float, np.ndarray]:
    """The area and the centre of a layout's graph, relative to those of the 52 nodes."""
    share = ConvexHull(layout.template).volume / ConvexHull(LONDON.template).volume
    return share, layout.template.mean(axis=0) - LONDON.template.mean(axis=0)


class Pyramid:
    """A photo and its copies of half, a quarter, … the size, each made when first needed.

    Parameters
    ----------
    image
        The photo, grey or in colour. Given a pyramid, the new one shares its copies.
    rescale
        Whether to bring the grey to 0..1. False suits a part of a photo that is grey already.
    """

    def __init__(self, image: ArrayLike | Pyramid, rescale: bool = True) -> None:
        self._octaves: list[np.ndarray] = (
            image._octaves
            if isinstance(image, Pyramid)
            else [np.ascontiguousarray(as_photo(image) if rescale else image)]
        )
        self.shape = self._octaves[0].shape

    @cached_property
    def digest(self) -> int:
        """The photo's `photo_digest`."""
        return photo_digest(self._octaves[0])

    def octave(self, number: int) -> np.ndarray:
        """The photo reduced 2**number times; its pixel p shows (p + 0.5) × 2**number - 0.5."""
        while len(self._octaves) <= number:
            image = self._octaves[-1]
            if min(image.shape) < 2:
                image = np.pad(image, [(0, int(size < 2)) for size in image.shape], "edge")
            rows = image[:-1:2] + image[1::2]
            self._octaves.append((rows[:, :-1:2] + rows[:, 1::2]) / 4)
        return self._octaves[number]

    def warp(
        self, matrix: np.ndarray, *, shape: tuple[int, int], noise: bool = False
    ) -> np.ndarray:
        """`gabor.warp` of the photo, from the octave that suits the view's resolution.

        Parameters
        ----------
        matrix : (2, 3) array
            The affine map from (x, y) in the view to (x, y) in the photo.
        shape
            The view's (rows, columns).
        noise
            Whether seeded noise, as in GW, lies past the photo's edge. Otherwise the edge repeats.
        """
        number = max(0, math.floor(math.log2(math.hypot(*matrix[:, 0])) + 0.15))
        image = self.octave(number)
        reduced = (matrix + [[0, 0, 0.5], [0, 0, 0.5]]) / 2**number - [[0, 0, 0.5], [0, 0, 0.5]]
        view = warp(image, reduced, shape)
        if noise:
            normal = np.random.default_rng(0).standard_normal(shape, np.float32)
            view = warp(image, reduced, shape, view.mean() + 0.5 * view.std() * normal)
        return view

    def view(
        self,
        pose: Pose,
        size: tuple[int, int] = FRAME,
        zoom: float | None = None,
        noise: bool = False,
    ) -> np.ndarray:
        """The face at `pose`, upright and centred in a view of `size` (width, height).

        `zoom` is as in `Pose.to_frame`, and `noise` as in `warp`.
        """
        return self.warp(pose.matrix(size, zoom), shape=size[::-1], noise=noise)

    def resized(self, step: float) -> np.ndarray:
        """The whole photo, with pixels `step` apart; its pixel p shows (p + 0.5) × step - 0.5."""
        height, width = (max(1, round(size / step)) for size in self.shape)
        return self.warp(
            similarity_matrix(0, step, (-0.5, -0.5), (-0.5, -0.5)), shape=(height, width)
        )


def examples(
    images: Iterable[ArrayLike], landmarks: Iterable[ArrayLike], layout: Layout
) -> Iterator[tuple[Pyramid, np.ndarray, Pose]]:
    """Each training photo with its nodes and its pose, one at a time."""
    for image, points in zip(images, landmarks, strict=True):
        photo = Pyramid(image)
        nodes = layout.face_nodes(points, photo.shape)
        yield photo, nodes, Pose.from_landmarks(nodes, layout)


def preprocessed(
    images: Iterable[ArrayLike], landmarks: Iterable[ArrayLike], layout: Layout
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Set each training face upright in the frame, padded with noise (GW §4.1).

    Parameters
    ----------
    images, landmarks
        The photos, and the (n, 2) landmarks of each.
    layout
        The layout that the landmarks follow.

    Yields
    ------
    image : (224, 168) array
        The aligned face.
    nodes : (n, 2) array
        Its landmarks.
    """
    for photo, nodes, pose in examples(images, landmarks, layout):
        yield photo.view(pose, noise=True), pose.to_frame(nodes)


def training_graphs(
    images: Iterable[ArrayLike], landmarks: Iterable[ArrayLike], layout: Layout, bank: GaborBank
) -> Iterator[Graph]:
    """The graph of each preprocessed photo, one at a time."""
    for image, nodes in preprocessed(images, landmarks, layout):
        yield Graph(nodes, node_jets(image, nodes, bank), layout, bank, FRAME)


def mean_graph(nodes: ArrayLike) -> np.ndarray:
    """GW Eq. 15: the mean (n, 2) of preprocessed nodes (P, n, 2), about their centre.

    Preprocessing has put each centre of gravity C (Eq. 16) at the frame's centre.
    """
    return np.mean(np.subtract(nodes, CENTRE), axis=0)
