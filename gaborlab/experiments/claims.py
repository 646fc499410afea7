"""The papers' claims, judged by the numbers.

Each row of the saved table "claims" compares two selections of an experiment's rows. `first`
reads "column=value; column=this|that", and `second` gives only what differs from it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from gaborlab.experiments.plan import REAL
from gaborlab.experiments.running import reference

ILLUSTRATION = "an illustration, not a test"
CEILING = 0.995  # two rates above this cannot be told apart


def verdicts(read: Callable[[str], pd.DataFrame] = reference) -> pd.DataFrame:
    """For each claim, the two figures that it compares in the paper and on each of our sets.

    `low` and `high` bound their paired difference, where there is an interval. `read` gives an
    experiment's table by name.
    """
    claims, published, rows = reference("claims"), reference("published"), []
    names = {name for names in claims["experiment"] for name in names.split()}
    tables = {name: read(name) for name in names}
    tables["gw_figure5"] = overlaps(tables["gw_figure5"])
    for claim in claims.itertuples():
        first = _selection(claim.first)
        second = first | _selection(claim.second)
        ours = pd.concat([tables[name] for name in claim.experiment.split()])
        paper = published.query("experiment == @claim.experiment and stand_in == @claim.stand_in")
        sets = {"published": paper, "synthetic": ours[ours["data"] == claim.stand_in]}
        for on, table in (sets | {name: ours[ours["data"] == name] for name in REAL}).items():
            a, b = _value(table, first, claim.measure), _value(table, second, claim.measure)
            if np.isnan(a + b):
                continue
            low, high = _gain(table, first, second, claim.measure)
            verdict = judge(claim.relation, a, b, low, high, claim.margin)
            if on == "synthetic" and claim.illustration:
                verdict = ILLUSTRATION
            rows.append([claim.source, claim.claim, claim.measure, on, a, b, low, high, verdict])
    columns = ["source", "claim", "measure", "data", "first", "second", "low", "high", "verdict"]
    return pd.DataFrame(rows, columns=columns)


def judge(relation: str, a: float, b: float, low: float, high: float, margin: float) -> str:
    """Whether a is "above", "not above" (by over `margin`) or "near" (within `margin` of) b.

    A claim holds if all of the interval of a - b agrees with it, and fails if none does. Without
    an interval the figures decide, and the margin of those above 1 is a share of the larger.

    >>> judge("above", 0.9, 0.8, -0.01, 0.2, 0), judge("near", 0.9, 0.7, 0.1, 0.3, 0.05)
    ('undecided', 'fails')
    """
    if np.isnan(low):
        low = high = (a - b) / max(a, b, 1)
    elif min(a, b) > CEILING:
        return "undecided"
    bounds = {"above": (0, np.inf), "not above": (-np.inf, margin), "near": (-margin, margin)}
    least, most = bounds[relation]
    if least < low and high < most:
        return "holds"
    return "fails" if high < least or low > most else "undecided"


def overlaps(histograms: pd.DataFrame) -> pd.DataFrame:
    """The area, 0..1, that the two classes share in each histogram of `gw_figure5`."""
    keys = ["data", "function"]
    share = histograms["count"] / histograms.groupby([*keys, "pairs"])["count"].transform("sum")
    least = histograms.assign(overlap=share).groupby([*keys, "value"], sort=False)["overlap"].min()
    return least.groupby(keys, sort=False).sum().reset_index()


def _selection(text: str) -> dict[str, str]:
    return dict(part.split("=") for part in text.split("; "))


def _select(table: pd.DataFrame, selection: dict[str, Any]) -> pd.DataFrame:
    for column, wanted in selection.items():
        cells = table.reindex(columns=[column])[column]
        texts = [f"{cell:g}" if isinstance(cell, float) else str(cell) for cell in cells]
        table = table[np.isin(texts, wanted.split("|"))] if wanted else table
    return table


def _value(table: pd.DataFrame, selection: dict[str, str], measure: str) -> float:
    """The mean of the column `measure`, or the rate of that measure, in the selected rows."""
    if measure in table:
        return _select(table, selection)[measure].mean()
    return _select(table, selection | {"measure": measure}).get("rate", pd.Series()).mean()


def _gain(table: pd.DataFrame, first: dict, second: dict, measure: str) -> tuple[float, float]:
    """The interval of first - second, from whichever of the two was paired with the other."""
    key = next(key for key in first if first[key] != second[key])
    for sign, own, other in ((1, first, second), (-1, second, first)):
        rows = _select(table, own | {"measure": f"gain in {measure}", "versus": other[key]})
        if len(rows):
            low, high = sorted(sign * rows[["low", "high"]].iloc[0])
            return low, high
    return np.nan, np.nan
