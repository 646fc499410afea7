"""`evaluate`: compare recognition methods on people that they were not trained on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from gaborlab.evaluation.measures import (
    Counts,
    Measures,
    Trial,
    draw_weights,
    effective_people,
    rate_interval,
)
from gaborlab.evaluation.methods import as_methods, give_faces
from gaborlab.evaluation.photos import Photos
from gaborlab.evaluation.protocols import choose_protocol
from gaborlab.evaluation.result import Evaluation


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
    weights = resampling(photos, resamples, seed)

    give_faces(methods, photos)
    chosen = protocol.splits(np.random.default_rng(seed))
    labels = {method.name: method.admit(chosen, allow_seen) for method in methods}

    trials: dict[str, list] = {method.name: [] for method in methods}
    with tqdm(None, "Evaluating", len(methods) * len(chosen), leave=False, delay=3) as progress:
        for method in methods:
            for trial in protocol.run(method, chosen):
                trials[method.name].append(trial)
                progress.update()
    return count_trials(trials, labels, chosen, measures, weights, protocol.by_fold)


def resampling(photos: Photos, resamples: int, seed: int) -> np.ndarray:
    """Each person's weight in each resample. Its chance is apart from that of the splits."""
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise ValueError(f"seed is a whole number from 0; got {seed!r}.")
    return draw_weights(len(photos.names), resamples, np.random.default_rng([seed, 1]))


def count_trials(
    trials: dict[str, list[Trial]],
    labels: dict[str, dict[str, Any]],
    splits: list[Any],
    measures: Measures,
    weights: np.ndarray,
    by_fold: bool,
) -> Evaluation:
    """Count each measure in each method's trials. `labels` holds each method's own columns."""
    rows, resampled, tested = [], {}, {}
    for name in trials:
        for measure, count in measures.items():
            counts = [count(trial, weights) for trial in trials[name]]
            tested[measure] = effective_people(np.sum([part.attempts for part in counts], axis=0))
            row, resampled[name, measure] = _row(measure, counts, tested[measure], by_fold)
            notes = filter(None, [labels[name]["note"], max(part.note for part in counts)])
            rows.append(labels[name] | row | {"note": "; ".join(notes)})
    return Evaluation(splits, trials, rows, resampled, tested)


def _row(
    measure: str, counts: list[Counts], people: float, by_fold: bool
) -> tuple[dict[str, Any], np.ndarray]:
    """One row of the table, from the counts of each split; and the rate in each resample."""
    successes = np.array([part.successes for part in counts])  # (splits, 1 + resamples)
    totals = np.array([part.totals for part in counts])
    with np.errstate(invalid="ignore"):  # a fold may have no pair of one person
        spread = pd.Series(successes[:, 0] / totals[:, 0]).std()
    rate, extra = successes.sum(axis=0) / totals.sum(axis=0), {}
    if measure == "accuracy" and by_fold:
        rate = (successes / totals).mean(axis=0)
        extra["standard_error"] = spread / np.sqrt(len(counts))
    elif measure == "accuracy":
        extra["standard_error"] = rate[1:].std()
    elif counts[0].impostors is not None:
        extra["impostors"] = sum(part.impostors or 0 for part in counts)
    low, high = rate_interval(rate, people)
    row = {
        "measure": measure,
        "rate": rate[0],
        "low": low,
        "high": high,
        "spread": spread,
        "count": successes[:, 0].sum(),
        "total": int(totals[:, 0].sum()),
    }
    return row | extra, rate
