"""Our landmarker: a few linear regressions from the jets at all nodes to a step of all nodes.

A jet's phases tell how far its node is from where it should be. GW let each node search alone.
Here every node's step is learned from every node's jet, so eyes and mouth guide what is hidden.
This is cascaded regression, or the supervised descent of Xiong & De la Torre (2013).
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft, linalg

from gaborlab.checks import require_fitted
from gaborlab.estimator import Estimator
from gaborlab.finding.alignment import Pose, Pyramid
from gaborlab.finding.improved.augment import copies, jittered
from gaborlab.finding.improved.kernels import Kernels
from gaborlab.gabor.layout import Layout
from gaborlab.gabor.wavelets import GaborBank

Stage = tuple[float, Kernels | GaborBank]  # its view's pixels for each frame pixel; its wavelets

BROAD = Kernels(GaborBank(levels=4, directions=4, sigma=2.4, k_max=2.2), size=15)
MEDIUM = Kernels(GaborBank(levels=3, directions=4, sigma=2.2, k_max=2.2), size=11)
FINE = Kernels(GaborBank(levels=2, directions=6, sigma=2.2, k_max=2.2), size=9)
STAGES: tuple[Stage, ...] = (
    (0.28, BROAD),
    (0.36, BROAD),
    (0.5, BROAD),
    (0.6, MEDIUM),
    (0.75, FINE),
)
VIEW = (140, 190)  # the part of the frame that holds the nodes


def ridge_regression(x: np.ndarray, y: np.ndarray, ridge: float) -> tuple[np.ndarray, np.ndarray]:
    """W and b such that x W + b ≈ y: W = (XᵀX + λI)⁻¹ XᵀY, with X less its mean.

    `x` is (n, d) and `y` (n, k). λ is `ridge` times the mean of the diagonal of XᵀX.
    """
    mean = x.mean(axis=0)
    centred = x - mean
    products = centred.T @ centred
    products[np.diag_indices_from(products)] += ridge * products.diagonal().mean()
    weights = linalg.solve(products, centred.T @ y, assume_a="pos")
    return weights, y.mean(axis=0) - mean @ weights


class CascadeLandmarker(Estimator):
    """Coarse to fine, each stage aligns the face by the present nodes, takes jets and steps.

    Parameters
    ----------
    samples
        Training makes at least this many varied copies of the faces.
    ridge
        How strongly the regressions are damped, as in `ridge_regression`.
    """

    layout_: Layout
    shape_: np.ndarray  # the mean graph, in frame pixels from the centre
    view_: tuple[int, int]
    stages_: list[Stage]
    weights_: list[np.ndarray]
    offsets_: list[np.ndarray]

    noise = False

    def __init__(self, samples: int = 2000, ridge: float = 1.0) -> None:
        if not ridge > 0:
            raise ValueError(f"ridge is above 0, and typically 1; got {ridge}.")
        self.samples, self.ridge = samples, ridge

    def fit(
        self, images: Iterable[ArrayLike], landmarks: Iterable[ArrayLike], layout: Layout
    ) -> Self:
        """Learn one ridge regression a stage, from the jets at the nodes to the nodes' errors.

        The nodes start as far off as a detector may leave them, and each stage learns to correct
        the error that the stages before it left.

        Parameters
        ----------
        images, landmarks
            The photos, and the (L, 2) landmarks of each.
        layout
            The layout that the landmarks follow.

        Returns
        -------
        self
        """
        landmarks = [layout.nodes(points) for points in landmarks]
        self.layout_, self.view_, self.stages_ = layout, VIEW, list(STAGES)
        self.shape_ = np.mean([self._split(points)[1] for points in landmarks], axis=0)
        self.weights_, self.offsets_, random = [], [], np.random.default_rng(0)
        canvases, truths = zip(
            *copies(images, landmarks, layout, self.samples, random), strict=True
        )
        nodes = [jittered(self._split(t)[0], 5, 9, 0.1, random).place(self.shape_) for t in truths]
        for zoom, bank in self.stages_:
            poses, shapes = zip(*map(self._split, nodes), strict=True)
            seen = zip(map(Pyramid, canvases), poses, shapes, strict=True)
            features = np.array([self.features(*face, zoom, bank) for face in seen])
            wanted = np.array(list(map(Pose.shape_of, poses, truths))) - shapes
            weights, offset = ridge_regression(
                features, wanted.reshape(len(features), -1).astype("f4"), self.ridge
            )
            self.weights_.append(weights)
            self.offsets_.append(offset)
            stepped = shapes + (features @ weights + offset).reshape(wanted.shape)
            # A new face is missed by more than a training face, so the next stage gets some noise.
            nodes = [
                jittered(pose, 0.15 / zoom, 0.3 / zoom, 0.004 / zoom, random).place(shape)
                for pose, shape in zip(poses, random.normal(stepped, 0.2 / zoom), strict=True)
            ]
        return self

    def search(self, image: ArrayLike | Pyramid, start: np.ndarray) -> np.ndarray:
        """Move nodes to their landmarks.

        Parameters
        ----------
        image
            The photo.
        start : (n, 2) array
            The nodes, roughly on the face, in the photo's pixels.

        Returns
        -------
        (stages + 1, n, 2) array
            The nodes at the start and after each stage.
        """
        require_fitted(self, "weights_")
        photo, rounds = Pyramid(image), [self.layout_.face_nodes(start)]
        for stage, weights, offset in zip(self.stages_, self.weights_, self.offsets_, strict=True):
            pose, shape = self._split(rounds[-1])
            step = self.features(photo, pose, shape, *stage) @ weights + offset
            rounds.append(pose.place(shape + step.reshape(-1, 2)))
        return np.array(rounds)

    def locate(self, photo: Pyramid, pose: Pose) -> tuple[np.ndarray, Pose]:
        """Place the nodes on a face that a detector has found.

        Parameters
        ----------
        photo
            The photo, as a `Pyramid`.
        pose
            Where the face is. The search starts from the mean graph at this pose.

        Returns
        -------
        rounds : (rounds, L, 2) array
            The nodes in the photo, as `search` gives them. The last are the landmarks.
        pose : Pose
            The pose that those landmarks have.
        """
        require_fitted(self, "weights_")
        rounds = self.search(photo, pose.place(self.shape_))
        return rounds, Pose.from_inner_nodes(rounds[-1], self.layout_)

    def features(
        self, photo: Pyramid, pose: Pose, shape: np.ndarray, zoom: float, bank: Kernels | GaborBank
    ) -> np.ndarray:
        """What a stage sees: the jets' magnitudes, their real and imaginary parts, and the shape.

        Square roots keep one strong edge from drowning the rest.

        Parameters
        ----------
        photo, pose
            The photo, and where the face is thought to be in it.
        shape : (L, 2) array
            The present nodes, in frame pixels from the centre.
        zoom, bank
            The stage: its view's pixels for each frame pixel, and its J wavelets.

        Returns
        -------
        (3 L J + 2 L,) float32 array
        """
        width, height = (fft.next_fast_len(int(side * zoom) + 8, real=True) for side in self.view_)
        last = np.array([width - 1, height - 1])
        view = photo.view(pose, (width, height), zoom)
        jets = bank.jets(view, (shape * zoom + last / 2).clip(0, last), border="wrap")
        magnitudes = np.abs(jets) + 1e-9
        contrast = np.linalg.norm(magnitudes, axis=1, keepdims=True)
        roots = np.sqrt(magnitudes / (contrast + 0.3 * contrast.mean()))
        waves = (roots / magnitudes * jets).view(np.float32)
        return np.concatenate([2 * roots, waves, 0.05 * (shape - self.shape_)], None, dtype="f4")

    def _split(self, points: np.ndarray) -> tuple[Pose, np.ndarray]:
        """Nodes as a pose and a shape, in frame pixels from the centre."""
        pose = Pose.from_inner_nodes(points, self.layout_)
        return pose, pose.shape_of(points)
