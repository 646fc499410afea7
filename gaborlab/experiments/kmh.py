"""KMH §3: what disturbs the wavelets, which of them tell people apart, and what weights gain."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import gaborlab as gl
from gaborlab.datasets.faceset import FaceSet
from gaborlab.experiments.paired import jackknife
from gaborlab.experiments.study import Study, as_study
from gaborlab.recognition.anova import as_features
from gaborlab.recognition.improved.personal import personal_scores

CONDITIONS = ("yaw", "pitch", "expression", "light", "background")
SEEN = "weights learned on the test people, as in KMH"
ALL_OTHERS: dict[str, Any] = {"gallery": "all", "far": []}  # rank 1 only
KEPT = (100, 40, 10)  # wavelets, in Table 5
PARTS = {  # of an F-map, as §3.2 contrasts them
    "hairline, forehead and eyes": "region in ['hairline', 'forehead', 'eyes']",
    "mouth, nose and cheeks": "region in ['mouth', 'nose', 'cheeks']",
    "eyes": "region == 'eyes'",
    "outline": "region == 'outline'",
    "horizontal stripes": "2 * direction == direction.max() + 1",
    "vertical stripes": "direction == 0",
}
ENROLLED = 4  # images of a person, from which their personal weights are learned


def kmh_table3(data: FaceSet | Study, conditions: Sequence[str] = CONDITIONS) -> pd.DataFrame:
    """KMH Table 3: the mean variance, times 1000, that each condition causes in the magnitudes.

    Parameters
    ----------
    data
        The data set.
    conditions
        Columns of the data set that were varied one at a time.

    Returns
    -------
    DataFrame
        Each condition's `value` with and without the background, and paired differences.
    """
    study = as_study(data)
    present = [name for name in conditions if name in study.test.table]
    if not present:
        raise ValueError(f"Table 3 needs some of the columns {', '.join(conditions)}.")
    faces, people = study.found()
    levels = study.test.table.loc[[face is not None for face in study.faces()], present]
    suppressed = [graph for graph in study.each(_without_background) if graph]
    graphs = {"with background": faces, "background suppressed": suppressed}
    magnitudes = {name: as_features(graphs[name]) for name in graphs}

    def variances(rows: np.ndarray) -> dict[tuple, float]:
        found: dict[tuple, float] = {}
        for name, x in magnitudes.items():
            by_condition = gl.condition_variance(x[rows], people[rows], levels[rows])
            found |= {(name, key): 1000 * by_condition[key].mean() for key in present}
        return found

    versus = [("with background", "background suppressed"), ("yaw", "expression")]
    return jackknife(variances, people, ["graphs", "condition"], "variance", versus)


def _without_background(face: Any) -> Any:
    points = face.aligned_landmarks
    return gl.Graph.extract(gl.suppress_background(face.aligned, points), points, face.layout)


def kmh_figure2(data: FaceSet | Study) -> pd.DataFrame:
    """KMH Fig. 2: the F-map of `kmh_figure3`, from the images with the first `background` only."""
    study = as_study(data)
    return _f_map(*study.found(_first_background(study)))


def kmh_figure3(data: FaceSet | Study) -> pd.DataFrame:
    """KMH Fig. 3: the F-value of each node and wavelet. Level 0 is the finest, and direction 0
    answers to vertical stripes."""
    return _f_map(*as_study(data).found())


def _first_background(study: Study) -> Any:
    """A mask of the images with the first image's background, or None if none is named."""
    table = study.test.table
    return table["background"] == table["background"][0] if "background" in table else None


def _f_map(faces: list[Any], people: np.ndarray) -> pd.DataFrame:
    f, layout = gl.f_values(faces, people), faces[0].layout
    node, wavelet = np.indices(f.shape).reshape(2, -1)
    level, direction = np.divmod(wavelet, faces[0].bank.directions)
    where = {"node": np.take(layout.names, node), "region": np.take(layout.regions, node)}
    return pd.DataFrame(where | {"level": level, "direction": direction, "F": f.ravel()})


def mean_f(f_map: pd.DataFrame) -> pd.DataFrame:
    """The mean F of one F-map by face region, direction and level."""
    parts = [
        f_map.groupby(by, sort=False)["F"].mean().rename_axis("group").reset_index().assign(by=by)
        for by in ("region", "direction", "level")
    ]
    return pd.concat(parts, ignore_index=True)[["by", "group", "F"]]


def f_summary(data: FaceSet | Study) -> pd.DataFrame:
    """KMH §3.2's reading of the F-map of `kmh_figure2`, with paired intervals.

    The measure "F" is the mean over a `part` of the map. "share of variance" is how much of the
    variance of the F-values, 0..1, their level, direction or node explains.
    """
    study = as_study(data)
    faces, people = study.found(_first_background(study))
    wavelets, magnitudes = _f_map(faces, people), as_features(faces)
    parts = {name: np.asarray(wavelets.eval(rule)) for name, rule in PARTS.items()}

    def means(rows: np.ndarray) -> dict[tuple, float]:
        f = gl.f_values(magnitudes[rows], people[rows]).ravel()
        return {(name,): f[part].mean() for name, part in parts.items() if part.any()}

    def shares(rows: np.ndarray) -> dict[tuple, Any]:
        f = pd.Series(gl.f_values(magnitudes[rows], people[rows]).ravel())
        groups = {by: f.groupby(wavelets[by]) for by in ("level", "direction", "node")}
        return {(by,): groups[by].transform("mean").var() / f.var() for by in groups}

    versus = zip(list(PARTS)[::2], list(PARTS)[1::2], strict=True)
    table = jackknife(means, people, ["part"], "F", list(versus))
    return pd.concat([table, jackknife(shares, people, ["part"], "share of variance")])


def kmh_table4(
    data: FaceSet | Study,
    other: FaceSet | Study | None = None,
    own: FaceSet | Study | None = None,
    exponents: tuple[float, float] = (1, 1),
) -> pd.DataFrame:
    """KMH Table 4: rank 1 without weights, and with own, another population's and reciprocal ones.

    Here and in Table 5 and Fig. 4, each image is matched against all the others, as in KMH.

    Parameters
    ----------
    data
        The data set.
    other
        The other population, if there is one.
    own
        The set that gives the own weights; by default, half of the people. `own=data` learns them
        on the test people, as KMH do once.
    exponents
        Those of the own and of the other F.

    Returns
    -------
    DataFrame
        Rates with intervals, and paired differences as rows whose measure is "gain in …".
    """
    study, source, options = _with_own_weights(data, own)
    methods = {"no weights": gl.GraphSimilarity("cosine")}
    methods["own weights"] = _weights(source, exponent=exponents[0])
    if other is not None:
        methods["other weights"] = _weights(as_study(other), exponent=exponents[1])
    methods["reciprocal weights"] = _weights(source, exponent=-exponents[0])
    versus = [*((name, "no weights") for name in methods), ("own weights", "other weights")]
    table = study.rates(methods, ["method"], versus, **options)
    if source is study:
        table.loc[table["method"].isin(["own weights", "reciprocal weights"]), "note"] = SEEN
    return table


def kmh_table5(data: FaceSet | Study, own: FaceSet | Study | None = None) -> pd.DataFrame:
    """KMH Table 5: rank 1 with only the best or the worst wavelets, unweighted.

    Parameters
    ----------
    data
        The data set.
    own
        A set of other people that gives the F-values; by default, half of the people.

    Returns
    -------
    DataFrame
        Rates with intervals, and paired differences as rows whose measure is "gain in …".
    """
    study, source, options = _with_own_weights(data, own)
    methods = {
        (end, str(count or "all")): _weights(source, exponent=0, keep=count, worst=end == "worst")
        for end in ("best", "worst")
        for count in (None, *KEPT)
    }
    versus = [("best", "worst"), *((str(count), "all") for count in KEPT)]
    table = study.rates(methods, ["method", "wavelets"], versus, **options)
    return table.assign(note=SEEN) if source is study else table


def weight_transfer(data: FaceSet | Study, others: Sequence[FaceSet | Study] = ()) -> pd.DataFrame:
    """Do weights travel? Rank 1 on each set, without `weights` and with each other set's.

    Parameters
    ----------
    data, others
        Data sets that share nobody.

    Returns
    -------
    DataFrame
        Rates on each `tested` set, and paired differences as rows whose measure is "gain in …".
    """
    studies, tables = [as_study(one) for one in (data, *others)], []
    weights = {study.data.name: _weights(study) for study in studies}
    if len(weights) < max(2, len(studies)):
        raise ValueError("Give `others`, a list of data sets, each with a `name` of its own.")
    for study, tested in zip(studies, weights, strict=True):
        methods = {"none": gl.GraphSimilarity("cosine")}
        methods |= {name: weights[name] for name in weights if name != tested}
        versus = [(name, "none") for name in methods]
        table = study.rates(methods, ["weights"], versus, **ALL_OTHERS, train=0)
        tables.append(table.assign(tested=tested))
    return pd.concat(tables, ignore_index=True)


def _with_own_weights(
    data: FaceSet | Study, own: FaceSet | Study | None
) -> tuple[Study, Study | None, dict[str, Any]]:
    """The study, the one that gives its weights if there is one, and the options of `evaluate`."""
    study = as_study(data)
    if own is None:
        return study, None, ALL_OTHERS
    source = study if own is data else as_study(own)
    return study, source, ALL_OTHERS | {"train": 0, "allow_seen": own is data}


def _weights(source: Study | None, **settings: Any) -> Any:
    """A weighted similarity that has learned from `source`, or that `evaluate` will train."""
    method = gl.WeightedSimilarity(**settings)
    return method.fit(*source.found(_first_background(source))) if source else method


def kmh_figure4(data: FaceSet | Study) -> pd.DataFrame:
    """KMH Fig. 4: each half of the people, with the weights F³ from all, itself and the other."""
    study, tables = as_study(data), []
    first = study.random_people(0.5)
    for number, half in enumerate((first, ~first), 1):
        methods = {"no weights": gl.GraphSimilarity("cosine")}
        for name, rows in {"from all": None, "same half": half, "other half": ~half}.items():
            methods[name] = gl.WeightedSimilarity(exponent=3).fit(*study.found(rows))
        faces = [study.faces()[row] for row in np.flatnonzero(half)]
        versus, people = [(name, "no weights") for name in methods], study.test.people[half]
        options = {"faces": faces, "people": people, "train": 0, "allow_seen": True}
        table = study.rates(methods, ["method"], versus, **ALL_OTHERS, **options)
        table.loc[table["method"].isin(["from all", "same half"]), "note"] = SEEN
        tables.append(table.assign(half=number))
    return pd.concat(tables, ignore_index=True)


def personal_weights(data: FaceSet | Study) -> pd.DataFrame:
    """KMH §3.4's suggestion: weights for each person, from their four enrolled images."""
    study = as_study(data)
    enrolled = [f and (f, who) for f, who in zip(study.faces(), study.test.people, strict=True)]
    names = ("no weights", "shared weights", "personal weights")
    methods = {name: (partial(_from_gallery, name), enrolled) for name in names}
    versus = [(names[1], names[0]), (names[2], names[1])]
    table = study.rates(methods, ["method"], versus, far=[], train=0, gallery=ENROLLED)
    note = "weights learned on the gallery, not the probes"
    table.loc[table["method"] != names[0], "note"] = note
    return table


def _from_gallery(name: str, probes: list[tuple], gallery: list[tuple]) -> np.ndarray:
    faces, (enrolled, people) = [face for face, _ in probes], zip(*gallery, strict=True)
    if name == "no weights":
        return gl.GraphSimilarity("cosine").scores(faces, enrolled)
    method = gl.WeightedSimilarity().fit(enrolled, people)
    if name == "shared weights":
        return method.scores(faces, enrolled)
    return personal_scores(method, faces, enrolled, people)
