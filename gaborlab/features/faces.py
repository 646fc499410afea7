"""Photos of faces as rows of magnitudes, for any of scikit-learn's classifiers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from tqdm.auto import tqdm

from gaborlab.checks import require_found
from gaborlab.datasets.batch import find_faces
from gaborlab.datasets.faceset import FaceSet
from gaborlab.estimator import Estimator
from gaborlab.finding.face import Face
from gaborlab.gabor.graph import DEFAULT_BANK, as_graphs
from gaborlab.gabor.wavelets import GaborBank, require_bank


class GraphFeatures(TransformerMixin, Estimator):
    """The magnitudes of each face's graph: the first step of a scikit-learn `Pipeline`.

    It learns nothing. Follow it with `SelectKBest(gl.f_values)` to keep the wavelets with the
    highest F-values, as KMH do.

    Parameters
    ----------
    bank
        The wavelets.
    nodes
        The nodes to keep, as for `Layout.indices`, such as ["eyes", "brows"]. None keeps all.
    """

    def __init__(self, bank: GaborBank = DEFAULT_BANK, nodes: Any = None) -> None:
        require_bank(bank)
        self.bank = bank
        self.nodes = nodes

    def fit(self, photos: Any = None, y: Any = None) -> Self:
        """Do nothing, as there is nothing to learn."""
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def transform(self, photos: Any) -> np.ndarray:
        """A row for each photo or face.

        Parameters
        ----------
        photos
            A list of paths or arrays, or a data set: the pretrained finder finds their faces, which
            are cached. A photo without a face is refused, as a row must not go missing. Or a list
            of faces, as from `gl.find_faces`, which may use any finder and is quicker.

        Returns
        -------
        (photos, nodes × J) float32 array
            Node after node, each jet of unit length.
        """
        faces = tqdm(_faces(photos), "Taking jets", leave=False, delay=3)
        graphs = as_graphs(
            [face.graph if face.bank == self.bank else face.graph_with(self.bank) for face in faces]
        )
        kept = graphs[0].layout.indices(slice(None) if self.nodes is None else self.nodes)
        return np.array([graph.magnitudes[kept].ravel() for graph in graphs], np.float32)


def _faces(photos: Any) -> list[Face]:
    """Faces as they are, and the faces of photos."""
    if isinstance(photos, Iterator):  # such as `Path.glob`: looking at an item would use it up
        photos = list(photos)
    faces = list(photos) if _are_faces(photos) else find_faces(photos)
    for position, face in enumerate(faces):
        require_found(face, position)
    return faces


def _are_faces(items: Any) -> bool:
    """Whether the items are faces, and not photos. What is neither is refused."""
    if isinstance(items, FaceSet):
        return False
    first = next(iter(items), None)
    if isinstance(first, FaceSet):
        raise TypeError("scikit-learn cannot split a data set: pass gl.find_faces(data) for it.")
    if hasattr(first, "jets"):
        raise TypeError("Got graphs, whose wavelets are fixed: pass the faces, or the photos.")
    return isinstance(first, Face | None)
