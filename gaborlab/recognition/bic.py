"""The Bayesian intrapersonal/extrapersonal classifier on graphs (GW §2.2 and §6.6)."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from gaborlab.checks import as_labels
from gaborlab.gabor.graph import Graph, as_graphs
from gaborlab.gaussian import DiagonalGaussian
from gaborlab.recognition.comparisons import COMPARISONS, Comparison, Function, as_comparisons
from gaborlab.recognition.pairs import Blocks, map_strips
from gaborlab.recognition.scorer import GraphScorer, as_probes_and_gallery
from gaborlab.storage import MODELS


def bic_score(same: DiagonalGaussian, different: DiagonalGaussian, x: np.ndarray) -> np.ndarray:
    """S_BIC (Eq. 31) of vectors x, (..., N): Eq. 3 for one person less that for two, over N."""
    return (same.score(x) - different.score(x)) / x.shape[-1]


class BIC(GraphScorer):
    """Is the comparison of two graphs more like those of one person, or like those of two?

    Parameters
    ----------
    comparison
        A name as for `GraphSimilarity`, a function of two graphs that returns a vector, or a list
        of these, whose scores are summed (Eq. 32).
    shrinkage
        How far, from 0 to 1, each variance is moved towards the mean variance of its class.
        GW use none. It helps when there are few pairs to learn from.

    Attributes
    ----------
    intrapersonal_, extrapersonal_ : list of DiagonalGaussian
        For each comparison function, the Gaussian of its x over pairs of one person, and over
        pairs of two people.
    layout_, bank_, frame_
        Those of the training graphs. Other graphs are refused.
    """

    intrapersonal_: list[DiagonalGaussian]
    extrapersonal_: list[DiagonalGaussian]

    def __init__(
        self, comparison: Function | Sequence[Function] = "canberra", shrinkage: float = 0.0
    ) -> None:
        as_comparisons(comparison)  # each of these two refuses a wrong value
        DiagonalGaussian(shrinkage)
        self.comparison = comparison
        self.shrinkage = shrinkage

    @classmethod
    def pretrained(cls, comparison: str | Sequence[str] = "canberra") -> Self:
        """The BIC that was learned from London's neutral and smiling photos.

        Parameters
        ----------
        comparison
            A name in `COMPARISONS`, or a list of them.
        """
        wanted = as_comparisons(comparison)
        if any(function not in COMPARISONS.values() for function in wanted):
            raise ValueError("Only GW's seven functions are pretrained: use BIC(function).fit().")
        model = cls.load(MODELS / "bic.npz")
        places = [as_comparisons(model.comparison).index(function) for function in wanted]
        model.comparison = model.settings_["comparison"] = comparison
        model.intrapersonal_ = [model.intrapersonal_[place] for place in places]
        model.extrapersonal_ = [model.extrapersonal_[place] for place in places]
        return model

    def fit(
        self, graphs: Any, people: Any, *, across: Any = None, pairs: ArrayLike | None = None
    ) -> Self:
        """Learn the two Gaussians (Eq. 5-6) from all pairs, or from chosen ones (§8.3).

        Parameters
        ----------
        graphs
            n graphs or faces.
        people
            One label for each.
        across
            Each graph's condition, such as controlled or uncontrolled. Only pairs whose
            conditions differ are kept.
        pairs : (n, n) bool array
            The pairs to keep, marked in either order.
        """
        graphs = as_graphs(graphs)
        codes, _ = as_labels(people, len(graphs))
        chosen = _chosen_pairs(len(graphs), across, pairs)
        learned = [
            self._fit_classes(comparison, graphs, codes, chosen)
            for comparison in as_comparisons(self.comparison)
        ]
        self.intrapersonal_, self.extrapersonal_ = map(list, zip(*learned, strict=True))
        self._record_kind(graphs)
        self._record_training(graphs)
        return self

    def scores(self, probes: Any, gallery: Any) -> np.ndarray:
        """S_BIC (Eq. 31), summed over the comparison functions (Eq. 32).

        Parameters
        ----------
        probes, gallery
            Graphs or faces.

        Returns
        -------
        (probes, gallery) float32 array
            Higher is more alike.
        """
        return self._total(bic_score, probes, gallery)

    def distances(self, probes: Any, gallery: Any) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's mean (x - μ)² / σ² from either class: the two halves of Eq. 31.

        Returns
        -------
        intrapersonal, extrapersonal : (probes, gallery) float32 arrays
            A typical member of a class lies at 1 for each comparison function. The score is the
            second distance less the first.
        """
        inner = self._total(lambda same, _, x: -same.score(x) / x.shape[-1], probes, gallery)
        outer = self._total(lambda _, other, x: -other.score(x) / x.shape[-1], probes, gallery)
        return inner, outer

    def outliers(self, probes: Any, gallery: Any, limit: float = 3.0) -> np.ndarray:
        """Which pairs are like neither class (§2.2), as when one graph is not on a face.

        Parameters
        ----------
        probes, gallery
            Graphs or faces.
        limit
            A pair is an outlier if both its `distances` are over this many times the typical one.

        Returns
        -------
        (probes, gallery) bool array
        """
        if not limit > 0:
            raise ValueError(f"limit is a multiple of the typical distance, above 0; got {limit}.")
        return np.minimum(*self.distances(probes, gallery)) > limit * len(self.intrapersonal_)

    def terms(self, graph: Any, other: Any) -> np.ndarray:
        """Each component's part of the score of `graph` against `other`.

        The parts come in the order of `gl.compare`, as one flat array.
        """
        (graph,), (other,) = self._checked([graph], [other])
        parts = []
        for comparison, same, different in self._classes():
            x = comparison(graph, other)
            parts.append((same.terms(x) - different.terms(x)) / len(x))
        return np.concatenate(parts)

    def _total(self, score: Callable[..., np.ndarray], probes: Any, gallery: Any) -> np.ndarray:
        """Eq. 32: each pair's `score(same, different, x)`, summed over the comparison functions."""
        probes, gallery = self._checked(probes, gallery)
        matrices = (
            comparison.matrix(partial(score, same, different), probes, gallery)
            for comparison, same, different in self._classes()
        )
        return reduce(operator.iadd, matrices)  # in place, as a matrix may take a gigabyte

    def _classes(self) -> Iterator[tuple[Comparison, DiagonalGaussian, DiagonalGaussian]]:
        """Each comparison function with its intrapersonal and its extrapersonal Gaussian."""
        comparisons = as_comparisons(self.comparison)
        return zip(comparisons, self.intrapersonal_, self.extrapersonal_, strict=True)

    def _checked(self, probes: Any, gallery: Any) -> tuple[list[Graph], list[Graph]]:
        self._require_current_fit()
        probes, gallery = as_probes_and_gallery(probes, gallery)
        self._require_kind(probes + gallery)
        return probes, gallery

    def _fit_classes(
        self, comparison: Comparison, graphs: list[Graph], people: np.ndarray, chosen: np.ndarray
    ) -> tuple[DiagonalGaussian, DiagonalGaussian]:
        """The Gaussians of x over the chosen pairs of one person and of two, each pair once."""
        index = np.arange(len(graphs))

        def fit_strip(blocks: Blocks) -> tuple[DiagonalGaussian, DiagonalGaussian]:
            same, different = DiagonalGaussian(), DiagonalGaussian()
            for rows, columns, x in blocks:
                used = (index[rows, None] < index[columns]) & chosen[rows, columns]
                one_person = people[rows, None] == people[columns]
                vectors = x.reshape(used.size, -1)
                same.partial_fit(vectors[(used & one_person).ravel()])  # they are few
                different.partial_fit(vectors, where=(used & ~one_person).ravel())
            return same, different

        same, different = DiagonalGaussian(self.shrinkage), DiagonalGaussian(self.shrinkage)
        for strip in map_strips(fit_strip, comparison.equation, comparison.features(graphs)):
            same.merge(strip[0])
            different.merge(strip[1])
        if min(same.count_, different.count_) < 2:
            raise ValueError(
                "BIC needs at least 2 pairs of images of one person and 2 pairs of different "
                f"people; got {same.count_} and {different.count_}. Give two or more images a "
                "person, of two or more people, or use BIC.pretrained()."
            )
        return same, different


def _chosen_pairs(count: int, across: Any, pairs: ArrayLike | None) -> np.ndarray:
    """The symmetric mask, (count, count), of the pairs that `BIC.fit` is to learn from."""
    chosen = np.broadcast_to(True, (count, count))
    if pairs is not None:
        mask = np.asarray(pairs)
        if mask.shape != chosen.shape or not np.array_equal(mask, mask.astype(bool)):
            raise ValueError(
                f"pairs is a {count} x {count} mask of True and False; got shape {mask.shape} "
                f"and type {mask.dtype}."
            )
        chosen = np.logical_or(mask, mask.T)
    if across is not None:
        conditions, _ = as_labels(across, count)
        chosen = chosen & (conditions[:, None] != conditions)
    return chosen
