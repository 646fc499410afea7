"""The data sets of the saved results, each with the faces that its finders learn from."""

from __future__ import annotations

from typing import Any

import numpy as np

import gaborlab as gl
from gaborlab import locations
from gaborlab.datasets.faceset import FaceSet
from gaborlab.experiments.study import MAX_ANGLE, Study, first_people

FACEGEN, EXPR, SIZE = "synthetic FaceGen", "synthetic EXPR", "synthetic SIZE"
FRGC = "synthetic controlled/uncontrolled"
FACTORIAL, PAIRS, CONDITIONS = "synthetic 6 × 243", "synthetic 325 × 2", "synthetic 101 × 14"
REAL = ORL, LONDON, LFW = "ORL", "London", "LFW"
DATA = [FACEGEN, EXPR, SIZE, FRGC, FACTORIAL, CONDITIONS, PAIRS, *REAL]

LFW_UNSEEN = "LFW's view1_test"  # for the experiments that compare finders
LFW_FARS: dict[str, Any] = {"far": [0.001, 0.01]}  # GW's, and one that more pairs pass


def build_study(name: str, quick: bool, seed: int) -> Study:
    """One of `DATA`, or `LFW_UNSEEN`. `quick` makes a synthetic set small."""

    def synthetic(design: str, few: int, full: int | None = None, **settings: Any) -> FaceSet:
        """`few` people in a quick run, and otherwise `full`, or as many as the design has."""
        return gl.datasets.synthetic(design, people=few if quick else full, seed=seed, **settings)

    if name == LFW:
        return Study(
            _lfw(photos=4), seed=seed, protocol=LFW_FARS | {"train": 400}, found_by="improved"
        )
    if name == LFW_UNSEEN:
        return _lfw_unseen(seed)
    if name == LONDON:
        return Study(gl.datasets.london(), seed=seed, max_angle=MAX_ANGLE)
    if name == ORL:
        london = gl.datasets.london()
        return Study(gl.datasets.orl(), london[london.labelled], seed=seed)
    if name == FACEGEN:
        data = synthetic("facegen", few=75, full=700)
        training = first_people(data, 9 if quick else 100)
    elif name == EXPR:
        data = synthetic("expr", few=52)
        training = first_people(data, 6)
    elif name == SIZE:
        data = synthetic("size", few=64)
        training = first_people(data, 18).filter(distance="near")
    elif name == FRGC:  # GW start from the finder of CAS-PEAL
        data = synthetic("controlled_uncontrolled", few=27, images=6)
        training = synthetic("expr", few=6, full=6)
    elif name == FACTORIAL:
        data = synthetic("kmh_factorial", few=3)
        if quick:
            data = data.filter(yaw=[0, 15], pitch=[0, 15], expression=["neutral", "smile"])
            data = data.filter(light=["central", "left"], background=["white", "natural"])
    elif name == CONDITIONS:
        data = synthetic("kmh_conditions", few=6)
    else:
        data = synthetic("varied", few=30, full=325, images=2)
    if name in (FACTORIAL, CONDITIONS, PAIRS):
        training = data[:0]  # the pretrained finder, so that nobody is held out
    return Study(data, training, seed, warp=name not in (FACEGEN, EXPR), max_angle=MAX_ANGLE)


def _lfw(photos: int) -> FaceSet:
    """LFW's 1,680 people with several photos, if LFW has been downloaded.

    Each has at most so many `photos`, as a few people have hundreds and would decide every rate.
    """
    folders = locations.data_folder() / "lfw", locations.cache_folder() / "data" / "lfw"
    if not any(folder.is_dir() for folder in folders):
        raise FileNotFoundError(
            "it is not on this machine. To add it, call gl.datasets.lfw() once, which downloads "
            "180 MB, and run this again."
        )
    lfw = gl.datasets.lfw()
    people = lfw.table.groupby("person")["person"]
    return lfw[(people.transform("size") > 1) & (people.cumcount() < photos)]


def _lfw_unseen(seed: int) -> Study:
    """The 418 of them whom no shipped model has seen.

    LFW has no landmarks. So ML and EBGM learn from the default finder's, on 100 other people.
    """
    data = _lfw(photos=2).filter(view1_test=True)
    others = gl.datasets.lfw().filter(view1_test=False)
    others = others[~others.table["person"].duplicated()]
    others = others[np.random.default_rng(seed).permutation(len(others))[:100]]
    landmarks = [face and face.landmarks for face in gl.find_faces(others, best_guess=True)]
    training = FaceSet(others.sources, others.table, landmarks, gl.LONDON)
    return Study(data, training, seed, LFW_FARS, max_angle=20, scales=(0.55, 1.0))
