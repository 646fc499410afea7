"""What `evaluate` returns: its tables and curves, and one table of several."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gaborlab.evaluation import rates
from gaborlab.evaluation.measures import (
    Counts,
    Measures,
    Trial,
    difference_interval,
    effective_people,
    rate_interval,
)
from gaborlab.storage import Storable


@dataclass(eq=False, repr=False)
class Evaluation(Storable):
    """The scores of some methods on the same splits, and all that follows from them.

    `gl.evaluate` makes one. `save` keeps all of it, and `gl.load` brings it back. The file holds
    scores and row numbers, but no model, photo or person's name.

    Attributes
    ----------
    table : DataFrame
        A row for each method and measure. `rate` is `count` / `total`, summed over the splits.
        `low` and `high` bound its 95% interval, `spread` is its standard deviation between the
        splits, and `impostors` counts the pairs that set the thresholds. The accuracy on a list
        of pairs also has a `standard_error`.
    splits : list
        The row numbers that each split used, as its `train`, `probes` and `gallery`.
    """

    splits: list[Any]
    trials: dict[str, list[Trial]]  # each method's scores on each split
    rows: list[dict[str, Any]]  # of the table
    resampled: dict[tuple[str, str], np.ndarray]  # each (method, measure)'s rate in each resample
    tested: dict[str, float]  # the effective number of people that each measure tested

    def __post_init__(self) -> None:
        table = pd.DataFrame(self.rows)
        counted = table.filter(["count", "impostors"]).convert_dtypes()  # a tie makes a fraction
        self.table = table.assign(**counted)[[*table.columns.drop("note"), "note"]]

    @property
    def names(self) -> list[str]:
        """The methods' names. In a sweep they read like "BIC, sigma=3"."""
        return list(self.trials)

    def difference(self, method: str, baseline: str) -> pd.DataFrame:
        """The gain of one method over another in each measure, with its 95% interval.

        Both meet the same resampled people, so a small gain can be clear even where the two
        methods' own intervals overlap.

        Parameters
        ----------
        method, baseline
            Two of `names`.

        Returns
        -------
        DataFrame
            A row a measure: `difference`, `low`, `high`, and `clear` if the interval leaves out 0.
        """
        method, baseline, rows = self._name(method), self._name(baseline), []
        for measure, people in self.tested.items():
            gain = self.resampled[method, measure] - self.resampled[baseline, measure]
            low, high = difference_interval(gain, people)
            rows.append([method, baseline, measure, gain[0], low, high, low > 0 or high < 0])
        columns = ["method", "baseline", "measure", "difference", "low", "high", "clear"]
        return pd.DataFrame(rows, columns=columns)

    def roc(self, points: int = 60) -> pd.DataFrame:
        """Each method's verification `rate` at so many `points` of `far`, over all splits.

        The curve runs from the lowest false-accept rate that the pairs resolve to 1.
        """
        curves = []
        for name, trials in self.trials.items():
            fewest = min(trial.strangers.sum() for trial in trials)
            far, accepted = np.geomspace(1 / max(1, fewest), 1, points), []
            for trial in trials:
                thresholds = rates.thresholds_at(trial.scores[trial.strangers], far)
                accepted.append(trial.genuine[0] >= thresholds[:, None])
            rate = np.hstack(accepted).mean(axis=1)
            curves.append(pd.DataFrame({"method": name, "far": far, "rate": rate}))
        return pd.concat(curves, ignore_index=True)

    def cmc(self, ranks: int = 20) -> pd.DataFrame:
        """Each method's `rate` of probes whose person is among the best `rank`, up to `ranks`."""
        curves = []
        for name, trials in self.trials.items():
            if trials[0].scores.ndim == 1:
                raise ValueError("A list of pairs has no gallery, and so no ranks: use roc().")
            enrolled = len(np.unique(trials[0].people[trials[0].second]))
            rank = np.arange(1, min(ranks, enrolled) + 1)
            credit = np.hstack([trial.places[0].credit(rank[:, None]) for trial in trials])
            curves.append(pd.DataFrame({"method": name, "rank": rank, "rate": credit.mean(axis=1)}))
        return pd.concat(curves, ignore_index=True)

    def scores(self, method: str | None = None, split: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """The (genuine, impostor) scores of one split. A genuine pair with a lost face is -inf."""
        trial = self.trials[self._name(method)][split]
        return trial.genuine[0].copy(), trial.scores[trial.strangers]

    def pairs(self, method: str | None = None, split: int = 0) -> pd.DataFrame:
        """Each pair of one split: its `probe` and `gallery` row numbers, `same` and `score`."""
        trial = self.trials[self._name(method)][split]
        probe, gallery = trial.rows_at(trial.counted)
        same, score = trial.same[trial.counted], trial.scores[trial.counted]
        return pd.DataFrame({"probe": probe, "gallery": gallery, "same": same, "score": score})

    def summary(self, measure: str | None = None, intervals: bool = True) -> pd.DataFrame:
        """The table for reading: a row a method, and "rate (low-high)" for each measure.

        An accuracy reads "rate ± standard error (low-high)".

        Parameters
        ----------
        measure
            The one measure to show, such as "rank 1"; by default all.
        intervals
            False leaves out "(low-high)", for a narrower table.

        Returns
        -------
        DataFrame
            Its cells are text. The columns `not found` and `note` appear where they are needed.
        """
        if measure is not None and measure not in self.tested:
            raise ValueError(f"Name one of the measures {list(self.tested)}; got {measure!r}.")
        cells: dict[str, dict[str, str]] = {name: {} for name in self.trials}
        for (name, _), row in zip(self.resampled, self.rows, strict=True):
            if measure not in (None, row["measure"]):
                continue
            text = f"{row['rate']:.1%}"
            if np.isfinite(row.get("standard_error", np.nan)):
                text += f" ± {100 * row['standard_error']:.1f}"
            if intervals:
                text += f" ({100 * row['low']:.1f}-{100 * row['high']:.1f})"
            cells[name][row["measure"]] = "too few pairs" if np.isnan(row["rate"]) else text
            if row["not_found"]:
                cells[name]["not found"] = str(row["not_found"])
            if len(row["note"]) > len(cells[name].get("note", "")):
                cells[name]["note"] = row["note"]
        table = pd.DataFrame.from_dict(cells, orient="index").fillna("")
        return table[[name for name in [*self.tested, "not found", "note"] if name in table]]

    def __repr__(self) -> str:
        return self.summary().to_string()

    def _repr_html_(self) -> str:
        return self.summary().to_html(classes="tex2jax_ignore mathjax_ignore", border=0)

    def _name(self, method: str | None) -> str:
        name = self.names[0] if method is None and len(self.names) == 1 else method
        if name not in self.trials:
            raise ValueError(f"Name one of the methods {self.names}; got {method!r}.")
        return name


def count_trials(
    trials: dict[str, list[Trial]],
    columns: dict[str, dict[str, Any]],
    splits: list[Any],
    measures: Measures,
    weights: np.ndarray,
    by_fold: bool,
) -> Evaluation:
    """Count each measure in each method's trials. `columns` holds each method's own columns."""
    rows, resampled, tested = [], {}, {}
    for name in trials:
        for measure, count in measures.items():
            counts = [count(trial, weights) for trial in trials[name]]
            tested[measure] = effective_people(np.sum([part.attempts for part in counts], axis=0))
            row, resampled[name, measure] = _row(measure, counts, tested[measure], by_fold)
            notes = filter(None, [columns[name]["note"], max(part.note for part in counts)])
            rows.append(columns[name] | row | {"note": "; ".join(notes)})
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


def side_by_side(
    results: Mapping[str, Evaluation], measure: str | None = None, intervals: bool = True
) -> pd.DataFrame:
    """One table of several evaluations: a row a method, and a group of columns for each.

    Parameters
    ----------
    results
        What `gl.evaluate` returned each time, under the heading of its group, such as the name
        of the data set. `gl.evaluate_across` gives such a dict.
    measure, intervals
        As in `Evaluation.summary`.

    Returns
    -------
    DataFrame
        Its columns are (heading, measure), and `gl.save_table` keeps them grouped. A method that
        an evaluation lacks has empty cells there. All notes are in one last column.
    """
    given = list(results.values()) if isinstance(results, Mapping) else []
    if not given or not all(isinstance(result, Evaluation) for result in given):
        raise TypeError('Name what gl.evaluate returned, as in {"ORL": first, "London": second}.')
    parts = {name: result.summary(measure, intervals) for name, result in results.items()}
    table = pd.concat(parts, axis=1).fillna("").rename_axis("method")
    noted = [column for column in table if column[1] == "note"]
    notes = [
        "; ".join(f"{heading}: {note}" for (heading, _), note in row.items() if note)
        for _, row in table[noted].iterrows()
    ]
    table = table.drop(columns=noted)
    if noted:
        table["note", ""] = notes
    return table
