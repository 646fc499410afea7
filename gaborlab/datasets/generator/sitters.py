"""The real photos that a face model learns from."""

from collections.abc import Iterable

import numpy as np

from gaborlab.datasets.public import london
from gaborlab.datasets.sources import ImageFile, LazyImages
from gaborlab.io.landmarks import read_landmarks


def london_sitters(people: Iterable[str] | None = None) -> tuple[LazyImages, np.ndarray]:
    """The neutral photos of these London people, or of all, and their (n, 189, 2) points."""
    data = london().filter(expression="neutral")
    if people is not None:
        data = data.filter(person=list(people))
    paths = [source.path for source in data.sources if isinstance(source, ImageFile)]
    return data.images, np.array([read_landmarks(path.with_suffix(".tem")) for path in paths])
