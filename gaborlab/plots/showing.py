"""How a face, a graph, a bank, a data set or an explanation draws itself in a notebook."""

import io
import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gaborlab.gabor.graph import Graph
from gaborlab.gabor.wavelets import GaborBank
from gaborlab.plots import faces, images, wavelets
from gaborlab.plots.faces import EVIDENCE
from gaborlab.plots.style import WIDTH, colorbar, get_axes, plain, styled

EVIDENCE_LABEL = "Evidence for one person"


@styled()
def to_png(thing: Any) -> bytes:
    """A picture of a `Face`, `Graph`, `GaborBank`, `FaceSet` or a recogniser's explanation."""
    figure = Figure((WIDTH, 3.4))
    if isinstance(thing, GaborBank):
        left, right = figure.subplots(1, 2, width_ratios=[1.6, 1])
        wavelets.kernels(thing, left)
        wavelets.bank(thing, right)
    elif isinstance(thing, Graph):
        left, right = figure.subplots(1, 2, width_ratios=[1, 1.5])
        faces.graph(thing, left)
        images.heatmap(thing.magnitudes, right, label="magnitude", aspect="auto").set_axis_on()
        right.set(xlabel="wavelet", ylabel="node")
    elif hasattr(thing, "evidence"):
        figure.set_size_inches(WIDTH + 1.2, 2.9)
        left, right = figure.subplots(1, 2, width_ratios=[1.35, 1])
        evidence_by_node(thing, left)
        _evidence_by_wavelet(thing, right)
    elif hasattr(thing, "people"):
        figure.set_figheight(0.4 + 1.5 * math.ceil(min(len(thing), 24) / 8))
        ax = get_axes(figure.subplots())
        ax.set_axis_off()
        if len(thing):
            images.contact_sheet(thing, ax)
        people = len(set(thing.people))
        ax.set_title(plain(f"{thing.name}: {len(thing)} images of {people} people"))
    else:
        figure.set_figwidth(2.8)
        title = f"angle {round(thing.angle)}°, scale {thing.scale:.2f}".replace("-", "−")
        faces.face(thing, figure.subplots(), title=title)
    file = io.BytesIO()
    figure.savefig(file, format="png", bbox_inches="tight")
    return file.getvalue()


def evidence_by_node(explanation: Any, ax: Axes) -> Axes:
    """Both faces of `recognizer.explain(a, b)`: blue nodes spoke for one person, red for two.

    Nodes crowd round the eyes, so the colour is evidence per area: how far the score would lie
    from the threshold if the whole face were like this place.
    """
    parts = explanation.evidence.sum(axis=1) / explanation.areas
    title = f"Score {explanation.score:.2f}, threshold {explanation.threshold:.2f}"
    look = {"limits": _symmetric(parts), "label": EVIDENCE_LABEL, "cmap": EVIDENCE}
    face, other = explanation.faces
    return faces.face_pair(face, other, ax, title, parts, **look)


def _evidence_by_wavelet(explanation: Any, ax: Axes) -> None:
    """Each wavelet's evidence, summed over the nodes."""
    parts, options = explanation.wavelets, wavelets.cell_options(explanation.bank, ax)
    images.signed(-parts, title="By wavelet", **options)  # negated, so that blue is for one person
    colorbar(ax, EVIDENCE_LABEL, _symmetric(parts), EVIDENCE)
    wavelets.label_cells(ax, explanation.bank)


def _symmetric(values: np.ndarray) -> tuple[float, float]:
    return -np.abs(values).max(), np.abs(values).max()
