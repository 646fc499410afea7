"""The reference run: its data sets, and which experiment is run on which."""

from collections.abc import Callable
from typing import Any

import gaborlab as gl
from gaborlab.experiments.study import Study, first_people

FACEGEN, EXPR, SIZE = "synthetic FaceGen", "synthetic EXPR", "synthetic SIZE"
FRGC = "synthetic controlled/uncontrolled"
FACTORIAL, PAIRS, CONDITIONS = "synthetic 6 × 243", "synthetic 325 × 2", "synthetic 101 × 14"
REAL = ["ORL", "London"]
DATA = [FACEGEN, EXPR, SIZE, FRGC, FACTORIAL, PAIRS, CONDITIONS, *REAL]

EXPERIMENTS = {
    "gw_figure5": [FACEGEN, *REAL],
    "gw_figure7": [FACEGEN, "London"],
    "training_size": [FACEGEN, "London"],
    "gw_table1": [FACEGEN, *REAL],
    "gw_table2": [FACEGEN, *REAL],
    "gw_table3": [EXPR, *REAL],
    "gw_table4": [SIZE, "ORL"],
    "gw_table5": [SIZE, *REAL],
    "gw_table6": [EXPR, SIZE, *REAL],
    "gw_figure11": [FRGC, *REAL],
    "gw_figure12": [FRGC],
    "alignment_errors": [EXPR, *REAL],
    "resolution": [EXPR, *REAL],
    "outlier_test": [EXPR, *REAL],
    "kmh_table3": [FACTORIAL],
    "kmh_figure2": [FACTORIAL],
    "kmh_figure3": [CONDITIONS, *REAL],
    "kmh_table4": [PAIRS, CONDITIONS, *REAL],
    "kmh_table5": [PAIRS, *REAL],
    "kmh_figure4": [CONDITIONS, *REAL],
    "personal_weights": [CONDITIONS, "ORL"],
    "improvements": [EXPR, PAIRS, *REAL],
}


def build_study(name: str, quick: bool, seed: int) -> Study:
    """One of `DATA`, with the faces that its finders learn from."""

    def synthetic(design: str, few: int, full: int | None = None, **settings: Any) -> Any:
        return gl.datasets.synthetic(design, people=few if quick else full, seed=seed, **settings)

    if name == FACEGEN:
        data = synthetic("facegen", 75)
        return Study(data, first_people(data, 9 if quick else 100), warp=False, seed=seed)
    if name == EXPR:
        data = synthetic("expr", 52)
        return Study(data, first_people(data, 6), warp=False, seed=seed)
    if name == SIZE:
        data = synthetic("size", 64)
        return Study(data, first_people(data, 18).filter(distance="near"), seed=seed)
    if name == FRGC:  # GW start from the finder of CAS-PEAL
        training = synthetic("expr", 6, 6)
        return Study(synthetic("controlled_uncontrolled", 18), training, seed=seed)
    if name == "ORL":
        london = gl.datasets.london()
        return Study(gl.datasets.orl(), london[london.labelled], seed=seed)
    if name == "London":
        return Study(gl.datasets.london(), seed=seed)
    if name == FACTORIAL:
        data = synthetic("kmh_factorial", 3, population="upper")
        if quick:
            data = data.filter(yaw=[0, 15], pitch=[0, 15], expression=["neutral", "smile"])
            data = data.filter(light=["central", "left"], background=["white", "natural"])
    elif name == PAIRS:
        data = synthetic("varied", 30, 325, images=2, population="upper")
    else:
        data = synthetic("kmh_conditions", 6, population="lower")
    return Study(data, data[:0], seed=seed)  # the pretrained finder, so that nobody is held out


def arguments(experiment: str, data: str, study: Callable[[str], Study], quick: bool) -> dict:
    """What an experiment needs beside its data set, to follow the paper."""
    match experiment, data:
        case "gw_table6", _ if data == SIZE:
            return {"size": (120, 160)}
        case "kmh_table4", _ if data == PAIRS:
            return {"own": study(FACTORIAL), "other": study(CONDITIONS), "exponents": (1, 3)}
        case "kmh_table4", _ if data == CONDITIONS:
            return {"own": study(CONDITIONS), "other": study(FACTORIAL), "exponents": (3, 1)}
        case "kmh_table4", _:
            return {"other": study({"ORL": "London", "London": "ORL"}.get(data, CONDITIONS))}
        case "kmh_table5", _ if data == PAIRS:
            return {"own": study(FACTORIAL)}
        case "training_size", _ if quick:
            return {"sizes": (18, 34), "tests": 10}
        case "gw_figure5", _ if quick:
            return {"pairs": 1000}
    return {}
