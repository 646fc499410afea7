"""The one style: Okabe and Ito's colour-blind safe palette, on opaque white.

The white stays white on a dark page, so labels can always be read. Importing changes no
matplotlib setting: `styled` applies the style for one call, `use_style` for a session.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure

from gaborlab.plots.fonts import use_fallback_fonts

BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, YELLOW, BLACK, GREY = "#CC79A7", "#56B4E9", "#F0E442", "#222222", "#8A8A8A"
FAINT = "#E4E4E4"  # for grids, and the rules between rows
COLORS = [BLUE, ORANGE, GREEN, RED, PURPLE, SKY, BLACK, GREY]
# Curves differ in their dashes or markers too, for those who print in grey.
DASHES: list[Any] = [
    *("-", "--", "-.", ":"),
    *((0, (7, 2)), (0, (3, 1, 1, 1, 1, 1)), (0, (1, 3)), (0, (7, 2, 1, 2))),
]
MARKERS = ["o", "s", "^", "D", "v", "P", "X", "*"]
MAGNITUDE, SIGNED, PHASE = "magma", "RdBu_r", "twilight"  # colour maps
WIDTH = 8.4  # inches: at 100 dpi, the width of a notebook on a 1280 x 720 projector

STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#666666",
    "axes.facecolor": "white",
    "axes.labelcolor": BLACK,
    "axes.prop_cycle": cycler(color=COLORS, linestyle=DASHES),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "axes.titley": 1.0,
    "figure.constrained_layout.use": True,
    "figure.dpi": 100,
    "figure.facecolor": "white",
    "figure.figsize": (5.6, 3.4),
    "figure.hooks": ["gaborlab.plots.fonts:use_fallback_fonts"],
    "figure.titlesize": 11,
    "font.family": "DejaVu Sans",  # ships with matplotlib, so figures match on every machine
    "font.size": 10,
    "grid.color": FAINT,
    "image.cmap": "gray",
    "legend.fontsize": 9,
    "legend.frameon": False,
    "lines.linewidth": 1.8,
    "text.color": BLACK,
    "xtick.color": "#444444",
    "xtick.labelsize": 9,
    "ytick.color": "#444444",
    "ytick.labelsize": 9,
}


def use_style() -> None:
    """Give every later matplotlib figure of this session the style."""
    mpl.rcParams.update(STYLE)


@contextmanager
def styled() -> Iterator[None]:
    """The style for one block (`with styled():`) or one function (`@styled()`)."""
    if mpl.rcParams["axes.prop_cycle"] == STYLE["axes.prop_cycle"]:
        yield  # already in force, perhaps with the user's changes on top
    else:
        with mpl.rc_context(STYLE):
            yield


def plain(text: object) -> str:
    r"""A user's text as a label that matplotlib shows letter for letter, in a legend too.

    Parameters
    ----------
    text
        A name, or anything else that `str` takes.

    Returns
    -------
    str
        The label.

    Examples
    --------
    >>> print(plain("50% $x_1$ <b>"))
    50% \$x_1\$ <b>
    """
    escaped = str(text).replace("$", r"\$")
    return "\N{ZERO WIDTH SPACE}" + escaped if escaped.startswith("_") else escaped


def shortened(text: object, room: int) -> str:
    """A user's text as a `plain` label of at most `room` characters."""
    text = str(text)
    return plain(text if len(text) <= room else text[: room - 1] + "…")


@styled()
def panels(
    rows: int = 1, columns: int = 1, size: tuple[float, float] | None = None, **options: Any
) -> tuple[Figure, Any]:
    """`matplotlib.pyplot.subplots` in the style.

    Parameters
    ----------
    rows, columns
        The grid of panels.
    size
        Width and height in inches; by default they suit a notebook.
    **options
        For `subplots`.

    Returns
    -------
    (Figure, Axes or array of Axes)
        As from `subplots`.
    """
    import matplotlib.pyplot as plt

    if size is None and rows * columns > 1:
        size = (WIDTH, rows * min(3.2, 0.4 + WIDTH / columns))
    return plt.subplots(rows, columns, figsize=size, **options)


def get_axes(ax: Axes | None, size: tuple[float, float] | None = None) -> Axes:
    """`ax`, or the axes of a new figure of `size` inches."""
    if ax is not None and not isinstance(ax, Axes):
        raise TypeError(f"`ax` is one matplotlib Axes, such as axes[0]; got {type(ax).__name__}.")
    ax = panels(size=size)[1] if ax is None else ax
    use_fallback_fonts(ax.figure.figure)
    return ax


@styled()
def colorbar(
    ax: Axes, label: str, limits: tuple[float, float], cmap: str = MAGNITUDE, **options: Any
) -> Colorbar:
    """A colour bar to the right of a panel, and as tall as it.

    Parameters
    ----------
    ax
        The panel.
    label
        The bar's label.
    limits
        The values at its two ends.
    cmap
        The colour map.
    **options
        For matplotlib's `Colorbar`.

    Returns
    -------
    Colorbar
        The bar.
    """
    colours = ScalarMappable(mpl.colors.Normalize(*limits), cmap)
    bar = Colorbar(ax.inset_axes((1.04, 0, 0.05, 1)), colours, label=label, **options)
    bar.ax.spines[:].set_visible(False)
    return bar
