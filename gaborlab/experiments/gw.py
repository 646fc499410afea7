"""GW §6 and §8 in their order: the comparison functions, and recognition with them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

import gaborlab as gl
from gaborlab.datasets.faceset import FaceSet
from gaborlab.experiments.nodes import retrain_finder
from gaborlab.experiments.paired import jackknife
from gaborlab.experiments.study import MAX_ANGLE, Study, as_study, progress
from gaborlab.finding.alignment import FRAME
from gaborlab.recognition.comparisons import COMPARISONS

FUNCTIONS = {comparison.symbol: name for name, comparison in COMPARISONS.items()}
ON_JETS, ON_SHAPE = list(FUNCTIONS)[:3], list(FUNCTIONS)[3:]
KEYS = ["graphs", "method", "function"]
VERSUS = [("BIC", "S_G"), ("BIC", "PCA"), ("ML", "EBGM"), ("GT", "ML")]
VERSUS += [("D_C", "S_a"), ("D_ψ", "D_C"), ("D_C", "D_L"), ("D_L", "D_L,h/v")]
SIZES = ((90, 120), (120, 160), FRAME, (240, 320), (300, 400))
BINS, MOST_PAIRS = 40, 5000  # of a histogram in Fig. 5
MOST_FACES = 5000  # from which those pairs are drawn


def scorers(functions: Sequence[str] = tuple(FUNCTIONS)) -> dict[tuple[str, str], Any]:
    """(method, function) -> S_G and BIC with each of these comparison functions."""
    kinds = {"S_G": gl.GraphSimilarity, "BIC": gl.BIC}
    return {(name, f): kind(FUNCTIONS[f]) for name, kind in kinds.items() for f in functions}


def crossed(graphs: dict[Any, list], methods: dict[tuple, Any]) -> dict[tuple, Any]:
    """Each method on each kind of graphs."""
    return {(kind, *key): (methods[key], graphs[kind]) for kind in graphs for key in methods}


def gw_figure5(data: FaceSet | Study, pairs: int = MOST_PAIRS) -> pd.DataFrame:
    """GW Fig. 5: histograms of one component of each function, over up to `pairs` pairs a class.

    The components are those of the right mouth corner, its middle level's first wavelet, and the
    edge from the nose's tip to its right wing. The graphs are the true ones where there are any.

    Parameters
    ----------
    data
        The data set.
    pairs
        The most pairs of each class.

    Returns
    -------
    DataFrame
        The `count` at each `value`, by `function` and class of `pairs`.
    """
    study, tables = as_study(data), []
    table = study.once(("pairs", pairs), lambda: _components(study, pairs))
    for function in table.columns.drop(["pairs", "first", "second"]):
        edges = _bins(table[function])
        for name, values in table.groupby("pairs", sort=False)[function]:
            counts = {"value": (edges[1:] + edges[:-1]) / 2}
            counts["count"] = np.histogram(values, edges)[0]
            tables.append(pd.DataFrame({"function": function, "pairs": name} | counts))
    return pd.concat(tables, ignore_index=True)


def class_overlap(data: FaceSet | Study) -> pd.DataFrame:
    """The area, 0..1, that the two classes share in each histogram of `gw_figure5`."""
    study = as_study(data)
    table = study.once(("pairs", MOST_PAIRS), lambda: _components(study, MOST_PAIRS))
    edges = {name: _bins(table[name]) for name in table.columns.drop(["pairs", "first", "second"])}

    def overlaps(rows: np.ndarray) -> dict[tuple, float]:
        kept = table[rows[table["first"]] & rows[table["second"]]]
        same, different = kept[kept["pairs"] == "same"], kept[kept["pairs"] == "different"]
        return {(f,): shared_area(same[f], different[f], edges[f]) for f in edges}

    people = study.found(kind=study.best_kind)[1]
    return jackknife(overlaps, people, ["function"], "overlap", [("D_ψ", "D_C")])


def shared_area(first: Any, second: Any, edges: np.ndarray) -> float:
    """The area that the histograms of two samples share, if each has the area 1.

    >>> shared_area([0, 0, 0, 1], [1, 2], np.array([-0.5, 0.5, 1.5, 2.5]))
    0.25
    """
    shares = [np.histogram(values, edges)[0] / len(values) for values in (first, second)]
    return float(np.minimum(*shares).sum())


def _bins(values: Any) -> np.ndarray:
    return np.histogram_bin_edges([], BINS, tuple(np.percentile(values, [0.1, 99.9])))


def _components(study: Study, most: int) -> pd.DataFrame:
    """Up to `most` pairs of each class: their two rows, and each function's component."""
    faces, people = study.found(kind=study.best_kind)
    layout, bank = faces[0].layout, faces[0].bank
    if not {"right_mouth_corner", "nose_tip", "right_nose_wing"} <= set(layout.names):
        raise ValueError("Fig. 5 needs a layout that names its nodes, such as gl.LONDON.")
    node, nose = layout.index("right_mouth_corner"), ("nose_tip", "right_nose_wing")
    edge = np.abs(layout.edges - sorted(map(layout.index, nose))).sum(axis=1).argmin()
    wavelet = node * len(bank) + bank.levels // 2 * bank.directions
    components = {"S_a": node, "D_C": node, "D_ψ": wavelet, "D_L": node}
    components |= {"D_E": edge, "D_E,h/v": 2 * edge}

    codes, tables = pd.factorize(people[:MOST_FACES])[0], []
    rng = np.random.default_rng(study.seed)
    same = codes[:, None] == codes
    for name, members in {"same": same, "different": ~same}.items():
        if not (pairs := np.flatnonzero(np.triu(members, 1))).size:
            raise ValueError("Fig. 5 needs two people, one of them with two images.")
        first, second = np.divmod(rng.choice(pairs, min(most, len(pairs)), False), len(codes))
        sides = [faces[row] for row in first], [faces[row] for row in second]
        values = {f: gl.compare(*sides, FUNCTIONS[f])[:, i] for f, i in components.items()}
        tables.append(pd.DataFrame({"pairs": name, "first": first, "second": second} | values))
    return pd.concat(tables, ignore_index=True)


def gw_table1(data: FaceSet | Study) -> pd.DataFrame:
    """GW Table 1: the seven functions under S_G and BIC, on true, EBGM and ML graphs."""
    study = as_study(data)
    graphs = {kind: study.faces(kind) for kind in study.kinds}
    return study.rates(crossed(graphs, scorers()), KEYS, VERSUS)


def gw_table2(data: FaceSet | Study) -> pd.DataFrame:
    """GW Table 2: BIC with D_C alone, and summed with each function of the graph's shape."""
    study = as_study(data)
    methods = {("BIC", f"D_C + {f}"): gl.BIC(["canberra", FUNCTIONS[f]]) for f in ON_SHAPE}
    versus = [(function, "D_C") for _, function in methods]
    methods["BIC", "D_C"] = gl.BIC("canberra")
    graphs = {kind: study.faces(kind) for kind in study.kinds}
    return study.rates(crossed(graphs, methods), KEYS, versus)


def gw_table3(data: FaceSet | Study) -> pd.DataFrame:
    """GW Table 3: as Table 1, on found graphs only."""
    study = as_study(data)
    graphs = {kind: study.faces(kind) for kind in study.kinds if kind != "GT"}
    return study.rates(crossed(graphs, scorers()), KEYS, VERSUS)


def gw_table4(data: FaceSet | Study) -> pd.DataFrame:
    """GW Table 4: ML graphs left in the photos, against those in the scaled and turned frame."""
    study = as_study(data)
    pairs = zip(study.faces(), progress(study.test.sources), strict=True)
    original = [f and gl.Graph.extract(read(), f.landmarks, f.layout) for f, read in pairs]
    graphs = {"original size": original, "scaled": graphs_at(study, FRAME)}
    versus = [*VERSUS, ("scaled", "original size")]
    return study.rates(crossed(graphs, scorers()), KEYS, versus)


def gw_table5(data: FaceSet | Study, sizes: Sequence[tuple[int, int]] = SIZES) -> pd.DataFrame:
    """GW Table 5: the jets' functions with the aligned faces at several (width, height).

    Parameters
    ----------
    data
        The data set.
    sizes
        Each (width, height) of the frame.

    Returns
    -------
    DataFrame
        Rates with intervals, and paired differences as rows whose measure is "gain in …".
    """
    study = as_study(data)
    graphs = {f"{width}×{height}": graphs_at(study, (width, height)) for width, height in sizes}
    methods = scorers(ON_JETS)
    del methods["S_G", "D_ψ"]  # the same as with D_C (Eq. 33)
    versus = VERSUS + [(size, "120×160") for size in graphs]
    return study.rates(crossed(graphs, methods), KEYS, versus)


def gw_table6(data: FaceSet | Study, size: tuple[int, int] | None = None) -> pd.DataFrame:
    """GW Table 6: rank 1 beside the rivals, which get true alignment if the data has labels.

    Parameters
    ----------
    data
        The data set.
    size
        The (width, height) at which to take the graphs. For SIZE, GW use (120, 160).

    Returns
    -------
    DataFrame
        Rates with intervals, and paired differences as rows whose measure is "gain in …".
    """
    study = as_study(data)
    graphs = graphs_at(study, size) if size else study.faces()
    methods: dict[tuple, Any] = {key: (method, graphs) for key, method in scorers(ON_JETS).items()}
    rivals = {
        "PCA": gl.Eigenfaces(),
        "PCA+LDA": gl.Fisherfaces(),
        "Gabor PCA+LDA": gl.GaborFisherfaces(),
        "LGBPHS": gl.LGBPHS(),
        "PCA BIC": gl.SubspaceBIC(),
    }
    methods |= {(name, None): (rivals[name], study.truly_aligned()) for name in rivals}
    versus = [("BIC", rival) for rival in ("S_G", *rivals)]
    return study.rates(methods, KEYS[1:], versus)


def gw_figure11(data: FaceSet | Study) -> pd.DataFrame:
    """GW Fig. 11, Experiment 1: each controlled image against the earlier controlled ones.

    The column `condition` says "controlled" or "uncontrolled"; without it all are controlled.
    The images whose `role` is "train", or else a third of the people, train the finder and BIC.
    As in GW, the baseline "PCA" is aligned by labels. "PCA, found faces" gets BIC's faces.
    """
    return _frgc(as_study(data), across=False)


def gw_figure12(data: FaceSet | Study) -> pd.DataFrame:
    """GW Fig. 12, Experiment 4: uncontrolled probes, a controlled gallery, and BIC trained on
    such pairs alone. Otherwise as `gw_figure11`."""
    return _frgc(as_study(data), across=True)


def graphs_at(study: Study, size: tuple[int, int]) -> list[Any]:
    """The ML graphs in the aligned frame, at this (width, height)."""
    if size == FRAME and study.search.get("warp", True):
        return study.faces()
    return study.once(size, lambda: study.each(lambda face: face.graph_with(size=size)))


def _frgc(study: Study, across: bool) -> pd.DataFrame:
    """FRGC's Experiment 4 if `across` conditions, and otherwise its Experiment 1."""
    table, people = study.test.table, study.test.people
    uncontrolled = _is(table, "condition", "uncontrolled")
    if across and not uncontrolled.any():
        raise ValueError("Experiment 4 needs a column `condition`: controlled or uncontrolled.")
    train = _is(table, "role", "train")
    if not (has_roles := bool(train.any())):
        train = study.random_people(1 / 3)
    faces = study.once("FRGC", lambda: _faces_of_retrained_finder(study, train))

    methods: dict[tuple, Any] = {
        ("PCA", None): (gl.Eigenfaces(), study.truly_aligned()),
        ("PCA, found faces", None): (gl.Eigenfaces(), faces),
        **{key: (method, faces) for key, method in scorers([*ON_JETS, "D_E", "D_L"]).items()},
    }
    for (name, _), (method, own) in methods.items():
        rows = np.flatnonzero(train & [face is not None for face in own])
        kinds = {"across": uncontrolled[rows]} if across and name == "BIC" else {}
        method.fit([own[row] for row in rows], people[rows], **kinds)

    sides = ("probe", "gallery") if across else ("", "test")
    roles = np.where(train, "train", np.where(uncontrolled, *sides))
    earlier = None if across else np.tri((roles == "test").sum(), k=-1, dtype=bool)
    protocol: dict[str, Any] = {"roles": roles, "mask": earlier, "allow_seen": has_roles}
    versus = [*VERSUS, ("BIC", "PCA, found faces")]
    protocol |= {"faces": faces, "people": people}
    table = study.rates(methods, KEYS[1:], versus, curves=True, **protocol)
    return table.assign(graphs="ML")


def _faces_of_retrained_finder(study: Study, train: np.ndarray) -> list[Any]:
    finder, trained = retrain_finder(study.test[train], study.finder())
    tested = gl.find_faces(study.test[~train], finder, best_guess=True, max_angle=MAX_ANGLE)
    faces = {True: iter(trained), False: iter(tested)}
    return [next(faces[in_training]) for in_training in train.tolist()]


def _is(table: pd.DataFrame, column: str, value: str) -> np.ndarray:
    """Which rows have this value, in any case. None has, if there is no such column."""
    cells = table[column] if column in table else [""] * len(table)
    return np.array([str(cell).strip().lower() == value for cell in cells])
