"""Why the `Recognizer` gave two faces their score: blue spoke for one person, red for two."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gaborlab.plots import images, style
from gaborlab.plots.pairs import EVIDENCE, face_pair
from gaborlab.plots.saving import figure_bytes
from gaborlab.plots.style import styled
from gaborlab.plots.wavelets import _cells, _grid

LABEL = "Evidence for one person"


@styled()
def evidence_by_node(explanation: Any, ax: Axes | None = None) -> Axes:
    """Both faces of `recognizer.explain(a, b)`, with the evidence at each node.

    Nodes crowd round the eyes, so the colour is evidence per area: how far the score would lie
    from the threshold if the whole face were like this place.
    """
    parts = _checked(explanation).evidence.sum(axis=1) / explanation.areas
    title = f"Score {explanation.score:.2f}, threshold {explanation.threshold:.2f}"
    face, other = explanation.faces
    return face_pair(
        face, other, ax, title, parts, limits=_limits(parts), label=LABEL, cmap=EVIDENCE
    )


@styled()
def evidence_by_wavelet(explanation: Any, ax: Axes | None = None) -> Axes:
    """Each wavelet's evidence, summed over the nodes."""
    options = _cells(_checked(explanation).bank, ax, (5.2, 3.2))
    parts = explanation.wavelets
    ax = images.heatmap(parts, title="By wavelet", limits=_limits(parts), **options)
    ax.images[-1].set_cmap(EVIDENCE)
    style.colorbar(ax, LABEL, _limits(parts), EVIDENCE)
    return _grid(ax, explanation.bank)


@styled()
def explanation_png(explanation: Any) -> bytes:
    """Both pictures side by side, as an explanation shows itself in a notebook."""
    figure = Figure((style.WIDTH + 1.2, 2.9))
    left, right = figure.subplots(1, 2, width_ratios=[1.35, 1])
    evidence_by_node(explanation, left)
    evidence_by_wavelet(explanation, right)
    return figure_bytes(figure, "png", figure.get_figwidth(), dpi=100)


def _limits(values: np.ndarray) -> tuple[float, float]:
    return -np.abs(values).max(), np.abs(values).max()


def _checked(explanation: Any) -> Any:
    if not hasattr(explanation, "evidence"):
        raise TypeError(f"Got {type(explanation).__name__}: pass recognizer.explain(face, other).")
    return explanation
