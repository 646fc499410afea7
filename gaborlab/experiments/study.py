"""A data set on its way through the experiments: its finders and faces are made only once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

import gaborlab as gl
from gaborlab.datasets.faceset import FaceSet, split_people
from gaborlab.evaluation.evaluate import evaluate
from gaborlab.evaluation.photos import require_names
from gaborlab.evaluation.result import Evaluation
from gaborlab.experiments.paired import Versus, rivals

FINDER_PEOPLE = 18  # GW §7.2
SCORER_PEOPLE = 100  # GW §8.1-8.2; half of a smaller set
MANY_PEOPLE = 500  # a set with more, such as FaceGen, is split only once
MAX_ANGLE = 10  # degrees that a sitter's head is tilted, at most (GW §7.3)


class Study:
    """Each experiment takes a data set, or a `Study` of one, which they then share.

    The published finder ("ML") and "EBGM" learn from the labelled faces `training`, and those
    people are left out of `test`. By default they are the first 18 labelled people, if that is
    at most a third of all; otherwise ML is the pretrained one and there is no EBGM.
    The scorers get the faces `found_by` ML or by our "improved" finder. `protocol` holds options of
    `evaluate`, and `search` those of `FaceFinder.find`: `warp=False` keeps the graphs in the
    photos, as GW do on FaceGen and EXPR.
    """

    def __init__(
        self,
        data: FaceSet,
        training: FaceSet | None = None,
        seed: int = 0,
        protocol: dict[str, Any] | None = None,
        found_by: str = "ML",
        **search: Any,
    ) -> None:
        if not isinstance(data, FaceSet):
            raise TypeError(f"Got {data!r:.80}, not a data set: see gl.datasets.folder(path).")
        labelled = data[data.labelled]
        to_spare = min(len(set(labelled.people)), len(set(data.people)) / 3)
        if training is None and data.layout and to_spare >= FINDER_PEOPLE:
            training = first_people(labelled, FINDER_PEOPLE)
        self.data, self.training, self.seed = data, training, seed
        self.protocol, self.found_by, self.search = protocol or {}, found_by, search
        self.test = data[~data.table["person"].isin(training.people if training else [])]
        self._made: dict[Any, Any] = {}

    @cached_property
    def kinds(self) -> list[str]:
        """The ways to place the nodes that this data set allows. "GT" is its own landmarks."""
        exact = self.test.layout is not None and self.test.labelled.all()
        return ["GT"] * bool(exact) + ["EBGM"] * bool(self.training) + [self.found_by]

    @property
    def best_kind(self) -> str:
        """The true landmarks ("GT") if there are any, and otherwise the found ones."""
        return "GT" if "GT" in self.kinds else self.found_by

    def once(self, key: Any, make: Callable[[], Any]) -> Any:
        """What `make()` gives, remembered under `key`."""
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    def finder(self, kind: str = "ML") -> Any:
        """The fitted finder "ML" or "EBGM", or the pretrained "improved" one."""
        if kind == "improved" or (kind == "ML" and not self.training):
            return gl.FaceFinder.pretrained(published=kind == "ML")
        if not self.training:
            raise ValueError(f"EBGM needs {FINDER_PEOPLE} labelled people to spare for training.")
        return self.once((kind, "finder"), lambda: train_finder(kind, self.training))

    def faces(self, kind: str = "") -> list[Any]:
        """A face, or None, for each image of `test`."""
        kind = kind or self.found_by
        return self.once(kind, lambda: self._find(kind))

    def _find(self, kind: str) -> list[Any]:
        test, options = self.test, dict(self.search)
        if kind == "GT":
            return gl.find_faces(test, use_landmarks=True, warp=options.get("warp", True))
        if kind == "EBGM" and not self.data.labelled.any():  # it cannot search for the scale
            scale = np.median([face.scale for face in self.faces() if face])
            options["scales"] = (scale / 1.05, scale * 1.05)
        return gl.find_faces(test, self.finder(kind), best_guess=True, **options)

    def truly_aligned(self) -> list[Any]:
        """The faces as the rivals that GW cite got them: aligned by labels, and not by a finder.

        Those are the true landmarks, or else the eyes. Without either, it is the found faces.
        """
        if "GT" in self.kinds or np.isnan(self.test.eyes).any():
            return self.faces(self.best_kind)
        graphs = [gl.Pose.from_eyes(*eyes).place(gl.LONDON.template) for eyes in self.test.eyes]
        placed = FaceSet(self.test.sources, self.test.people, np.array(graphs), gl.LONDON)
        return self.once("eyes", lambda: gl.find_faces(placed, use_landmarks=True))

    def each(self, function: Callable[[Any], Any], kind: str = "") -> list[Any]:
        """`function` of each face that was found, and None for the others."""
        return [None if face is None else function(face) for face in progress(self.faces(kind))]

    def found(self, rows: Any = None, kind: str = "") -> tuple[list[Any], np.ndarray]:
        """The faces that were found, among `rows` (a mask) if given, and their people."""
        keep = np.array([face is not None for face in self.faces(kind)])
        keep &= True if rows is None else np.asarray(rows)
        return [self.faces(kind)[row] for row in np.flatnonzero(keep)], self.test.people[keep]

    def random_people(self, share: float) -> np.ndarray:
        """A mask over `test` of all images of this share of its people, drawn with `seed`."""
        return split_people(self.test.people, share, self.seed)

    def rates(
        self,
        methods: dict[Any, Any],
        keys: Sequence[str],
        versus: Versus = (),
        curves: bool = False,
        **options: Any,
    ) -> pd.DataFrame:
        """`evaluate` by GW's protocol, as a table with paired differences.

        Parameters
        ----------
        methods
            Each under a label or a tuple of labels, which go into the columns `keys`.
        versus
            As for `rivals`. The row of such a difference has the measure "gain in …", b as
            `versus`, and the difference as its rate.
        curves
            Whether to add rows with the measure "ROC".
        options
            Those of `evaluate`. Unless they say otherwise, there are ten splits, but one for sets
            as large as FaceGen, as there.
        """
        require_names(self.data)
        methods = {key if isinstance(key, tuple) else (key,): methods[key] for key in methods}
        result = evaluate({str(key): methods[key] for key in methods}, **self._options(options))
        roc = result.roc(25).assign(measure="ROC") if curves else None
        tables = []
        for key in methods:
            parts = [result.table[result.table["method"] == str(key)]]
            parts += [_gain(result, key, *rival) for rival in rivals(key, list(methods), versus)]
            if roc is not None:
                parts.append(roc[roc["method"] == str(key)])
            rows = pd.concat(parts).drop(columns="method")
            tables.append(rows.assign(**dict(zip(keys, key, strict=True))))
        table = pd.concat(tables, ignore_index=True)
        table = table.astype({"total": "Int64", "not_found": "Int64"}).fillna({"note": ""})
        return table[[*keys, *table.columns.drop(keys)]]

    def _options(self, given: dict[str, Any]) -> dict[str, Any]:
        """These options of `evaluate`, and GW's for those that are not given."""
        options: dict[str, Any] = {"seed": self.seed} | self.protocol | given
        if "faces" not in options:
            options |= {"faces": self.faces(), "people": self.test.people}
        if "roles" not in options:
            count = len(set(options["people"]))
            options.setdefault("train", min(SCORER_PEOPLE, count // 2))
            options.setdefault("splits", 1 if count > MANY_PEOPLE else 10)
        return options


def _gain(result: Evaluation, key: tuple, label: str, rival: tuple) -> pd.DataFrame:
    """The paired differences of the method under `key` from its rival, as rows of rates."""
    gain = result.difference(str(key), str(rival))
    gain = gain.assign(measure="gain in " + gain["measure"], rate=gain["difference"], versus=label)
    return gain[["measure", "rate", "low", "high", "versus"]]


def as_study(data: FaceSet | Study) -> Study:
    """A study as it is, or a new one of a data set."""
    return data if isinstance(data, Study) else Study(data)


def first_people(data: FaceSet, count: int) -> FaceSet:
    """The images of the first `count` people."""
    return data[pd.factorize(data.people)[0] < count]


def train_finder(kind: str, data: Any) -> Any:
    """The published finder ("ML") or "EBGM", fitted on a labelled data set."""
    finder = gl.FaceFinder.published() if kind == "ML" else gl.FaceFinder.ebgm()
    return finder.fit(data.images, data.landmarks, data.layout)


def progress(items: Any) -> Any:
    """The items, with a progress bar if taking their graphs is slow."""
    return tqdm(items, "Extracting graphs", delay=2, leave=False)
