"""The faces that a lesson runs on. One line at its top chooses them."""

import os
from pathlib import Path
from typing import Any

import numpy as np

import gaborlab as gl
from gaborlab.datasets import FaceSet


def dataset(
    source: str | os.PathLike,
    design: str = "varied",
    *,
    people: int = 20,
    images: int | None = None,
    **settings: Any,
) -> FaceSet:
    """The faces that `source` names: "synthetic", "orl", "london", or a folder of photos.

    Real sets are cut to the first `people`, and to `images` of each, to keep a lesson quick.
    `design` and `settings` go to `datasets.synthetic`; real sets ignore them.
    """
    name = source.strip().lower() if isinstance(source, str) else None
    if name == "synthetic":
        return gl.datasets.synthetic(design, people=people, images=images, **settings)
    if name in ("orl", "london"):
        data = gl.datasets.orl() if name == "orl" else gl.datasets.london()
    elif Path(source).expanduser().exists():
        data = gl.datasets.folder(Path(source).expanduser())
    else:
        raise FileNotFoundError(
            f'There is no folder {str(source)!r}: choose "synthetic", "orl", "london", or the '
            "path of a folder with one subfolder of photos for each person."
        )
    by_person = data.table.groupby("person", sort=False)
    wanted = (by_person.ngroup() < people) & (by_person.cumcount() < (images or len(data)))
    return data[wanted.to_numpy()]


def faces(data: FaceSet) -> list[Any]:
    """A `Face` for each image: at its known landmarks, else where the pretrained finder puts it."""
    known = data.labelled & (data.layout == gl.LONDON)
    found = iter(gl.find_faces(data[~known], best_guess=True) if not known.all() else [])
    landmarks = np.asarray(data.landmarks)
    return [
        gl.Face.from_landmarks(data.images[row], landmarks[row]) if known[row] else next(found)
        for row in range(len(data))
    ]


def faces_and_people(data: FaceSet) -> tuple[list[Any], np.ndarray]:
    """`faces(data)` and whose they are, without the photos that could not be read."""
    found = faces(data)
    kept = [row for row, face in enumerate(found) if face is not None]
    return [found[row] for row in kept], data.people[kept]


def portraits(source: str | os.PathLike, people: int = 2) -> list[Any]:
    """The `Face` in each person's first photo. Synthetic ones are frontal, neutral and sharp."""
    upright = dict.fromkeys(["yaw", "pitch", "angle", "blur", "noise"], 0)
    plain = upright | {"scale": 1, "expression": "neutral", "background": "white"}
    data = dataset(source, "varied", people=people, images=1, **plain)
    if len(data) < min(people, 2):  # a folder of one person: their other photos stand in
        data = dataset(source, people=1, images=people)
    found = [face for face in faces(data) if face is not None]
    if len(found) < min(people, 2):
        raise ValueError(f"This lesson needs at least 2 photos of faces: add some to {source}.")
    return found
