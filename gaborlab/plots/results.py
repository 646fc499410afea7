"""Results of recognition: curves, distributions, and rates with their intervals."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator
from numpy.typing import ArrayLike

import gaborlab as gl
from gaborlab.plots import style
from gaborlab.plots.style import get_axes, plain, styled


@styled()
def roc(
    result: Any, ax: Axes | None = None, far: float | None = 0.001, title: str | None = None
) -> Axes:
    """The verification rate over the false-accept rate, a curve for each method.

    Parameters
    ----------
    result
        What `gl.evaluate` returned, or its `.roc()`, or `{name: (genuine, impostor)}`.
    ax
        The matplotlib axes to draw in; by default those of a new figure.
    far
        A line marks this false-accept rate, a share, if a curve reaches it.
    title
        The title above the picture.

    Returns
    -------
    Axes
        The axes that were drawn in.
    """
    if far and not 0 < far < 1:
        raise ValueError(f"`far` is a share, such as 0.01 for 1%; got {far}.")
    if isinstance(result, Mapping):
        curves = [(name, *_exact_curve(*scores)) for name, scores in result.items()]
    else:
        groups = _curves(_table(result, "roc", "method", "far", "rate"), "method", "far")
        curves = [(name, rows["far"], rows["rate"]) for name, rows in groups]
    ax = get_axes(ax)
    for index, (name, x, y) in enumerate(curves):
        ax.plot(x, y, label=plain(name), **_look(index))
    if far and any(np.any(x <= far * 1.001) for _, x, _ in curves):
        ax.axvline(far, color=style.GREY, lw=0.8, ls="-", zorder=1)
    ax.set_title(plain(title or ""))
    return roc_axes(ax)


def roc_axes(ax: Axes) -> Axes:
    """Scale and label the axes of the ROC curves in `ax`."""
    ax.set(xscale="log", xlabel="False-accept rate (%)")
    ax.set_xlim(right=1)
    ax.xaxis.set(major_formatter=_percent, minor_locator=NullLocator())
    return rate_axes(ax, "Verification rate (%)")


def rate_axes(ax: Axes, label: str, legend: Any = "lower right") -> Axes:
    """Show the rates of the curves in `ax` in percent, with a grid and a legend."""
    ax.set(ylabel=label, ylim=np.clip(ax.get_ylim(), -0.005, 1.005))
    ax.yaxis.set_major_formatter(_percent)
    ax.grid()
    ax.legend(loc=legend)
    return ax


@styled()
def cmc(result: Any, ax: Axes | None = None) -> Axes:
    """How often the right person is among the best n, a curve for each method.

    Parameters
    ----------
    result
        What `gl.evaluate` returned, or its `.cmc()`.
    ax
        The matplotlib axes to draw in; by default those of a new figure.

    Returns
    -------
    Axes
        The axes that were drawn in.
    """
    table, ax = _table(result, "cmc", "method", "rank", "rate"), get_axes(ax)
    for index, (name, rows) in enumerate(_curves(table, "method", "rank")):
        ax.plot(rows["rank"], rows["rate"], label=plain(name), **_look(index, 3.5))
    ax.set_xlabel("Rank n")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return rate_axes(ax, "Right person among the best n (%)")


@styled()
def distributions(
    genuine: ArrayLike,
    impostor: ArrayLike,
    ax: Axes | None = None,
    label: str = "Score",
    bins: Any = 40,
    weights: tuple[Any, Any] = (None, None),
) -> Axes:
    """Histograms, each of area 1, for pairs of one person and for pairs of two.

    Parameters
    ----------
    genuine, impostor
        The values of both kinds of pair, as `gl.split_scores` gives them.
    ax
        The matplotlib axes to draw in; by default those of a new figure.
    label
        The values' name.
    bins
        The number of bins, or their edges.
    weights
        For each kind of pair, how often each value occurs.

    Returns
    -------
    Axes
        The axes that were drawn in.
    """
    import seaborn as sns

    classes = [np.ravel(np.asarray(values, float)) for values in (genuine, impostor)]
    finite = [values[np.isfinite(values)] for values in classes]
    if not all(map(len, finite)):
        raise ValueError("Give values for both kinds of pair, as from gl.split_scores().")
    ends = np.array([np.percentile(values, [0.1, 99.9]) for values in finite])
    edges = np.histogram_bin_edges([], bins, (ends.min(), ends.max()))
    ax = get_axes(ax)
    looks = [("Same person", style.BLUE, "-"), ("Different people", style.ORANGE, "--")]
    for values, weight, (name, color, dashes) in zip(finite, weights, looks, strict=True):
        counts = np.histogram(values, edges, weights=weight)[0]  # seaborn is slow on millions
        shape = {"x": edges[:-1], "weights": counts, "bins": list(edges), "element": "step"}
        sns.histplot(**shape, stat="density", color=color, alpha=0.3, ls=dashes, label=name, ax=ax)
    ax.set(xlabel=plain(label), ylabel="Density", yticks=[])
    ax.set_ylim(top=ax.get_ylim()[1] * 1.3)
    ax.legend(loc="upper right")
    return ax


@styled()
def rates(
    result: Any,
    ax: Axes | None = None,
    measure: str | None = None,
    by: str = "method",
    hue: str | None = None,
) -> Axes:
    """Rates as dots, each with its 95% interval.

    Parameters
    ----------
    result
        What `gl.evaluate` or an experiment returned.
    ax
        The matplotlib axes to draw in; by default those of a new figure.
    measure
        Which measure to draw; by default the table's first. A "gain in …" is drawn around 0.
    by, hue
        The table's columns that give a dot its row and its colour.

    Returns
    -------
    Axes
        The axes that were drawn in.
    """
    table, measure = _measure(_table(result, "table", by, "measure", "rate"), measure)
    names = list(table[by].unique())
    groups = [*table.groupby(hue, sort=False)] if hue else [("", table)]
    ax = get_axes(ax, (5.6, 1.1 + len(names) * (0.16 + 0.07 * len(groups))))
    for index, (name, rows) in enumerate(groups):
        if rows[by].duplicated().any():
            raise ValueError(f"Several rows share one {by}: filter them, or name a column as hue.")
        y = rows[by].map(names.index).to_numpy(float) + 0.7 * ((index + 0.5) / len(groups) - 0.5)
        look: dict[str, Any] = _look(index, 5) | {"ls": "none"}
        if "low" in rows:
            ax.hlines(y, rows["low"], rows["high"], look["color"], "solid", lw=1.2)
        ax.plot(rows["rate"], y, label=plain(name), clip_on=False, **look)
    ax.set_yticks(range(len(names)), [plain(name) for name in names])
    ax.set(ylim=(len(names) - 0.5, -0.5), xlabel=_label(measure))
    if measure.startswith("gain"):
        ax.axvline(0, color=style.BLACK, lw=1, ls="-")
        ax.set_xlabel(ax.get_xlabel().replace("%)", "percentage points)"))
    else:
        ax.set_xlim(*np.clip(ax.get_xlim(), 0, 1))
    ax.xaxis.set_major_formatter(_percent)
    ax.grid(axis="x")
    if hue:
        for border in range(1, len(names)):
            ax.axhline(border - 0.5, color=style.FAINT, lw=0.8, ls="-", zorder=0)
        above: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0}
        ax.legend(ncols=2, handletextpad=0.1, columnspacing=0.8, **above)
        ax.set_title("", pad=8 + 14 * ((len(groups) + 1) // 2))  # a later title clears the legend
    return ax


@styled()
def sweep(
    result: Any,
    setting: str,
    ax: Axes | None = None,
    measure: str | None = None,
    hue: str = "method",
    label: str | None = None,
) -> Axes:
    """A rate and its 95% band, as one setting changes.

    Parameters
    ----------
    result
        What `gl.evaluate` or an experiment returned.
    setting
        The column that goes on the horizontal axis.
    ax
        The matplotlib axes to draw in; by default those of a new figure.
    measure
        Which measure to draw; by default the table's first.
    hue
        The column that has a curve for each of its values.
    label
        The name of the horizontal axis.

    Returns
    -------
    Axes
        The axes that were drawn in.
    """
    table = _table(result, "table", setting, hue, "measure", "rate", "low", "high")
    table, measure = _measure(table, measure)
    ax = get_axes(ax)
    for index, (name, rows) in enumerate(_curves(table, hue, setting)):
        x = rows[setting] if rows[setting].dtype.kind in "iuf" else rows[setting].map(plain)
        look = _look(index, 4)
        ax.fill_between(x, rows["low"], rows["high"], color=look["color"], alpha=0.15, lw=0)
        ax.plot(x, rows["rate"], label=plain(name), **look)
    ax.set_xlabel(plain(label or setting))
    return rate_axes(ax, _label(measure), "best")


def _table(result: Any, part: str, *columns: str) -> Any:
    """A DataFrame as it is, or this `part` of an evaluation."""
    if hasattr(result, "roc"):
        result = result.table if part == "table" else getattr(result, part)()
    if missing := [name for name in columns if name not in getattr(result, "columns", ())]:
        raise TypeError(
            f"Got a {type(result).__name__} without the column {missing[0]!r}: pass what "
            f"gl.evaluate() returned, or a table with the columns {', '.join(columns)}."
        )
    if result["rate"].max() > 1:
        raise ValueError(
            f"Rates are shares from 0 to 1; got {result['rate'].max():g}. Divide by 100."
        )
    return result


def _measure(table: Any, measure: str | None) -> tuple[Any, str]:
    """The rows of one measure: by default the first that could be measured."""
    known = list(table.dropna(subset="rate")["measure"].unique())
    if not known or (measure and measure not in known):
        raise ValueError(f"The table has no rates for {measure or 'any measure'}; it has {known}.")
    return table[table["measure"] == (measure or known[0])], measure or known[0]


def _curves(table: Any, column: str, x: str) -> Iterator[tuple[Any, Any]]:
    """The rows of each value in `column`, which must make one curve over `x`."""
    for name, rows in table.groupby(column, sort=False):
        if x == "far":  # an ROC may rise at one rate, but never turns back
            several = not (rows[x].is_monotonic_increasing or rows[x].is_monotonic_decreasing)
        else:
            several = rows[x].duplicated().any()
        if several:
            raise ValueError(f"Several curves share the {column} {name!r}: filter the rows.")
        yield name, rows.sort_values(x, kind="stable") if rows[x].dtype.kind in "iuf" else rows


def _percent(share: float, _position: float) -> str:
    return f"{100 * share:g}"


def _label(measure: str) -> str:
    return plain(f"{measure[0].upper()}{measure[1:]} (%)")


def _look(index: int, marker_size: float = 0) -> dict[str, Any]:
    """The colour, dashes and marker of the n-th curve. Colours return with other dashes."""
    lap, turn = divmod(index, len(style.COLORS))
    look = {"color": style.COLORS[turn], "ls": style.DASHES[(turn + lap) % len(style.DASHES)]}
    return look | ({"marker": style.MARKERS[turn], "ms": marker_size} if marker_size else {})


def _exact_curve(genuine: ArrayLike, impostor: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The ROC from one false accept upwards, as a logarithmic axis has no 0."""
    far, rate, _ = gl.roc(genuine, impostor)
    first = 1 / np.size(impostor)
    x, y = far[far > 0], rate[far > 0]
    return (np.r_[first, x], np.r_[np.interp(first, far, rate), y]) if first not in x else (x, y)
