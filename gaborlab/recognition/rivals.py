"""The recognisers that GW compare with (§2.1, Table 6c), reconstructed: GW only cite them.

They work on pixels, so they take faces (or images that are aligned already), not graphs.
"""

from __future__ import annotations

import warnings
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics.pairwise import cosine_similarity, euclidean_distances
from sklearn.utils import check_scalar, gen_batches
from tqdm import tqdm

from gaborlab.checks import as_image
from gaborlab.compiling import compiled
from gaborlab.gabor.jets import normalize
from gaborlab.gabor.wavelets import GaborBank
from gaborlab.recognition.scorer import (
    Scorer,
    Untrained,
    as_items,
    describe_each,
    for_both,
    training_labels,
)
from gaborlab.subspace import SubspaceGaussian, fit_pca

Shape = tuple[int, ...] | None
CROP = np.s_[40:184, 28:140]  # of the aligned frame: forehead to chin, cheek to cheek


class _Rival(Scorer):
    """What the rivals share: a row of features from the middle of each aligned face.

    One that learns from faces of one size refuses those of another.
    """

    shape_: Shape

    def describe(self, faces: Any) -> list[np.ndarray]:
        """Each face's features. `fit` and `scores` take these in place of faces, to save time.

        Parameters
        ----------
        faces
            Faces, or aligned images of one size, 16 to 256 pixels a side.

        Returns
        -------
        list of 1-D arrays
        """
        return self._describe(faces)[0]

    def _describe(self, faces: Any) -> tuple[list[np.ndarray], Shape]:
        """Each face's features, and the shape of their crops, which ready rows do not tell."""
        shapes = []

        def row(face: Any) -> np.ndarray:
            crop = face.aligned[CROP] if hasattr(face, "pose") else as_image(face)
            if not 16 <= min(crop.shape) <= max(crop.shape) <= 256:
                raise ValueError(
                    f"An aligned image has 16 to 256 pixels a side; got {crop.shape}. For photos, "
                    "find the faces first: gl.FaceFinder.pretrained().find(image)."
                )
            shapes.append(crop.shape)
            return self._features(crop).ravel()

        rows = describe_each(faces, row)
        _require_same_size(*shapes)
        _require_same_size(*map(len, rows))
        if not all(np.isfinite(row).all() for row in rows):
            raise ValueError("Some rows of features hold NaN or infinite values: leave them out.")
        return rows, shapes[0] if shapes else None

    def _features(self, crop: np.ndarray) -> np.ndarray:
        """Unless a rival says otherwise, the crop at half size, with mean 0 and variance 1."""
        height, width = crop.shape[0] // 2, crop.shape[1] // 2
        small = crop[: 2 * height, : 2 * width].reshape(height, 2, width, 2).mean(axis=(1, 3))
        return (small - small.mean()) / (small.std() + np.float32(1e-9))

    def fit(self, faces: Any, people: Any = None) -> Self:
        """Learn from faces.

        Parameters
        ----------
        faces
            Faces, aligned images of one size, or the rows of `describe`.
        people
            One label for each. Only `Eigenfaces` do without.
        """
        faces = list(as_items(faces))
        rows, shape = self._describe(faces)
        self._learn(np.array(rows), people)
        self.shape_ = shape
        self._record_training([*faces, *rows])
        return self

    def _learn(self, x: np.ndarray, people: Any) -> None:
        raise NotImplementedError

    def _centred(self, faces: Any, mean: np.ndarray) -> np.ndarray:
        """The features less `mean`, (faces, d), if they are of the training faces' size."""
        rows, shape = self._describe(faces)
        _require_same_size(shape, self.shape_)
        _require_same_size(len(rows[0]), len(mean))
        return np.array(rows) - mean


class _Projection(_Rival):
    """A rival that learns a mean and some axes, and compares faces by their coordinates."""

    mean_: np.ndarray
    axes_: np.ndarray

    def project(self, faces: Any) -> np.ndarray:
        """Each face's coordinates in the subspace, (faces, axes)."""
        self._require_current_fit()
        return self._centred(faces, self.mean_) @ self.axes_.T


class Eigenfaces(_Projection):
    """Turk and Pentland's PCA of the pixels.

    Parameters
    ----------
    components
        How many eigenfaces to keep, if the training faces span that many.
    whiten
        The score is the cosine after each coordinate is divided by its standard deviation, as in
        FRGC's baseline. With False it is minus the distance, as Turk and Pentland had it; the
        first few axes, which mostly show the light, then decide.

    Attributes
    ----------
    mean_, axes_ : (d,) and (components, d) arrays
        The mean face and the eigenfaces, at half the crop's size.
    variances_ : (components,) array
        The training faces' variance along each.
    """

    variances_: np.ndarray

    def __init__(self, components: int = 200, whiten: bool = True) -> None:
        self.components = check_scalar(components, "components", Integral, min_val=1)
        self.whiten = check_scalar(whiten, "whiten", (bool, np.bool_))

    def _learn(self, x: np.ndarray, people: Any) -> None:
        self.mean_, self.axes_, self.variances_ = fit_pca(x, self.components)

    def scores(self, probes: Any, gallery: Any) -> np.ndarray:
        """The cosines, or minus the distances, (probes, gallery); higher is more alike."""
        rows, columns = for_both(self.project, probes, gallery)
        if not self.whiten:
            return -cdist(rows, columns)
        deviations = np.sqrt(self.variances_)
        return cosine_similarity(rows / deviations, columns / deviations)


class Fisherfaces(_Projection):
    """PCA+LDA of the pixels, after Belhumeur and others: the score is the cosine.

    Parameters
    ----------
    components
        How many axes PCA keeps. It keeps at most half as many as there are second and further
        images of people, so that LDA can safely invert the scatter within people.

    Attributes
    ----------
    mean_, axes_ : (d,) and (axes, d) arrays
        The mean face, and the directions that best separate the training people.
    """

    def __init__(self, components: int = 200) -> None:
        self.components = check_scalar(components, "components", Integral, min_val=1)

    def _learn(self, x: np.ndarray, people: Any) -> None:
        codes, distinct = training_labels(people, len(x))
        _require_variation_within(x, codes)
        mean, axes, _ = fit_pca(x, min(self.components, (len(x) - len(distinct) + 1) // 2))
        with warnings.catch_warnings():  # few images of many people look like a regression to it
            warnings.filterwarnings("ignore", "The number of unique classes")
            lda = LinearDiscriminantAnalysis().fit(((x - mean) @ axes.T).astype(np.float64), codes)
        directions = lda.scalings_.T[: len(distinct) - 1]
        self.mean_, self.axes_ = mean, (directions @ axes).astype(np.float32)

    def scores(self, probes: Any, gallery: Any) -> np.ndarray:
        """The cosines, (probes, gallery); higher is more alike."""
        return cosine_similarity(*for_both(self.project, probes, gallery))


class GaborFisherfaces(Fisherfaces):
    """Gabor PCA+LDA, after Liu and Wechsler: `Fisherfaces` on jets' magnitudes 8 pixels apart."""

    def _features(self, crop: np.ndarray) -> np.ndarray:
        return normalize(np.abs(GaborBank().transform(crop, stride=8)))


class SubspaceBIC(_Rival):
    """Moghaddam's BIC on differences of images, with Teixeira's score (GW Eq. 1-2).

    It suits studio photos only. In everyday photos, one person's pixels differ nearly as much as
    two people's. The two brackets of Eq. 2 then cancel, and since each has its own axes, what is
    left is mostly the error of those axes. `JointBayesian` gives both classes the same axes.

    Parameters
    ----------
    components
        How many principal axes the differences within people keep, but at most half as many as
        there are second and further images. Those between people keep a fifth of that.
    pairs
        From how many pairs, at most, each class is learned. They are drawn with a fixed seed,
        and taken in both orders.

    Attributes
    ----------
    intrapersonal_, extrapersonal_ : SubspaceGaussian
        The Gaussian of the differences within a person, and that between people.
    """

    intrapersonal_: SubspaceGaussian
    extrapersonal_: SubspaceGaussian

    def __init__(self, components: int = 100, pairs: int = 1000) -> None:
        self.components = check_scalar(components, "components", Integral, min_val=0)
        self.pairs = check_scalar(pairs, "pairs", Integral, min_val=1)

    def _learn(self, x: np.ndarray, people: Any) -> None:
        codes, distinct = training_labels(people, len(x))
        _require_variation_within(x, codes)
        same, gaussians = codes[:, None] == codes, []
        within = min(self.components, (len(x) - len(distinct)) // 2)
        for kind, count in ((same, within), (~same, within // 5)):
            pairs = np.flatnonzero(np.triu(kind, 1))
            drawn = np.random.default_rng(0).choice(pairs, min(self.pairs, len(pairs)), False)
            differences = x[drawn // len(x)] - x[drawn % len(x)]
            both_orders = np.vstack([differences, -differences])
            gaussians.append(SubspaceGaussian(count).fit(both_orders))
        self.intrapersonal_, self.extrapersonal_ = gaussians

    def scores(self, probes: Any, gallery: Any) -> np.ndarray:
        """S_T of Eq. 2, (probes, gallery); higher is more alike."""
        self._require_current_fit()
        centred = partial(self._centred, mean=self.intrapersonal_.mean_)
        rows, columns = for_both(centred, probes, gallery)

        def bracket(gaussian: SubspaceGaussian) -> np.ndarray:
            # Differences in both orders have mean 0, so whitening W is linear, and the bracket
            # ‖W(a - b)‖² is ‖Wa - Wb‖²: each face is whitened once, not each pair.
            a, b = gaussian.whiten(rows), gaussian.whiten(columns)
            return euclidean_distances(a, b, squared=True)

        return -bracket(self.intrapersonal_) + bracket(self.extrapersonal_)


class LGBPHS(Untrained, _Rival):
    """Local Gabor binary pattern histogram sequences, after Zhang and others. Nothing is learned.

    Each of the 40 magnitude images, at every second pixel, becomes local binary patterns, which
    are counted in square blocks. The score is the intersection of two faces' histograms.

    Parameters
    ----------
    bins
        How many bins a histogram has: a power of 2, from 2 to 256.
    block
        How many patterns lie along a block's side, from 1 to 15.
    """

    def __init__(self, bins: int = 16, block: int = 4) -> None:
        if bins not in (2, 4, 8, 16, 32, 64, 128, 256):
            raise ValueError(f"bins is a power of 2, from 2 to 256; got {bins}.")
        self.bins = bins
        self.block = check_scalar(block, "block", Integral, min_val=1, max_val=15)

    def scores(self, probes: Any, gallery: Any) -> np.ndarray:
        """The intersections, (probes, gallery), from 0 to 1; higher is more alike."""
        (first, shape), (second, other_shape) = for_both(self._describe, probes, gallery)
        rows, columns = for_both(np.array, first, second)
        _require_same_size(shape, other_shape)
        _require_same_size(rows.shape[1], columns.shape[1])
        if not rows.dtype == columns.dtype == np.uint8:
            raise ValueError("These rows are not LGBPHS's histograms: use its own describe().")
        batches = tqdm(list(gen_batches(len(rows), 8)), delay=3, leave=False)
        return np.vstack([_intersect(rows[batch], columns) for batch in batches]) / rows[0].sum()

    def _features(self, crop: np.ndarray) -> np.ndarray:
        """The sequence of histograms, as uint8 counts."""
        magnitudes = np.abs(np.moveaxis(GaborBank().transform(crop, stride=2), -1, 0))
        padded = np.pad(magnitudes, ((0, 0), (1, 1), (1, 1)), "edge")
        wavelets, height, width = magnitudes.shape
        patterns = np.zeros(magnitudes.shape, np.uint8)
        # The nearest neighbours are the highest bits, which coarse bins keep.
        for y, x in ((0, 1), (1, 2), (2, 1), (1, 0), (0, 0), (0, 2), (2, 2), (2, 0)):
            patterns += patterns + (padded[:, y : y + height, x : x + width] > magnitudes)
        wavelet, row, column = np.ogrid[:wavelets, :height, :width]
        shape = wavelets, -(-height // self.block), -(-width // self.block)
        block = (wavelet * shape[1] + row // self.block) * shape[2] + column // self.block
        index = block * self.bins + patterns // (256 // self.bins)
        return np.bincount(index.ravel(), minlength=np.prod(shape) * self.bins).astype(np.uint8)


@compiled(nogil=True)
def _intersect(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Σ_k min(a_k, b_k) for each two rows of counts."""
    shared = np.empty((len(rows), len(columns)), np.float32)
    for c in range(len(columns)):
        for r in range(len(rows)):
            total = np.uint32(0)
            for k in range(rows.shape[1]):
                total = np.uint32(total + min(rows[r, k], columns[c, k]))
            shared[r, c] = total
    return shared


def _require_same_size(*sizes: Any) -> None:
    """Raise if the sizes differ. None is unknown, and goes with any."""
    if len(set(sizes) - {None}) > 1:
        raise ValueError(
            "Training, probe and gallery images must all have the same size. For photos, find "
            "the faces first: gl.FaceFinder.pretrained().find(image)."
        )


def _require_variation_within(x: np.ndarray, people: np.ndarray) -> None:
    _, first = np.unique(people, return_index=True)
    if np.array_equal(x, x[first[people]]):
        raise ValueError("Each person's images are copies of one: give different photos of them.")
