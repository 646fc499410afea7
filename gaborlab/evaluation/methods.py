"""The methods of an evaluation: their names, their variants, and how each is trained and asked."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

import gaborlab as gl
from gaborlab.evaluation.photos import Feature, Photos, digests_of, graph_of, origin
from gaborlab.evaluation.seen import seen_by
from gaborlab.recognition.scorer import Untrained

GRAPH_SETTINGS = ("levels", "directions", "sigma", "k_max", "spacing", "size")
SEEN = "trained on test people"


@dataclass
class Method:
    """A model or a function under test, with what it is given of each face."""

    name: str
    model: Any
    columns: dict[str, Any]  # that label its rows in the table
    own_faces: list[Any] | None = None
    extract: Feature | None = None  # a face's graph, in a sweep of the wavelets
    items: list[Any] = field(default_factory=list)  # None where no face was found
    photos: Any = None  # that the items come from

    @property
    def owner(self) -> Any:
        """The model itself, also if the method was given as `model.scores`."""
        return getattr(self.model, "__self__", self.model)

    @property
    def learns(self) -> bool:
        """Whether it is trained for each split. A fitted model is tested as it is."""
        if hasattr(self.model, "__sklearn_is_fitted__"):
            return not self.model.__sklearn_is_fitted__()
        known = [name for name, value in _attributes(self.model).items() if value is not None]
        learned = [name for name in known if name.endswith("_") and not name.startswith("__")]
        return hasattr(self.model, "fit") and not learned

    @property
    def feature(self) -> Feature:
        """What gives the least that the model needs of a face, once for all splits."""
        if self.extract:
            return self.extract
        if type(self.owner) in (gl.BIC, gl.GraphSimilarity, gl.WeightedSimilarity):
            return graph_of
        return partial(_described, self.owner) if hasattr(self.owner, "describe") else _unchanged

    def admit(self, splits: list, allow_seen: bool) -> dict[str, Any]:
        """The columns that describe its rows. A method that has seen its test people is refused."""
        people, seen, leaks = self.photos.people, self._seen_rows(), []
        tested = [np.union1d(split.probes, split.gallery) for split in splits]
        for split, rows in zip(splits, tested, strict=True):
            known = np.union1d(seen, split.train)
            leaks += known[np.isin(people[known], people[rows])].tolist()
        if leaks and not allow_seen:
            raise ValueError(
                f"With {self.name}, {len(set(people[leaks]))} people are both trained and tested "
                f"on, as in {self.photos.name(leaks[0])}, and that flatters a method. Test it on "
                "other people, pass an unfitted model without a prior, or pass allow_seen=True."
            )
        lost = int((~self.found(np.unique(np.concatenate(tested)))).sum())
        return self.columns | {"not_found": lost, "note": SEEN if leaks else ""}

    def _seen_rows(self) -> np.ndarray:
        """The rows that it has learned from, as a photo or as the features that it is given."""
        if not (seen := seen_by(self.model)).size:
            return np.empty(0, int)
        digests = [self.photos.digests, digests_of(map(origin, self.items))]
        if self.own_faces is not None:
            digests.append(digests_of(map(origin, self.own_faces)))
        return np.flatnonzero(np.isin(digests, seen).any(axis=0))

    def trained(self, rows: np.ndarray) -> Callable[..., Any]:
        """The scoring function of a fresh copy that has learned from these rows, if it learns."""
        model = self.model
        if self.learns and len(rows):
            model = clone(model, safe=False)
            model.fit(self._found_items(rows), self.photos.labels[rows[self.found(rows)]])
        return getattr(model, "scores", model)

    def scores(
        self, score: Callable[..., Any], probes: np.ndarray, gallery: np.ndarray
    ) -> np.ndarray:
        """The (probes, gallery) scores of these rows, with NaN where a face was not found."""
        rows, columns = self._found_items(probes), self._found_items(gallery)
        if np.array_equal(probes, gallery):
            columns = rows  # a scorer that gets one list twice does half the work
        shape = len(rows), len(columns)
        scores = np.asarray(score(rows, columns) if all(shape) else np.empty(shape))
        if scores.shape != shape or not (scores < np.inf).all():
            raise ValueError(
                f"{self.name} must give a number for each (probe, gallery) pair, shape {shape}; "
                f"it gave {'NaN or +inf' if scores.shape == shape else scores.shape}."
            )
        scores = scores.astype(np.result_type(scores, np.float32), copy=False)
        if shape == (len(probes), len(gallery)):
            return scores
        padded = np.full((len(probes), len(gallery)), np.nan, scores.dtype)
        padded[np.ix_(self.found(probes), self.found(gallery))] = scores
        return padded

    def refuse_distances(
        self, score: Callable[..., Any], scores: np.ndarray, same: np.ndarray, gallery: np.ndarray
    ) -> None:
        """Raise if one person scores lower than two do, and a face scores 0 with itself."""
        known = ~np.isnan(scores)
        if (scores < 0).any() or not (known & same).any() or not (known & ~same).any():
            return
        typical = scores.mean(where=known & ~same)
        if scores.mean(where=known & same) >= typical:
            return
        if np.nanmax(self.scores(score, gallery, gallery).diagonal()) < 1e-3 * typical:
            raise ValueError(
                f"{self.name} gives distances, but a score is higher for faces that are more "
                "alike: return minus the distance."
            )

    def found(self, rows: np.ndarray) -> np.ndarray:
        """Which of these rows have a face."""
        return np.array([self.items[row] is not None for row in rows], bool)

    def _found_items(self, rows: np.ndarray) -> list[Any]:
        return [self.items[row] for row in rows[self.found(rows)]]


def as_methods(methods: Any, sweep: Mapping[str, Sequence[Any]] | None) -> list[Method]:
    """The `methods` of `evaluate`, once for each value of the swept setting."""
    named = methods if isinstance(methods, Mapping) else _with_names(methods)
    if not named:
        raise ValueError('Give at least one method, such as gl.BIC("canberra").')
    listed = []
    for name, method in named.items():
        model, faces = (method[0], list(method[1])) if type(method) is tuple else (method, None)
        if isinstance(model, type) or not (hasattr(model, "scores") or callable(model)):
            raise TypeError(
                f'{model!r:.80} is no method. Pass an object such as gl.BIC("canberra"), or a '
                "function (probes, gallery) -> matrix of scores."
            )
        listed.append(Method(str(name), model, {"method": str(name)}, faces))
    listed = list(_variants(listed, sweep)) if sweep else listed
    if len({method.name for method in listed}) < len(listed):
        raise ValueError(f"Give each method and value once; got {[m.name for m in listed]}.")
    return listed


def give_faces(methods: list[Method], photos: Photos) -> None:
    """Hand each method its features of each face, without holding more faces than it must."""
    for method in methods:
        method.photos = photos
        if method.own_faces is not None and len(method.own_faces) != len(photos.people):
            raise ValueError(
                f"{method.name} brings {len(method.own_faces)} faces, but there are "
                f"{len(photos.people)}."
            )
    features = {method.name: method.feature for method in methods if method.own_faces is None}
    shared = photos.read(set(features.values()))
    for method in methods:
        if method.own_faces is None:
            method.items = shared[features[method.name]]
        else:
            method.items = [_own_item(method, face) for face in method.own_faces]


def _own_item(method: Method, face: Any) -> Any:
    """What a method needs of a face that it brought. A row of features is taken as it is."""
    is_row = getattr(face, "ndim", 0) == 1 and not method.extract
    return face if face is None or is_row else method.feature(face)


def _unchanged(face: Any) -> Any:
    return face


def _described(model: Any, face: Any) -> Any:
    return model.describe([face])[0]


def _attributes(model: Any) -> dict[str, Any]:
    return getattr(model, "__dict__", {})


def _with_names(methods: Any) -> dict[str, Any]:
    """One method or several, each under its short repr or the name of its class or function."""
    is_pair = type(methods) is tuple and len(methods) == 2 and np.iterable(methods[1])
    named: dict[str, Any] = {}
    for method in methods if isinstance(methods, list | tuple) and not is_pair else [methods]:
        model = method[0] if type(method) is tuple else method
        owner = getattr(model, "__self__", model)
        name = getattr(owner, "__name__", type(owner).__name__)
        name = repr(owner) if "<" not in repr(owner) and len(repr(owner)) < 60 else name
        named[f"{name} ({len(named) + 1})" if name in named else name] = method
    return named


def _variants(methods: list[Method], sweep: Mapping[str, Sequence[Any]]) -> Iterator[Method]:
    """Each method at each value of the one setting in `sweep`."""
    (setting, values), *others = sweep.items() if isinstance(sweep, Mapping) else [("", ())]
    if others or isinstance(values, str) or not np.iterable(values) or len(values) == 0:
        raise ValueError(f'Sweep one setting over a list, as in {{"sigma": [3, 6]}}; got {sweep}.')
    for value in values:
        extract = partial(_graph_with, setting, value)
        shown = f"{value:.4g}" if isinstance(value, float) else value
        for method in methods:
            name, columns = f"{method.name}, {setting}={shown}", method.columns | {setting: value}
            variant = replace(method, name=name, columns=columns)
            if setting in GRAPH_SETTINGS and not hasattr(method.model, setting):
                if hasattr(method.owner, "describe"):
                    raise ValueError(
                        f"{method.name} takes its own features from the pixels, so the graphs' "
                        f"{setting} does not touch it. Evaluate it apart, or sweep its settings."
                    )
                variant.extract = extract
            else:
                variant.model = _with_setting(method, setting, value)
            yield variant


def _with_setting(method: Method, setting: str, value: Any) -> Any:
    """An unfitted copy of the model, with one setting changed and checked."""
    if hasattr(method.model, "fit") and not (method.learns or isinstance(method.model, Untrained)):
        raise ValueError(
            f"{method.name} is fitted, and what it learned may not suit another {setting}. Sweep "
            "an unfitted one, or pass a dict with one fitted model for each value."
        )
    is_estimator = hasattr(method.model, "get_params")
    known = method.model.get_params() if is_estimator else _attributes(method.model)
    if setting not in known:
        raise ValueError(
            f"{method.name} has no setting {setting!r}. Sweep one of "
            f"{', '.join([*known, *GRAPH_SETTINGS])}."
        )
    model = clone(method.model, safe=False)
    if is_estimator:
        return model.set_params(**{setting: value})
    setattr(model, setting, value)
    return model


def _graph_with(setting: str, value: Any, face: Any) -> Any:
    """The face's graph with one setting of the wavelets, or the frame's size, changed."""
    if not hasattr(face, "graph_with"):
        raise TypeError(f"Sweeping {setting} needs faces, which keep their image, not graphs.")
    if setting == "size":
        return face.graph_with(size=value)
    return face.graph_with(replace(face.bank, **{setting: value}))
