"""What GW leave to future work or only mention, and what our own methods gain."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import gaborlab as gl
from gaborlab.datasets.faceset import FaceSet
from gaborlab.experiments.gw import KEYS, crossed, gw_table5, scorers
from gaborlab.experiments.paired import jackknife
from gaborlab.experiments.study import Study, as_study

ERRORS = {"scale": (0, 5, 10, 20), "angle": (0, 3, 6, 12), "nodes": (0, 2, 4, 8)}
OUTLIER_FACES = 400  # the most that the outlier test compares


def alignment_errors(
    data: FaceSet | Study, errors: Mapping[str, Sequence[float]] = ERRORS
) -> pd.DataFrame:
    """GW §9: recognition with D_C as random errors are added to every face, true or found.

    `size` is their standard deviation: percent of the scale, degrees, or pixels of the frame.

    Parameters
    ----------
    data
        The data set.
    errors
        The sizes to try for "scale", "angle" and "nodes".

    Returns
    -------
    DataFrame
        Rates with intervals, and paired differences as rows whose measure is "gain in …".
    """
    study, tables = as_study(data), []
    kind = study.best_kind
    for error, sizes in errors.items():
        graphs = {}
        for size in sizes:
            disturb = partial(_disturbed, error, size, np.random.default_rng(study.seed))
            graphs[size] = study.each(disturb, kind)
        versus = [(size, sizes[0]) for size in sizes]
        tables.append(study.rates(crossed(graphs, scorers(["D_C"])), ["size", *KEYS[1:]], versus))
        tables[-1].insert(0, "error", error)
    return pd.concat(tables, ignore_index=True).assign(graphs=kind)


def _disturbed(error: str, size: float, rng: np.random.Generator, face: Any) -> Any:
    pose, landmarks = face.pose, face.landmarks
    if error == "scale":
        pose = replace(pose, scale=pose.scale * np.exp(rng.normal() * size / 100))
    elif error == "angle":
        pose = replace(pose, angle=pose.angle + rng.normal() * size)
    elif error == "nodes":
        landmarks = landmarks + rng.normal(size=landmarks.shape) * size * pose.scale
    else:
        raise ValueError(f"The errors are {', '.join(ERRORS)}; got {error!r}.")
    return replace(face, pose=pose, landmarks=landmarks, warped=True).graph


def resolution(
    data: FaceSet | Study, widths: Sequence[int] = (24, 42, 60, 90, 120, 168)
) -> pd.DataFrame:
    """GW §9: Table 5 continued to small frames. The pupils are a third of the `width` apart.

    Parameters
    ----------
    data
        The data set.
    widths
        Of the frame, in pixels.

    Returns
    -------
    DataFrame
        Rates with intervals, and paired differences as rows whose measure is "gain in …".
    """
    table = gw_table5(data, [(width, width * 4 // 3) for width in widths])
    return table.assign(width=table["graphs"].str.split("×").str[0].astype(int))


def outlier_test(data: FaceSet | Study, limits: Sequence[float] = (1.5, 2, 3)) -> pd.DataFrame:
    """GW §2.2: how many pairs lie far from both of BIC's classes, if the probe is misplaced.

    Parameters
    ----------
    data
        The data set.
    limits
        Each `limit` of `BIC.outliers` to try.

    Returns
    -------
    DataFrame
        The `rate` of flagged pairs, by limit and by where the probes' `graphs` lie, and paired
        differences.
    """
    study, flagged = as_study(data), dict[tuple, np.ndarray]()
    train = study.random_people(0.5)
    model = gl.BIC("canberra").fit(*study.found(train))
    faces, people = (items[:OUTLIER_FACES] for items in study.found(~train))
    for name, turn in {"on the face": 0, "turned by 45°": 45, "upside down": 180}.items():
        probes = []
        for face in faces[::2]:
            pose = replace(face.pose, angle=face.angle + turn)
            landmarks = pose.to_photo(face.aligned_landmarks)
            probes.append(replace(face, pose=pose, landmarks=landmarks))
        flagged |= {(name, limit): model.outliers(probes, faces[1::2], limit) for limit in limits}

    def rates(rows: np.ndarray) -> dict[tuple, float]:
        return {key: flagged[key][np.ix_(rows[::2], rows[1::2])].mean() for key in flagged}

    versus = [("turned by 45°", "on the face")]
    table = jackknife(rates, np.asarray(people), ["graphs", "limit"], "flagged", versus)
    return table.rename(columns={"value": "rate"})


def improvements(data: FaceSet | Study) -> pd.DataFrame:
    """Our finder and our `Recognizer`, each and both, beside the published ML graphs and BIC.

    On people whom ours have seen, the rows say so.
    """
    study = as_study(data)
    graphs = {kind: study.faces(kind) for kind in ("ML", "improved")}
    recognisers = {("BIC",): gl.BIC("canberra"), ("Recognizer",): gl.Recognizer()}
    versus = [("improved", "ML"), ("Recognizer", "BIC")]
    methods = crossed(graphs, recognisers)
    table = study.rates(methods, KEYS[:2], versus, curves=True, splits=3, allow_seen=True)
    if study.data.name == "London":
        ours = (table["graphs"] == "improved") | (table["method"] == "Recognizer")
        table.loc[ours, "note"] = "our finder and the Recognizer's prior have seen London"
    return table
