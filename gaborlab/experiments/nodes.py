"""GW §7: how well and how fast the published finder ("ML") and EBGM place the nodes."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

import gaborlab as gl
from gaborlab.datasets.faceset import FaceSet
from gaborlab.experiments.paired import jackknife
from gaborlab.experiments.study import MAX_ANGLE, Study, as_study, first_people, train_finder

FINDERS = ("EBGM", "ML")
PARTS = {"rim": ["outline", "hairline"], "eyes and mouth": ["eyes", "mouth"]}


def gw_figure7(data: FaceSet | Study) -> pd.DataFrame:
    """GW Fig. 7: each node's mean error, by EBGM and by ML, on faces with landmarks.

    `x` and `y` place the node in the mean graph. Lengths are in pixels of the aligned frame,
    where the pupils are about 56 apart.
    """
    study, tables = as_study(data), []
    layout, (offsets_of, people) = _require_landmarks(study.test), _found_offsets(study)
    for kind, offsets in offsets_of.items():
        error_x, error_y = np.abs(offsets).mean(axis=0).T
        distances = np.linalg.norm(offsets, axis=2)
        nodes = {"graphs": kind, "node": layout.names, "region": layout.regions}
        places = dict(zip("xy", layout.template.T, strict=True))
        errors = {"error_x": error_x, "error_y": error_y, "error": distances.mean(axis=0)}
        counts = {"median": np.median(distances, axis=0), "total": len(people)}
        lost = {"not_found": study.test.labelled.sum() - len(people)}
        tables.append(pd.DataFrame(nodes | places | errors | counts | lost))
    return pd.concat(tables, ignore_index=True)


def finder_errors(data: FaceSet | Study) -> pd.DataFrame:
    """The errors of `gw_figure7`, as means over parts of the graph with paired intervals."""
    study = as_study(data)
    layout, (offsets, people) = _require_landmarks(study.test), _found_offsets(study)
    errors = {}
    for kind, (part, regions) in product(FINDERS, ({"all": layout.regions} | PARTS).items()):
        if (nodes := np.isin(layout.regions, regions)).any():
            errors[kind, part] = np.linalg.norm(offsets[kind][:, nodes], axis=2).mean(axis=1)
    versus = [FINDERS, ("rim", "eyes and mouth")]
    return jackknife(_means(errors), people, ["graphs", "nodes"], "error", versus)


def training_size(
    data: FaceSet | Study, sizes: Sequence[int] = (18, 34, 68, 200), tests: int = 40
) -> pd.DataFrame:
    """GW §7.1-7.2: the mean node error, and the processor time a face, as training grows.

    Up to `tests` faces, of the last third of the labelled people, are searched. The finders
    take turns on each, so that a busy machine slows them alike.

    Parameters
    ----------
    data
        The data set.
    sizes
        The numbers of training graphs.
    tests
        The most faces to search.

    Returns
    -------
    DataFrame
        A row for each finder and size, with its `error` and `milliseconds`, and then the paired
        differences of the times.
    """
    study = as_study(data)
    _require_landmarks(study.data)
    labelled = study.data[study.data.labelled]
    training = first_people(labelled, math.ceil(len(set(labelled.people)) * 2 / 3))
    test = labelled[~labelled.table["person"].isin(training.people)][:tests]
    if len(training) < min(sizes) or not test:
        raise ValueError(
            f"This needs {min(sizes)} labelled faces to train on, and half as many more."
        )
    sizes = [size for size in sizes if size <= len(training)]
    runs = tqdm(list(product(FINDERS, sizes)), "Training finders", delay=2, leave=False)
    finders = {(kind, size): train_finder(kind, training[:size]) for kind, size in runs}
    faces, times = _timed_searches(finders, test.images, study.search)
    versus, columns = [FINDERS, (max(sizes), min(sizes))], ["graphs", "training_graphs"]
    table = jackknife(_means(times), test.people, columns, "milliseconds", versus)
    errors = [np.linalg.norm(_offsets(found, test), axis=2).mean() for found in faces.values()]
    return table.assign(milliseconds=table["value"][: len(errors)], error=pd.Series(errors))


def _timed_searches(
    finders: dict[tuple, Any], images: Any, options: dict[str, Any]
) -> tuple[dict[tuple, list], dict[tuple, list]]:
    """Each finder's face in each image, and the milliseconds of processor time that it took."""
    faces: dict[tuple, list] = {key: [] for key in finders}
    times: dict[tuple, list] = {key: [] for key in finders}
    with threadpool_limits(1):  # idle threads spin, which would count as processor time
        for image, (key, finder) in product(images, finders.items()):
            start = time.process_time()
            faces[key].append(finder.find(image, best_guess=True, **options))
            times[key].append(1000 * (time.process_time() - start))
    return faces, times


def retrain_finder(data: FaceSet, finder: Any = None) -> tuple[Any, list[Any]]:
    """GW §7.3 and §8.3: from photos with only eye positions to a finder of their own.

    Parameters
    ----------
    data
        The photos. One without eye positions is searched whole.
    finder
        Trained on other faces; by default the pretrained published one. It searches next to the
        eyes, and a new published finder learns from the graphs that it found.

    Returns
    -------
    finder, faces
        The new finder, and the face that it finds in each photo.
    """
    start = None if np.isnan(data.eyes).all() else "eyes"
    options: dict[str, Any] = {"start": start, "best_guess": True, "max_angle": MAX_ANGLE}
    finder = finder or gl.FaceFinder.pretrained(published=True)
    landmarks = [face and face.landmarks for face in gl.find_faces(data, finder, **options)]
    retrained = gl.FaceFinder.published().fit(data.images, landmarks, finder.layout_)
    return retrained, gl.find_faces(data, retrained, **options)


def _require_landmarks(data: FaceSet) -> Any:
    if data.layout is None or not data.labelled.any():
        raise ValueError("Node errors need landmark files beside the photos, in a known layout.")
    return data.layout


def _means(values: dict[tuple, Any]) -> Callable[[np.ndarray], dict[tuple, Any]]:
    """The figures for `jackknife`: the means of values of which each image has one."""
    return lambda rows: {key: np.mean(values[key], where=rows) for key in values}


def _found_offsets(study: Study) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Each finder's `_offsets` on the labelled faces that both found, and who is in those."""
    found = np.all([[face is not None for face in study.faces(kind)] for kind in FINDERS], axis=0)
    rows = found & study.test.labelled
    offsets = {kind: _offsets(study.found(rows, kind)[0], study.test[rows]) for kind in FINDERS}
    return offsets, study.test.people[rows]


def _offsets(faces: list[Any], truth: Any) -> np.ndarray:
    """(faces, nodes, 2): found less true landmarks, in the true face's frame."""
    offsets = []
    for face, points in zip(faces, truth.landmarks, strict=True):
        pose = gl.Pose.from_landmarks(points, truth.layout)
        offsets.append(pose.to_frame(face.landmarks) - pose.to_frame(points))
    return np.array(offsets)
