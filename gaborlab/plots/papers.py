"""Our versions of the papers' figures, each from one data set's rows of an experiment.

Without a table they draw the saved reference results on synthetic faces.
"""

import re
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gaborlab.experiments.running import reference
from gaborlab.gabor.layout import LONDON
from gaborlab.plots import anova, faces, results, style
from gaborlab.plots.style import panels, styled

UNITS = {"S_a": "Cosine", "D_C": "Distance", "D_ψ": "Distance"}


@styled()
def gw_figure5(table: Any = None) -> Figure:
    """The two classes' distributions, for one component of six comparison functions.

    Parameters
    ----------
    table
        One data set's rows of the experiment of this name; by default the saved synthetic ones.

    Returns
    -------
    Figure
        A new figure.
    """
    figure, axes = panels(2, 3, (style.WIDTH, 4.6))
    functions = _rows(table, "gw_figure5").groupby("function", sort=False)
    for ax, (function, rows) in zip(axes.flat, functions, strict=True):
        same, different = (rows[rows["pairs"] == kind] for kind in ("same", "different"))
        label, weights = UNITS.get(function, "Pixels"), (same["count"], different["count"])
        centres = same["value"].to_numpy()
        half = (centres[1] - centres[0]) / 2
        edges = np.linspace(centres[0] - half, centres[-1] + half, len(centres) + 1)
        results.distributions(centres, centres, ax, label, bins=edges, weights=weights)
        ax.set_title(typeset(function))
        ax.get_legend().remove()
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


@styled()
def gw_figure7(table: Any = None) -> Figure:
    """The node errors of EBGM and of ML, as in `node_errors`.

    Parameters
    ----------
    table
        One data set's rows of the experiment of this name; by default the saved synthetic ones.

    Returns
    -------
    Figure
        A new figure.
    """
    figure, axes = panels(1, 2, (6.4, 4))
    finders = _rows(table, "gw_figure7").groupby("graphs", sort=False)
    for ax, (name, rows) in zip(axes, finders, strict=True):
        faces.node_errors(rows, ax, f"{name}: mean {rows['error'].mean():.2f} px")
    return figure


def gw_figure11(table: Any = None, ax: Axes | None = None) -> Axes:
    """ROC curves for controlled images, as in FRGC's Experiment 1.

    Parameters
    ----------
    table
        One data set's rows of the experiment of this name; by default the saved synthetic ones.
    ax
        The matplotlib axes to draw in; by default those of a new figure.

    Returns
    -------
    Axes
        The axes that were drawn in.
    """
    return _roc_curves(_rows(table, "gw_figure11"), ax, "Controlled against controlled")


def gw_figure12(table: Any = None, ax: Axes | None = None) -> Axes:
    """ROC curves for uncontrolled probes, as in FRGC's Experiment 4.

    Parameters
    ----------
    table
        One data set's rows of the experiment of this name; by default the saved synthetic ones.
    ax
        The matplotlib axes to draw in; by default those of a new figure.

    Returns
    -------
    Axes
        The axes that were drawn in.
    """
    return _roc_curves(_rows(table, "gw_figure12"), ax, "Uncontrolled against controlled")


def kmh_figure2(table: Any = None) -> Figure:
    """The F-map of six people in 81 conditions, as the matrix and on the face.

    Parameters
    ----------
    table
        One data set's rows of the experiment of this name; by default the saved synthetic ones.

    Returns
    -------
    Figure
        A new figure.
    """
    return _f_maps(_rows(table, "kmh_figure2"))


def kmh_figure3(table: Any = None) -> Figure:
    """The F-map of 101 people in 14 conditions, as the matrix and on the face.

    Parameters
    ----------
    table
        One data set's rows of the experiment of this name; by default the saved synthetic ones.

    Returns
    -------
    Figure
        A new figure.
    """
    return _f_maps(_rows(table, "kmh_figure3"))


def kmh_figure4(table: Any = None, ax: Axes | None = None) -> Axes:
    """The double cross-validation: rank 1 on each half of the people.

    Parameters
    ----------
    table
        One data set's rows of the experiment of this name; by default the saved synthetic ones.
    ax
        The matplotlib axes to draw in; by default those of a new figure.

    Returns
    -------
    Axes
        The axes that were drawn in.
    """
    rows = _rows(table, "kmh_figure4")
    return results.rates(rows.assign(half="Half " + rows["half"].astype(str)), ax, hue="half")


@styled()
def beside_published(
    experiment: str, data: str | None = None, ax: Axes | None = None, **wanted: Any
) -> Axes:
    """The saved rates of an experiment, beside those of the paper.

    Parameters
    ----------
    experiment
        Its name, such as "gw_table1".
    data
        The name of one of its data sets; by default the first, which is synthetic.
    ax
        The matplotlib axes to draw in; by default those of a new figure.
    **wanted
        Picks rows, as in `graphs="ML"` or `function=["D_C", ""]`, where "" is an empty cell.

    Returns
    -------
    Axes
        The axes that were drawn in.
    """
    both = _with_published(experiment, wanted, data or reference(experiment)["data"].iloc[0])
    keys = [key for key in ("graphs", "method", "function", "wavelets") if both[key].nunique() > 1]
    ax = results.rates(both.assign(name=_names(both, keys)), ax, by="name", hue="data")
    ax.set_yticklabels([typeset(label.get_text()) for label in ax.get_yticklabels()])
    return ax


@styled()
def trend(
    experiment: str, setting: str, ax: Axes | None = None, label: str | None = None, **wanted: Any
) -> Axes:
    """A saved rate as one setting changes: a line for the paper, and one for each of our sets.

    Parameters
    ----------
    experiment
        Its name, such as "gw_table5".
    setting
        The column that goes on the horizontal axis, in the order of the paper.
    ax
        The matplotlib axes to draw in; by default those of a new figure.
    label
        The name of the horizontal axis.
    **wanted
        Picks one row for each value of the setting, as in `beside_published`.

    Returns
    -------
    Axes
        The axes that were drawn in.
    """
    ax = results.sweep(_with_published(experiment, wanted), setting, ax, hue="data", label=label)
    ax.set_ylim(0, 1.02)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def typeset(text: str) -> str:
    """A text of ours, with real subscripts in the papers' symbols."""
    return re.sub(r"\b([SD])_(\w(?:,h/v)?)", r"$\1_{\2}$", text)


def _with_published(experiment: str, wanted: dict[str, Any], data: str | None = None) -> Any:
    """The `wanted` rows of the paper, and then those of one of our data sets or of all."""
    ours, paper = reference(experiment), reference("published")
    if data and data not in ours["data"].tolist():
        raise ValueError(f"{experiment} was run on {list(ours['data'].unique())}, not {data!r}.")
    paper = paper[(paper["experiment"] == experiment) & paper["rate"].notna()]
    if paper.empty:
        raise ValueError(f"The papers give no rates for {experiment}: use plots.rates(table).")
    stand_in = data if data in paper["stand_in"].tolist() else paper["stand_in"].iloc[0]
    paper = paper[paper["stand_in"] == stand_in]
    ours = ours[ours["data"] == data] if data else ours
    both = pd.concat([paper.assign(data="published: " + paper["data"]), ours], ignore_index=True)
    for column, value in wanted.items():
        cells = both[column].fillna("")
        if unknown := set(np.atleast_1d(value).tolist()) - set(cells) - {""}:
            raise ValueError(
                f"No row has {column}={min(unknown)!r}; there are {list(cells.unique())}."
            )
        both = both[cells.isin(np.atleast_1d(value))]
    return both


def _rows(table: Any, experiment: str) -> Any:
    if table is None:
        table = reference(experiment)
        return table[table["data"].str.startswith("synthetic")]
    if "data" in table and table["data"].nunique() > 1:
        raise ValueError(f"Choose the rows of one data set among {list(table['data'].unique())}.")
    return table


def _names(table: Any, keys: list[str]) -> list[str]:
    return [", ".join(row.dropna()) for _, row in table[keys].iterrows()]


@styled()
def _roc_curves(table: Any, ax: Axes | None, title: str) -> Axes:
    rows = table[(table["measure"] == "ROC") & ~table["function"].isin(["D_E", "D_L"])]
    rows = rows[(rows["method"] != "S_G") | (rows["function"] != "D_ψ")]  # the same as with D_C
    ax = results.roc(rows.assign(method=_names(rows, ["method", "function"])), ax, title=title)
    curves, names = ax.get_legend_handles_labels()
    ax.legend(curves, [typeset(name) for name in names], loc="upper left", bbox_to_anchor=(1, 1))
    return ax


@styled()
def _f_maps(table: Any) -> Figure:
    figure, (left, right) = panels(1, 2, (style.WIDTH, 4), width_ratios=[1.3, 1])
    f = np.log10(table["F"].clip(lower=0.01).to_numpy()).reshape(len(LONDON), -1)
    low, high = np.percentile(f, [1, 99])
    anova.f_map(f, left, None, LONDON, table["direction"].nunique(), (low, high), "log₁₀ F")
    anova.f_on_face(f, ax=right, label="Mean of log₁₀ F")
    return figure
