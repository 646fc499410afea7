"""The album that notebook 7 starts from, and its checks."""

import os

import numpy as np

import gaborlab as gl
from gaborlab.course.data import dataset
from gaborlab.course.exercise import Exercise
from gaborlab.datasets import Album, FaceSet

NAMES = "ABCDEFGHIJKL"


def open_album(folder: str | os.PathLike, source: str | os.PathLike) -> Album:
    """The album in `folder`, with all photos that `source` names. Synthetic ones only stand in."""
    if str(source).strip().lower() == "synthetic":
        return Album(folder, stand_ins=stand_ins())
    return Album(folder, dataset(source, people=10**6))


def stand_ins() -> FaceSet:
    """Three snapshots each of twelve invented people, a group, and a picture without a face."""
    mood: dict = {"shape": (240, 240), "angle": (-12, 12), "expression": ["neutral", "smile"]}
    snapshots = gl.datasets.synthetic("wild", people=len(NAMES), images=3, seed=707, **mood)
    others = [gl.datasets.group_photo((0.55, 0.95, 0.57))[0], gl.datasets.no_faces()["coffee"]]
    people = [f"Person {name}" for name in [*np.repeat(list(NAMES), 3), "M"]]
    return FaceSet([*snapshots.sources, *others], [*people, ""])


false_alarms = Exercise(
    lambda crowd, listed, far: crowd * (1 - (1 - far) ** listed),
    cases=lambda: [(50_000, 100, 0.001), (2_000, 1_000, 0.001), (300, 5, 0.01)],
    mistakes={
        "That counts false matches, and one person can have several. Count the people: what is "
        "the chance to match nobody on the list?": lambda crowd, listed, far: crowd * listed * far,
        "Each person is compared with everyone on the list.": lambda crowd, listed, far: (
            crowd * far
        ),
        "Those are the people who get through.": lambda crowd, listed, far: (
            crowd * (1 - far) ** listed
        ),
        "That is one person's chance. How many people?": lambda crowd, listed, far: (
            1 - (1 - far) ** listed
        ),
    },
    hint="A stranger passes one comparison with probability 1 - far, and must pass them all.",
    moral="With 50,000 people, a list of 100 and a rate of 0.1%, about 4,760 are stopped wrongly.",
)
