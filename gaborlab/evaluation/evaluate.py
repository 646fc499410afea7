"""`evaluate`: compare recognition methods on people that they were not trained on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from gaborlab.evaluation.measures import Trial, draw_weights
from gaborlab.evaluation.methods import as_methods, give_faces
from gaborlab.evaluation.photos import Photos
from gaborlab.evaluation.protocols import choose_protocol
from gaborlab.evaluation.result import Evaluation, count_trials


def evaluate(
    methods: Any,
    faces: Any,
    people: Any = None,
    *,
    train: float = 0.5,
    gallery: int | str = 1,
    splits: int = 10,
    roles: Any = None,
    mask: Any = None,
    pairs: Any = None,
    far: float | Sequence[float] | None = None,
    ranks: int | Sequence[int] | None = None,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    allow_seen: bool = False,
    resamples: int = 500,
    seed: int = 0,
) -> Evaluation:
    """Train each method on some people, test it on the others, and count.

    `docs/evaluation.md` explains the protocols, the intervals, and what is refused.

    Parameters
    ----------
    methods
        One method, a list, or a dict that names them. A method has `scores(probes, gallery)`,
        or is such a function. If it has `fit(faces, people)` and is not fitted yet, a copy is
        trained for each split; a fitted one is tested as it is. A pair `(method, its own faces)`
        lets finders or features compete on the same splits.
    faces
        A data set, whose faces are then found, or a list of what the methods take: faces, graphs
        or vectors. None is a face that was not found, and is never accepted.
    people
        Who is in each of a list of faces.
    train, gallery, splits
        `splits` times, train on this fraction or number of the people, enrol `gallery` random
        images of each other person, and probe with the rest. `gallery="all"` probes with each
        test image against all the others; with `train=0` that is just one split.
    roles
        Instead, one fixed split: "train", "gallery", "probe" or "test" (the last two at once) for
        each face, or the name of such a column. A column `role` is used unasked.
    mask
        True for the (probe, gallery) pairs that count, as in FRGC's ROC III. Without roles it is
        (faces, faces), and the people that it leaves out are trained on.
    pairs
        Instead, a list of pairs as in LFW: a file for `read_pairs`, or a table with the row
        numbers `first` and `second`, and perhaps `fold`. The measure is then the accuracy.
    far, ranks
        The false-accept rates and the ranks to report: 0.001 and 1, but none for `pairs`.
    sweep
        `{setting: values}` repeats everything for each value of a setting of the methods, or of
        the graphs: levels, directions, sigma, k_max, spacing or the frame's size.
    allow_seen
        Accept methods that have learned from people they are tested on. Their rows then say so.
    resamples, seed
        How often the people are resampled for the intervals, and the source of all chance.

    Returns
    -------
    Evaluation
        It shows itself as a table, and has `table`, `difference`, `roc`, `cmc`, `scores`, `pairs`,
        `summary` and `save`.

    Examples
    --------
    >>> people = np.repeat(np.arange(80), 3)
    >>> rng = np.random.default_rng(0)
    >>> vectors = rng.normal(size=(80, 30))[people] + rng.normal(0, 0.1, (240, 30))
    >>> def nearness(probes, gallery):
    ...     return -np.linalg.norm(np.array(probes)[:, None] - np.array(gallery), axis=2)
    >>> evaluate(nearness, vectors, people, train=0)
                   VR at 0.1% FAR               rank 1
    nearness  100.0% (95.4-100.0)  100.0% (95.4-100.0)
    """
    photos, methods = Photos(faces, people), as_methods(methods, sweep)
    protocol = choose_protocol(photos, train, gallery, splits, roles, mask, pairs)
    measures = protocol.measures(far, ranks)
    weights = draw_weights(len(photos.names), resamples, seed)

    give_faces(methods, photos)
    chosen = protocol.splits(np.random.default_rng(seed))
    columns = {method.name: method.admit(chosen, allow_seen) for method in methods}

    trials: dict[str, list[Trial]] = {method.name: [] for method in methods}
    with tqdm(None, "Evaluating", len(methods) * len(chosen), leave=False, delay=3) as progress:
        for method in methods:
            for trial in protocol.run(method, chosen):
                trials[method.name].append(trial)
                progress.update()
    return count_trials(trials, columns, chosen, measures, weights, protocol.by_fold)
