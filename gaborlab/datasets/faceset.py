"""The one type of data set: images, who is in each, and what else is known about them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gaborlab.checks import as_labels
from gaborlab.datasets.sources import LazyImages, Mirrored, as_sources, positions
from gaborlab.gabor.layout import Layout

EYE_COLUMNS = ["left_x", "left_y", "right_x", "right_y"]


class FaceSet:
    """Images of faces, with a table that has one row an image.

    `sources` are paths, arrays or `Source` objects. `table` is a DataFrame or dict with the column
    `person` and any conditions, or just the people. `landmarks` is (n, nodes, 2) in the order of
    `layout`, with NaN for an image that has none. `masks` are callables that give the head's mask.

    >>> data = FaceSet(np.zeros((3, 8, 8)), {"person": ["a", "a", "b"], "take": [1, 2, 1]})
    >>> data.filter(take=1).people.tolist()
    ['a', 'b']
    """

    def __init__(
        self,
        sources: Iterable[Any],
        table: Any,
        landmarks: ArrayLike | None = None,
        layout: Layout | None = None,
        masks: Iterable[Callable[[], np.ndarray]] | None = None,
        name: str = "faces",
        credit: str = "",
    ):
        self.sources = as_sources(sources)
        columns = table if isinstance(table, pd.DataFrame | Mapping) else {"person": table}
        self.table = pd.DataFrame(columns).reset_index(drop=True)
        if "person" not in self.table:
            raise ValueError(f"The table needs a column 'person'; it has {list(self.table)}.")
        as_labels(self.table["person"].tolist(), len(self))
        self.landmarks = None if landmarks is None else np.array(landmarks, np.float64)
        if self.landmarks is not None:
            shape = self.landmarks.shape
            if len(shape) != 3 or shape[::2] != (len(self), 2):
                raise ValueError(f"Landmarks have shape ({len(self)}, nodes, 2); got {shape}.")
        self.masks = None if masks is None else LazyImages(as_sources(masks))
        self.layout, self.name, self.credit = layout, name, credit

    @property
    def images(self) -> LazyImages:
        """The (H, W) float32 images, each read or drawn when asked for."""
        return LazyImages(self.sources)

    @property
    def people(self) -> np.ndarray:
        """Who is in each image."""
        return self.table["person"].to_numpy()

    @property
    def labelled(self) -> np.ndarray:
        """Which images have landmarks, as a mask."""
        if self.landmarks is None:
            return np.zeros(len(self), bool)
        return np.isfinite(self.landmarks).all(axis=(1, 2))

    @property
    def eyes(self) -> np.ndarray:
        """(n, 2, 2) left and right eye: from the table, else the landmarks, else NaN."""
        eyes = self.table.reindex(columns=EYE_COLUMNS).to_numpy(float).reshape(-1, 2, 2)
        if self.landmarks is not None and self.layout is not None:
            corners = self.landmarks[:, np.reshape(self.layout.eye_corners, (2, -1))]
            return np.where(np.isnan(eyes), corners.mean(axis=2), eyes)
        return eyes

    def __len__(self) -> int:
        return len(self.sources)

    def __iter__(self) -> NoReturn:
        raise TypeError("Loop over data.images or data.people; gl.find_faces(data) gives faces.")

    def __getitem__(self, selection: Any) -> "FaceSet":
        """The rows that an index, a slice, a mask or a list of indices picks, as a data set."""
        rows = positions(selection, len(self))
        return FaceSet(
            [self.sources[row] for row in rows],
            self.table.iloc[rows],
            None if self.landmarks is None else self.landmarks[rows],
            self.layout,
            None if self.masks is None else self.masks[rows],
            self.name,
            self.credit,
        )

    def filter(self, **wanted: Any) -> "FaceSet":
        """The rows in which each named column has the given value, or one of a list of values."""
        keep = np.ones(len(self), bool)
        for column, value in wanted.items():
            if column not in self.table:
                raise ValueError(f"No column {column!r}; choose from {list(self.table)}.")
            values = list(value) if pd.api.types.is_list_like(value) else [value]
            matches = self.table[column].isin(values).to_numpy()
            if values and len(self) and not matches.any():
                known = self.table[column].drop_duplicates().head(10).tolist()
                raise ValueError(f"No image has {column}={value!r}; its values include {known}.")
            keep &= matches
        return self[keep]

    def split(self, train: float = 0.5, seed: int = 0) -> tuple["FaceSet", "FaceSet"]:
        """A random (training, test) split by person. `train` is a count or a fraction of people."""
        codes, people = as_labels(self.people, len(self))
        count = round(train * len(people)) if train < 1 else train
        if count != int(count) or not 0 < count < len(people):
            raise ValueError(
                f"Cannot split {len(people)} people with train={train}: give a count or a "
                "fraction that leaves somebody on each side."
            )
        in_training = np.random.default_rng(seed).permutation(len(people))[codes] < count
        return self[in_training], self[~in_training]

    def __repr__(self) -> str:
        return (
            f"<FaceSet {self.name!r}: {len(self)} images of {self.table['person'].nunique()} "
            f"people, {self.labelled.sum()} with landmarks; columns {list(self.table)}>"
        )

    def _repr_png_(self) -> bytes:
        from gaborlab import plots

        return plots.to_png(self)
