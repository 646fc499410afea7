"""The photos of an evaluation: who is in each, their faces, and which are copies of others."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import gaborlab as gl
from gaborlab.checks import as_labels
from gaborlab.datasets.faceset import FaceSet
from gaborlab.io.lists import EYE_COLUMNS
from gaborlab.recognition.scorer import digest

MOST_FACES = 1000  # that are held at once, at about 200 kB each
SAME_SPOT = 28  # pixels of the aligned frame, or half the distance of the pupils

Feature = Callable[[Any], Any]  # what a method needs of one face


class Origin(NamedTuple):
    """Which photo an item comes from, and which of that photo's faces it is."""

    photo: int
    pose: Any = None  # of a face
    jets: int = 0  # the digest of a graph's, as a graph has no pose

    def is_same_face(self, other: Origin) -> bool:
        """Whether two items from one photo show one face, and not two of a group."""
        if self.pose is None or other.pose is None:
            return self.jets == other.jets
        apart = np.hypot(self.pose.x - other.pose.x, self.pose.y - other.pose.y)
        return apart < SAME_SPOT * self.pose.scale


class Photos:
    """A data set, or a list of faces with their people.

    `people` numbers each row's person, and `labels` holds the rows' own labels.
    """

    def __init__(self, faces: Any, people: Any) -> None:
        if isinstance(faces, str) or not hasattr(faces, "__len__"):
            raise TypeError(f"Got {faces!r}: pass a list of faces, or gl.datasets.folder(path).")
        if len(faces) == 0:
            raise ValueError("There are no faces to evaluate on.")
        if isinstance(faces, FaceSet) and people is None:
            require_names(faces)
            people = faces.people
        self.source = faces.to_numpy() if isinstance(faces, pd.DataFrame) else faces
        self.people, self.names = as_labels(people, len(faces))
        self.labels = self.names[self.people]
        self.origins: list[Origin | None] = []

    def column(self, name: str) -> Any:
        """A column of the data set's table."""
        columns = list(self.source.table) if isinstance(self.source, FaceSet) else []
        if name not in columns:
            raise ValueError(f"No column {name!r} among {columns}.")
        return self.source.table[name]

    def read(self, features: Collection[Feature]) -> dict[Feature, list[Any]]:
        """Each feature of each face, or None where no face was found. This sets `origins` too."""
        wanted = [origin, *features]
        extract = partial(_features_of, wanted)
        if not isinstance(self.source, FaceSet):
            rows = [extract(face) for face in self.source]
        elif len(self.source) <= MOST_FACES:
            rows = [extract(face) for face in self._find("faces")]
        elif set(features) <= {graph_of}:
            rows = [extract(graph) for graph in self._find("graphs")]
        else:  # in the worker that found the face, which is then dropped
            rows = [row or extract(None) for row in self._find(extract)]
        columns = dict(zip(wanted, map(list, zip(*rows, strict=True)), strict=True))
        self.origins = columns[origin]
        return columns

    def _find(self, keep: Any) -> list[Any]:
        """Hard photos must count, so an unclear face is kept. Given eyes choose among several."""
        data = self.source
        start: Any = None
        if data.table.filter(EYE_COLUMNS).notna().any(axis=None):
            start = "eyes"
        elif data.labelled.any():
            start = _poses_in_groups(data)
        return gl.find_faces(data, keep=keep, start=start, best_guess=True)

    def originals(self, rows: np.ndarray) -> np.ndarray:
        """For each row of the data, the first of `rows` with the same photo of the same person.

        A face that is filed under two people is refused.
        """
        first = np.arange(len(self.people))
        by_photo: dict[int, list[tuple[int, Origin]]] = defaultdict(list)
        for row in rows:
            if (own := self.origins[row]) is None:
                continue
            for earlier, other in by_photo[own.photo]:
                if self.people[earlier] == self.people[row]:
                    first[row] = earlier
                    break
                if own.is_same_face(other):
                    raise ValueError(
                        f"One face is filed under two people: {self.name(earlier)} and "
                        f"{self.name(row)}. Remove one. In a group photo, give each person's eyes "
                        "or landmarks."
                    )
            else:
                by_photo[own.photo].append((row, own))
        return first

    @property
    def digests(self) -> np.ndarray:
        """Each row's photo, or 0 where that is unknown."""
        return digests_of(self.origins)

    def name(self, row: int) -> str:
        """A row's file, or else its number, with its person."""
        source = self.source.sources[row] if isinstance(self.source, FaceSet) else None
        return f"{getattr(source, 'path', f'item {row}')} ({self.labels[row]})"


def require_names(data: FaceSet) -> None:
    """Raise if nobody said who is in the photos."""
    if data.names_guessed:
        raise ValueError(
            "Each of these photos was taken for a person of its own, so true matches would count "
            "as false accepts. Give each person a subfolder, write a manifest, or give "
            'gl.datasets.folder a pattern, such as pattern="{person}_*".'
        )


def graph_of(face: Any) -> Any:
    """A face's graph. Anything else stays as it is."""
    return getattr(face, "graph", face)


def origin(item: Any) -> Origin | None:
    """Where a face, graph, image or vector comes from. None if it has no trace of a photo."""
    if isinstance(item, gl.Face):
        return Origin(digest(item), item.pose)
    if isinstance(item, gl.Graph):
        return Origin(digest(item), jets=digest(np.abs(item.jets).ravel()))
    if isinstance(item, list) and all(isinstance(value, float) for value in item):
        item = np.array(item)
    if not isinstance(item, np.ndarray) or item.dtype.kind not in "buif":
        return None
    if item.ndim == 2 or (item.ndim == 3 and item.shape[2] <= 4):
        return Origin(digest(item))
    is_code = not (item % 1).any()  # whole numbers may well agree for different photos
    return None if is_code else Origin(digest(item.ravel()))


def digests_of(origins: Iterable[Origin | None]) -> np.ndarray:
    """The photo of each origin, or 0 where that is unknown."""
    return np.array([one.photo if one else 0 for one in origins], np.int64)


def _features_of(features: list[Feature], face: Any) -> list[Any]:
    return [None if face is None else feature(face) for feature in features]


def _poses_in_groups(data: FaceSet) -> list[Any]:
    """The pose of each labelled face whose photo occurs in several rows; None for the others."""
    eyes = data.eyes
    rows = np.flatnonzero(np.isfinite(eyes).all(axis=(1, 2))).tolist()
    photos = {row: getattr(data.sources[row], "fingerprint", object)() for row in rows}
    counts = Counter(photos.values())
    poses = {row: gl.Pose.from_eyes(*eyes[row]) for row in rows if counts[photos[row]] > 1}
    return [poses.get(row) for row in range(len(data))]
