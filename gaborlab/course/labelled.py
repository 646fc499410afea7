"""Faces with their names, for the lessons on recognition."""

from typing import Any

import numpy as np

from gaborlab.course.data import faces
from gaborlab.datasets import FaceSet


def faces_and_people(data: FaceSet) -> tuple[list[Any], np.ndarray]:
    """`faces(data)` and whose they are, without the photos that could not be read."""
    found = faces(data)
    kept = [row for row, face in enumerate(found) if face is not None]
    return [found[row] for row in kept], data.people[kept]
