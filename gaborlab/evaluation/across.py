"""`evaluate_across`: train on each of several data sets, and test on each."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from gaborlab.evaluation.measures import Measures, draw_weights
from gaborlab.evaluation.methods import Method, as_methods, give_faces
from gaborlab.evaluation.photos import Photos
from gaborlab.evaluation.protocols import Split, choose_protocol
from gaborlab.evaluation.result import Evaluation, count_trials


def evaluate_across(
    methods: Any,
    sets: Mapping[str, Any],
    *,
    train: float = 0.5,
    gallery: int | str = 1,
    splits: int = 10,
    far: float | Sequence[float] | None = None,
    ranks: int | Sequence[int] | None = None,
    allow_seen: bool = False,
    resamples: int = 500,
    seed: int = 0,
) -> dict[str, Evaluation]:
    """Train each method on each data set, and test it on each: how well does its learning carry?

    Each set is split as `gl.evaluate` would split it. A model learns from as many of a set's people
    whichever set it is tested on, and never from one who shares a name or a photo with a tested
    person. So the sets may show the same people, in two lights for example.

    Parameters
    ----------
    methods
        As in `gl.evaluate`. One that does not learn is tested once on each set, as a baseline.
    sets
        Under each name a data set, or a pair `(faces, people)`.
    train, gallery, splits, far, ranks, allow_seen, resamples, seed
        As in `gl.evaluate`.

    Returns
    -------
    dict
        An `Evaluation` under the name of each set that was tested on. Its methods are called like
        "BIC, trained on ORL", and `difference` compares them. `gl.side_by_side` makes the table.
    """
    if not isinstance(sets, Mapping) or len(sets) < 2:
        raise ValueError('Name two or more data sets, as in {"ORL": first, "London": second}.')
    if isinstance(train, int | float) and train == 0:
        raise ValueError("With train=0 nothing is learned: call gl.evaluate for each set.")
    prepared = {}
    for name, data in sets.items():
        photos = Photos(*data) if type(data) is tuple and len(data) == 2 else Photos(data, None)
        protocol = choose_protocol(photos, train, gallery, splits, None, None, None)
        measures = protocol.measures(far, ranks)
        weights = draw_weights(len(photos.names), resamples, seed)
        own_methods = as_methods(methods, None)
        if any(method.own_faces is not None for method in own_methods):
            raise ValueError("A method cannot bring its own faces here: give them as a set.")
        give_faces(own_methods, photos)
        chosen = protocol.splits(np.random.default_rng(seed))
        prepared[name] = _Set(photos, own_methods, protocol, chosen, measures, weights)
    names = tqdm(prepared, "Evaluating", leave=False, delay=3)
    return {name: _tested_on(prepared[name], prepared, allow_seen) for name in names}


@dataclass
class _Set:
    """A data set, with the methods that hold its faces and all that `evaluate` would choose."""

    photos: Photos
    methods: list[Method]
    protocol: Any
    splits: list[Split]
    measures: Measures
    weights: np.ndarray  # of its people in each resample


def _tested_on(test: _Set, sets: dict[str, _Set], allow_seen: bool) -> Evaluation:
    """Each method on the set `test`, after learning from each of `sets` in turn."""
    trials, columns = {}, {}
    for index, method in enumerate(test.methods):
        admitted = method.admit(test.splits, allow_seen)
        for source_name, source in (sets if method.learns else {"": test}).items():
            learner, splits = method, test.splits
            if source is not test:
                learner = _TrainedElsewhere(**vars(method), teacher=source.methods[index])
                splits = _with_training(test, source)
            name = f"{method.name}, trained on {source_name}" if method.learns else method.name
            trials[name] = list(test.protocol.run(learner, splits))
            columns[name] = admitted | {"trained_on": source_name}
    return count_trials(trials, columns, test.splits, test.measures, test.weights, by_fold=False)


@dataclass
class _TrainedElsewhere(Method):
    """A method that scores its own faces, but learns from those of its `teacher`."""

    teacher: Any = None

    def trained(self, rows: np.ndarray) -> Callable[..., Any]:
        return self.teacher.trained(rows)


def _with_training(test: _Set, source: _Set) -> list[Split]:
    """The splits of `test`, with rows of `source` to train on.

    Those are the training people of that set's own splits. Each who is tested here gives way to
    another of its people.
    """
    photos, other = test.photos, source.photos
    names, other_names = photos.labels.astype(str), other.labels.astype(str)
    digests, other_digests, changed = photos.digests, other.digests, []
    for split, own in zip(test.splits, itertools.cycle(source.splits)):
        tested = np.isin(photos.people, photos.people[np.union1d(split.probes, split.gallery)])
        shared = np.isin(other_names, names[tested])
        shared |= np.isin(other_digests, digests[tested]) & (other_digests != 0)
        rows = np.concatenate([own.train, np.union1d(own.probes, own.gallery)])
        rows = rows[~np.isin(other.people[rows], other.people[shared])]
        if not (len(rows) and len(own.train)):
            raise ValueError(
                "A set has nobody to train on who is not tested in another. If its people are "
                "others, give them other names; or else add people."
            )
        people = list(dict.fromkeys(other.people[rows]))[: len(set(other.people[own.train]))]
        changed.append(replace(split, train=np.sort(rows[np.isin(other.people[rows], people)])))
    return changed
