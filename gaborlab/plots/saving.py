"""Figures for reports: redrawn at the width they will be printed at."""

import copy
import io
import os
import textwrap
import warnings
from itertools import combinations
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import Collection, PathCollection
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.text import Text

from gaborlab.locations import user_path
from gaborlab.plots.fonts import all_truetype, shown_texts, use_fallback_fonts
from gaborlab.plots.style import styled
from gaborlab.storage import atomic_write

WIDTHS = {"column": 3.4, "page": 6.5, "slide": 10.0}  # inches
SMALLEST_TEXT = 7.0  # points
SETTINGS: dict[Any, Any] = {
    "svg.fonttype": "none",  # text stays text
    "svg.hashsalt": "gaborlab",  # the same bytes each time
    "savefig.bbox": None,  # the width is kept
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
}
NO_DATES: dict[str, Any] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}


def save_figure(
    figure: Any, path: str | os.PathLike, width: str | float = "page", overwrite: bool = False
) -> Path:
    """Save a figure for a report, redrawn at the width that it will be printed at.

    Text stays text, at 7 pt or more. The same figure always gives the same bytes.

    Parameters
    ----------
    figure
        A matplotlib figure, its axes, or an explorer.
    path
        A file name that ends in .pdf, .svg or .png. A PNG has 300 dpi.
    width
        "column" (3.4 in), "page" (6.5 in), "slide" (10 in), or inches.
    overwrite
        Whether an existing file may be replaced.

    Returns
    -------
    Path
        The file.
    """
    data = figure_bytes(figure, Path(path).suffix, width)
    with atomic_write(path, overwrite) as file:
        file.write(data)
    return user_path(path)


@styled()
def figure_bytes(figure: Any, kind: str, width: str | float = "page", dpi: float = 300) -> bytes:
    """What `save_figure` writes to a file of this `kind`: "pdf", "svg" or "png"."""
    kind = kind.lower().lstrip(".")
    if kind not in NO_DATES:
        raise ValueError(f"Cannot save a figure as {kind!r}: end the name in .pdf, .svg or .png.")
    inches = WIDTHS.get(width, 0) if isinstance(width, str) else width
    if not 1 <= inches <= 40:
        raise ValueError(f"The width is one of {list(WIDTHS)}, or 1 to 40 inches; got {width!r}.")
    file = io.BytesIO()
    with mpl.rc_context(SETTINGS):
        fitted = fit_to_width(_figure_of(figure), inches)
        mpl.rcParams["pdf.fonttype"] = 42 if all_truetype(fitted) else 3
        fitted.set_layout_engine(None)  # it is laid out; with an engine, savefig draws it twice
        fitted.savefig(file, format=kind, dpi=dpi, metadata=NO_DATES[kind])
    return file.getvalue()


def fit_to_width(figure: Figure, inches: float) -> Figure:
    """A copy of `figure` at this width, whose text has shrunk no further than 7 pt.

    Panels that find no room side by side are put one above the other.
    """
    has_charts = any(ax.axison and ax.get_aspect() == "auto" for ax in figure.axes)
    cramped = has_charts and inches < 0.55 * figure.get_figwidth()  # pictures can shrink further
    one_row = _is_one_row(figure)
    fitted = _redrawn(figure, inches, stacked=one_row and cramped)
    problem, covered = text_problem(fitted), sum(ax.get_position().width for ax in fitted.axes)
    if one_row and not cramped and (problem or covered <= 0.55):
        fitted = _redrawn(figure, inches, stacked=True)
        problem = text_problem(fitted)
    if problem:
        warnings.warn(f"At {inches:g} inches {problem}: save it wider.", stacklevel=5)
    return fitted


def text_problem(figure: Figure) -> str | None:
    """Name a text of a drawn figure that is cut off or overlaps another, if there is one."""
    texts = [text for text in shown_texts(figure) if not _clipped(text)]
    page = figure.bbox.padded(1)
    for text in texts:
        if not all(page.contains(*corner) for corner in text.get_window_extent().get_points()):
            return f"the text {text.get_text()!r} is cut off"
    pair = _overlap(texts)
    return f"the texts {pair[0]!r} and {pair[1]!r} overlap" if pair else None


def _figure_of(thing: Any) -> Figure:
    if isinstance(thing, np.ndarray | list | tuple) and len(thing):
        return _figure_of(thing[0])
    figure = getattr(thing, "figure", None)
    if not isinstance(figure, Figure):
        raise TypeError(
            f"Got {type(thing).__name__}, not a figure: pass what a plot function returned, "
            "such as plots.save_figure(plots.face(face), 'face.pdf')."
        )
    return figure


def _is_one_row(figure: Figure) -> bool:
    """Whether a figure has several panels, all side by side in one grid."""
    grids = [ax.get_gridspec() for ax in figure.axes]
    return len(grids) > 1 and all(grid and grid is grids[0] and grid.nrows == 1 for grid in grids)


def _redrawn(figure: Figure, inches: float, stacked: bool) -> Figure:
    twin = _copy(figure)
    if stacked:
        _stack(twin, inches)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # ours follows
        _lay_out(twin, _rescale(twin, inches / twin.get_figwidth()))
    return twin


def _copy(figure: Figure) -> Figure:
    manager, figure.canvas.manager = figure.canvas.manager, None  # keeps the copy from pyplot
    try:
        twin = copy.deepcopy(figure)
    finally:
        figure.canvas.manager = manager
    FigureCanvasAgg(twin)
    use_fallback_fonts(twin)
    return twin


def _stack(figure: Figure, inches: float) -> None:
    """Rearrange a row of panels into as few columns as let them keep their proportions."""
    count, natural = len(figure.axes), inches * 10 / SMALLEST_TEXT
    columns = max(1, min(count - 1, int(count * natural / figure.get_figwidth())))
    grid = figure.add_gridspec(-(-count // columns), columns)
    for position, ax in enumerate(figure.axes):
        ax.set_subplotspec(grid[position])
        ax.tick_params(labelleft=True)  # panels may have shared their y axis
    figure.set_size_inches(natural, grid.nrows * figure.get_figheight())


def _lay_out(figure: Figure, crowding: float) -> None:
    """Make room for text that could not shrink: grow downwards, break labels, turn ticks."""
    if not figure.get_constrained_layout():
        figure.set_layout_engine("tight")  # it can be added to a finished figure
    if any(ax.get_aspect() == "auto" for ax in figure.axes):
        figure.set_figheight(figure.get_figheight() * crowding**0.5)
    for _ in range(3):
        figure.draw_without_rendering()
        if not _break_long_labels(figure):
            break
    for ax in figure.axes:
        if _overlap([text for text in shown_texts(ax.xaxis) if text is not ax.xaxis.label]):
            for label in ax.get_xticklabels():
                label.set(rotation=90, ha="center", va="top", rotation_mode="default")
    engine: Any = figure.get_layout_engine()
    engine.execute(figure)  # one step more, as the layout of axes with a fixed aspect needs it
    figure.draw_without_rendering()


def _rescale(figure: Figure, factor: float) -> float:
    """Scale the figure and all in it. Return how much larger than to scale 10 pt text stays."""
    ink = max(factor, 0.55)
    for line in dict.fromkeys(figure.findobj(Line2D)):
        line.set(linewidth=line.get_linewidth() * ink, markersize=line.get_markersize() * ink)
        line.set_markeredgewidth(line.get_markeredgewidth() * ink)
    for shapes in dict.fromkeys(figure.findobj(Collection)):
        shapes.set_linewidth(np.multiply(shapes.get_linewidth(), ink).tolist())
        if isinstance(shapes, PathCollection):
            shapes.set_sizes(shapes.get_sizes() * ink**2)
    sizes = {text: float(text.get_fontsize()) for text in figure.findobj(Text)}
    for text, size in sizes.items():
        text.set_fontsize(max(SMALLEST_TEXT, size * factor))
    for legend in figure.findobj(Legend):
        legend.prop.set_size(max(SMALLEST_TEXT, legend.prop.get_size_in_points() * factor))
    for ax in figure.findobj(Axes):
        for axis in (ax.xaxis, ax.yaxis):  # for ticks yet to be made, and to choose how many
            axis.set_tick_params("both", labelsize=axis.majorTicks[0].label1.get_fontsize())
    figure.set_size_inches(figure.get_size_inches() * factor)
    return max(1, SMALLEST_TEXT / (10 * factor))


def _break_long_labels(figure: Figure) -> bool:
    """Break each title or axis label that is longer than its place. Say whether any was."""
    places = [(text, figure.bbox.width, 0) for text in figure.texts]
    for ax in figure.axes:
        cell = ax.get_position(original=True).transformed(figure.transFigure)
        places += [(ax.title, cell.width * 1.04, 0), (ax.xaxis.label, cell.width * 1.15, 0)]
        places += [(ax.yaxis.label, cell.height * 1.15, 1)]
    broken = False
    for text, room, along in places:
        words, length = text.get_text(), text.get_window_extent().size[along]
        if length > room > 0 and not text.get_rotation() % 90 and "$" not in words:
            letters = max(6, int(max(map(len, words.split("\n"))) * room / length))
            lines = [
                textwrap.fill(line, letters, break_long_words=False) for line in words.split("\n")
            ]
            text.set_text("\n".join(lines))
            broken |= text.get_text() != words
    return broken


def _clipped(text: Text) -> bool:
    """Whether a text is part of a picture, and ends at the border of its axes."""
    return text.get_clip_on() and text.axes is not None and text in text.axes.texts


def _overlap(texts: list[Text]) -> tuple[str, str] | None:
    """The first two texts that overlap. Slanted ones are left out: their boxes say little."""
    boxes = [(t, t.get_window_extent().padded(-1)) for t in texts if not t.get_rotation() % 90]
    for (one, box), (other, other_box) in combinations(boxes, 2):
        if box.overlaps(other_box):
            return one.get_text(), other.get_text()
    return None
