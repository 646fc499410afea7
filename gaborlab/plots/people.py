"""Results person by person, which an average hides."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from gaborlab.plots import style
from gaborlab.plots.style import get_axes, shortened, styled

LANES = {"Genuine pairs": (style.BLUE, -0.2), "Impostor pairs": (style.ORANGE, 0.2)}
MOST_PEOPLE = 20
MOST_DOTS = 300  # in one lane; of more, the quantiles are drawn


@styled()
def errors_by_person(margins: ArrayLike, people: Sequence[Any], ax: Axes | None = None) -> Axes:
    """Each person's pairs on both sides of the threshold, for the 20 who are served worst.

    Parameters
    ----------
    margins : (n, n) array
        Each pair's score less its threshold. -inf is a pair without a verdict: it is counted as
        rejected, and drawn as a cross at the left.
    people
        Who is in each of the n photos. Those whose name is "" are left out.
    ax
        The matplotlib axes to draw in; by default those of a new figure.

    Returns
    -------
    Axes
        The axes that were drawn in.
    """
    margins, names = np.asarray(margins, float), np.array(list(map(str, people)))
    if margins.shape != (len(names), len(names)):
        raise ValueError(f"Got {len(names)} names for margins of {margins.shape}: give one a row.")
    rows = {name: _pairs(margins, names, name) for name in dict.fromkeys(names[names != ""])}
    order = sorted(rows, key=lambda name: -_burden(*rows[name]))[:MOST_PEOPLE]
    ax = get_axes(ax, (7.4, 1.5 + 0.32 * max(len(order), 1)))
    left = margins[np.isfinite(margins)].min(initial=0) - 0.05

    counts = []
    for row, name in enumerate(order):
        genuine, impostor = rows[name]
        for values, (colour, shift) in zip(rows[name], LANES.values(), strict=True):
            dots = np.sort(values[np.isfinite(values)])
            dots = dots[np.linspace(0, len(dots) - 1, min(len(dots), MOST_DOTS)).astype(int)]
            ax.plot(dots, np.full(len(dots), row + shift), "o", c=colour, ms=4, alpha=0.6, mew=0)
        if np.isinf(genuine).any():
            ax.plot(left, row - 0.2, "x", c=style.BLUE, ms=5, mew=1.5)
        ax.axhline(row + 0.5, color=style.FAINT, lw=0.8, ls="-", zorder=0)
        counts.append([(genuine < 0).sum(), len(genuine), (impostor >= 0).sum(), len(impostor)])

    for label, (colour, _) in LANES.items():
        ax.plot([], [], "o", c=colour, ms=5, label=label)
    if any(np.isinf(rows[name][0]).any() for name in order):
        ax.plot([], [], "x", c=style.BLUE, ms=5, mew=1.5, label="Cannot tell")
    ax.axvline(0, color=style.BLACK, lw=1, ls="-")
    ax.set_yticks(range(len(order)), [shortened(name, 20) for name in order])
    ax.set(ylim=(max(len(order), 1) - 0.5, -0.5), xlabel="Score less the pair's threshold")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, handletextpad=0)
    _error_columns(counts, ax)
    return ax


def _pairs(margins: np.ndarray, names: np.ndarray, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The margins of one person's genuine pairs, each once, and of their impostor pairs."""
    own = names == name
    genuine = margins[np.ix_(own, own)][np.triu_indices(own.sum(), 1)]
    return genuine, margins[np.ix_(own, ~own & (names != ""))].ravel()


def _burden(genuine: np.ndarray, impostor: np.ndarray) -> float:
    """The sum of a person's two error rates."""
    return sum(wrong.mean() for wrong in (genuine < 0, impostor >= 0) if len(wrong))


def _error_columns(counts: list[list[int]], ax: Axes) -> None:
    """Write each row's false rejections and false accepts to the right of the axes."""
    for column, title in enumerate(["False\nrejections", "False\naccepts"]):
        place: dict[str, Any] = {"textcoords": "offset points", "size": 9, "ha": "center"}
        across = 38 + 66 * column
        ax.annotate(title, (1, 1), (across, 4), ax.transAxes, **place)
        for row, count in enumerate(counts):
            wrong, total = count[2 * column : 2 * column + 2]
            colour = style.RED if wrong else style.GREY
            text = f"{wrong:,} of {total:,}" if total else "no pairs"
            ax.annotate(
                text,
                (1, row),
                (across, 0),
                ax.get_yaxis_transform(),
                va="center",
                color=colour,
                **place,
            )
