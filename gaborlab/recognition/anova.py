"""KMH: what disturbs the wavelets, which of them tell people apart, and their weights."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from gaborlab.checks import as_image, as_labels, as_points, require_fitted
from gaborlab.compiling import compiled
from gaborlab.gabor.graph import as_graphs
from gaborlab.gabor.jets import normalize
from gaborlab.recognition.comparisons import wavelet_distances
from gaborlab.recognition.pairs import pair_matrix
from gaborlab.recognition.scorer import GraphScorer, as_probes_and_gallery, training_labels

PERFECT = 1e15  # the F of a feature that varies between people and never within one


@compiled(nogil=True)
def sums_of_squares(x: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's sums of squares (between, within) the groups of rows, numbered from 0.

    With n_g rows and the mean m_g in group g, and the mean m over all rows, these are
    Σ_g n_g (m_g - m)² and Σ_i (x_i - m_g(i))².
    """
    (rows, columns), sizes = x.shape, np.bincount(groups)
    origin = x[0].astype(np.float64)  # measured from here, a constant column gives exactly 0
    means, mean = np.zeros((len(sizes), columns)), np.zeros(columns)
    for i in range(rows):
        g = groups[i]
        for j in range(columns):
            means[g, j] += x[i, j] - origin[j]
    for g in range(len(sizes)):
        mean += means[g] / rows
        means[g] /= sizes[g]

    between, within = np.zeros(columns), np.zeros(columns)
    for g in range(len(sizes)):
        between += sizes[g] * (means[g] - mean) ** 2
    for i in range(rows):
        g = groups[i]
        for j in range(columns):
            within[j] += (x[i, j] - origin[j] - means[g, j]) ** 2
    if not np.isfinite(within).all():
        raise ValueError("The features hold NaN or infinite values: leave those images out.")
    return between, within


def f_values(features: Any, people: Any) -> np.ndarray:
    """One-way ANOVA of each feature: its variance between people over that within a person.

    Parameters
    ----------
    features : (n, ...) array, or n graphs or faces
        Of graphs and faces, the magnitudes are taken, (nodes, wavelets).
    people
        One label for each image.

    Returns
    -------
    (...) array
        The F-values of KMH §3.2. They are finite: 0 for a constant feature, and 1e15 for one
        that varies only between people.

    Examples
    --------
    >>> f_values([[1, 5], [3, 5], [7, 5], [9, 5]], ["a", "a", "b", "b"]).tolist()
    [18.0, 0.0]
    """
    x = as_features(features)
    codes, distinct = training_labels(people, len(x))
    between, within = sums_of_squares(x.reshape(len(x), -1), codes)
    variance_between = between / (len(distinct) - 1)
    variance_within = within / (len(x) - len(distinct))
    floor = np.maximum(variance_between / PERFECT, np.finfo(float).tiny)
    return (variance_between / np.maximum(variance_within, floor)).reshape(x.shape[1:])


def f_weights(f: ArrayLike, exponent: float = 1.0) -> np.ndarray:
    """The weights F ** exponent of KMH §3.4, scaled to a mean of 1.

    Parameters
    ----------
    f
        F-values, of any shape. A constant or perfect feature counts as ten times beyond the most
        extreme of the others.
    exponent
        KMH use 1 and 3, and -1 for their reciprocal weights. 0 weights all features alike.

    Returns
    -------
    array
        Of the shape of `f`, and finite for any exponent.

    Examples
    --------
    >>> f_weights([1, 3], 1).tolist(), f_weights([1, 3], -1).tolist()
    ([0.5, 1.5], [1.5, 0.5])
    """
    values = np.asarray(f, np.float64)
    if not (values >= 0).all() or not np.isfinite(exponent):
        raise ValueError("F-values are 0 or more, never NaN, and the exponent is finite.")
    usual = values[(values > 0) & (values < PERFECT / 2)]
    low, high = (usual.min(), usual.max()) if usual.size else (1, 1)
    values = np.clip(values, low / 10, high * 10)
    weights = (values / (values.max() if exponent > 0 else values.min())) ** exponent
    return weights / weights.mean()


def condition_variance(features: Any, people: Any, conditions: Any) -> dict[str, np.ndarray]:
    """The variance that each condition causes in each feature (KMH §3.1).

    It is the variance among images of one person that agree in all other conditions.

    Parameters
    ----------
    features : (n, ...) array, or n graphs or faces
        As for `f_values`.
    people
        One label for each image.
    conditions : dict or DataFrame
        For each condition's name, its level in each image.

    Returns
    -------
    dict of (...) arrays
        By the conditions' names. The "average variance" of Table 3 is an array's mean.

    Examples
    --------
    >>> design = {"light": [0, 0, 1, 1], "smile": [0, 1, 0, 1]}
    >>> variance = condition_variance([[0], [2], [10], [12]], ["a"] * 4, design)
    >>> variance["light"].tolist(), variance["smile"].tolist()
    ([50.0], [2.0])
    """
    x = as_features(features)
    person, _ = as_labels(people, len(x))
    if not isinstance(conditions, Mapping) and not hasattr(conditions, "columns"):
        raise TypeError('Name each condition, as in {"light": levels} or data.table[["light"]].')
    levels = {name: as_labels(conditions[name], len(x))[0] for name in conditions}
    variances = {}
    for name in levels:
        fixed = np.column_stack([person, *(levels[other] for other in levels if other != name)])
        cells, groups = np.unique(fixed, axis=0, return_inverse=True)
        if len(np.unique(np.column_stack([fixed, levels[name]]), axis=0)) == len(cells):
            raise ValueError(
                f"No two images of a person differ in {name!r} alone, so its variance is unknown. "
                "Give only the columns that were varied one at a time."
            )
        _, within = sums_of_squares(x.reshape(len(x), -1), groups.ravel())
        variances[name] = within.reshape(x.shape[1:]) / (len(x) - len(cells))
    return variances


def suppress_background(image: ArrayLike, points: ArrayLike, fade: float = 6.0) -> np.ndarray:
    """Fade the background to the face's mean grey, so that the outer jets see only the face.

    KMH §3.1 do not describe their background suppression; this is our stand-in for it.

    Parameters
    ----------
    image : (H, W) array
        The photo, or an aligned face.
    points : (n, 2) array
        The landmarks, (x, y) in that image. All outside their convex hull is background.
    fade
        Over how many pixels outside the hull the image fades.

    Returns
    -------
    (H, W) float32 array
    """
    grey, xy = as_image(image), as_points(points)
    if len(xy) < 3 or np.linalg.matrix_rank(xy - xy[0]) < 2 or not fade > 0:
        raise ValueError("Give three or more points that are not in line, and a fade above 0.")
    y, x = np.ogrid[: grey.shape[0], : grey.shape[1]]
    outside = np.zeros(grey.shape)
    for normal_x, normal_y, offset in ConvexHull(xy).equations:
        np.maximum(outside, normal_x * x + (normal_y * y + offset), out=outside)
    if np.count_nonzero(outside == 0) < 4:
        raise ValueError("The points enclose none of the image: give (x, y) in its pixels.")
    mean = grey[outside == 0].mean()
    kept = 0.5 + 0.5 * np.cos(np.pi * np.minimum(outside / fade, 1))
    return (mean + kept * (grey - mean)).astype(np.float32)


def as_features(features: Any) -> np.ndarray:
    """Numbers, (n, ...), as they are; graphs or faces as their (n, nodes, wavelets) magnitudes."""
    first = next(iter(features), 0) if np.iterable(features) else 0
    if first is None or hasattr(first, "layout"):
        features = [graph.magnitudes for graph in as_graphs(features)]
    values = np.asarray(features)
    if values.dtype == object:  # a pandas column of arrays, or a table of mixed types
        values = np.array(values.tolist())
    if values.ndim == 0 or values.size == 0 or values.dtype.kind not in "buif":
        raise ValueError(
            "Give a list of graphs or faces, or real numbers with a row for each image "
            f"(np.abs of jets); got shape {values.shape} and type {values.dtype}."
        )
    return np.ascontiguousarray(values, np.float32 if values.dtype == np.float32 else np.float64)


def weighted_cosine(rows: np.ndarray, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Σ w a a' / √(Σ w a² · Σ w a'²) for each two rows of magnitudes: the cosine of √w a."""
    root = np.sqrt(weights)  # float64, as uneven weights bring all cosines near 1
    return normalize(root * rows) @ normalize(root * columns).T


def weighted_canberra(rows: np.ndarray, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """-Σ w D_ψ(a, a') for each two rows of magnitudes."""
    weighted_sum = partial(np.einsum, "i,pqi->pq", weights.astype(np.float32))
    return -pair_matrix(wavelet_distances, weighted_sum, rows[:, None], columns[:, None])


WEIGHTED = {"cosine": weighted_cosine, "canberra": weighted_canberra}


class WeightedSimilarity(GraphScorer):
    """S_G with each wavelet weighted by a power of its F-value (KMH §3.4).

    Only the F-values are learned, so the settings may be changed after `fit`.

    Parameters
    ----------
    comparison
        `cosine` is one weighted cosine over the whole graph, which for equal weights is S_G over
        the number of nodes. `canberra` is minus the weighted sum of D_ψ.
    exponent
        The weights are F ** exponent.
    keep
        How many wavelets, of all nodes, to keep: those with the highest F. None keeps all.
    worst
        Whether to keep those with the lowest F instead, as Table 5 also does.

    Attributes
    ----------
    f_values_ : (nodes, wavelets) array
        Each wavelet's F-value in the training set.
    layout_, bank_, frame_
        Those of the training graphs. Other graphs are refused.
    """

    f_values_: np.ndarray

    def __init__(
        self,
        comparison: str = "cosine",
        exponent: float = 1.0,
        keep: int | None = None,
        worst: bool = False,
    ) -> None:
        if comparison not in tuple(WEIGHTED):
            raise ValueError(f"Weights apply to 'cosine' or 'canberra'; got {comparison!r}.")
        if not np.isfinite(exponent):
            raise ValueError(f"exponent is a finite number; got {exponent}.")
        if keep is not None and not (keep >= 1 and keep % 1 == 0):
            raise ValueError(f"keep is a whole number of wavelets, 1 or more; got {keep!r}.")
        self.comparison = comparison
        self.exponent = exponent
        self.keep = keep
        self.worst = worst

    def fit(self, graphs: Any, people: Any) -> Self:
        """Learn the F-values.

        Parameters
        ----------
        graphs
            Graphs or faces, with two or more of some people.
        people
            One label for each.
        """
        graphs = as_graphs(graphs)
        f = f_values(graphs, people)
        self._best_or_worst(f)  # refuses too large a `keep` before anything is changed
        self.f_values_ = f
        self._record_kind(graphs)
        self._record_training([*graphs, *self.compress(graphs)])
        return self

    @property
    def kept_(self) -> np.ndarray:
        """Which wavelets of which nodes are kept: (nodes, wavelets) of bool."""
        require_fitted(self, "f_values_")
        return self._best_or_worst(self.f_values_)

    @property
    def weights_(self) -> np.ndarray:
        """(nodes, wavelets): a mean of 1 over the wavelets kept, and 0 for the others."""
        kept = self.kept_
        weights = np.zeros(kept.shape)
        weights[kept] = f_weights(self.f_values_[kept], self.exponent)
        return weights

    def compress(self, graphs: Any) -> np.ndarray:
        """The kept magnitudes of graphs or faces, which `scores` takes in their place.

        Returns
        -------
        (n, keep) float32 array
        """
        kept = self.kept_
        if isinstance(graphs, np.ndarray) and graphs.dtype != object:
            rows = as_features(graphs).astype(np.float32)
            if rows.shape[1:] != (kept.sum(),) or not np.isfinite(rows).all():
                raise ValueError(
                    f"Compressed graphs are finite, of shape (n, {kept.sum()}); got {rows.shape}."
                )
            return rows
        graphs = as_graphs(graphs)
        self._require_kind(graphs)
        return np.array([graph.magnitudes[kept] for graph in graphs], np.float32)

    def scores(self, probes: Any, gallery: Any) -> np.ndarray:
        """The weighted similarity.

        Parameters
        ----------
        probes, gallery
            Graphs, faces, or the result of `compress`.

        Returns
        -------
        (probes, gallery) array
            Higher is more alike.
        """
        if not isinstance(probes, np.ndarray) and not isinstance(gallery, np.ndarray):
            probes, gallery = as_probes_and_gallery(probes, gallery)
        weights = self.weights_[self.kept_]
        return WEIGHTED[self.comparison](self.compress(probes), self.compress(gallery), weights)

    def _best_or_worst(self, f: np.ndarray) -> np.ndarray:
        if self.keep is not None and self.keep > f.size:
            raise ValueError(f"keep is a whole number from 1 to {f.size}; got {self.keep}.")
        rank = np.argsort(f if self.worst else -f, axis=None, kind="stable").argsort()
        return rank.reshape(f.shape) < (self.keep or f.size)
