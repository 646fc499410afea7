"""Why the `Recognizer` gave two faces their score: red spoke for one person, blue for two."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gaborlab.plots import faces, images, style
from gaborlab.plots.saving import figure_bytes
from gaborlab.plots.style import get_axes, styled
from gaborlab.plots.wavelets import _cells, _grid

LABEL = "Evidence for one person"
GAP = 6  # pixels between the two faces


@styled()
def evidence_by_node(explanation: Any, ax: Axes | None = None) -> Axes:
    """Both faces of `recognizer.explain(a, b)`, with the evidence at each node.

    Nodes crowd round the eyes, so the colour is evidence per area: how far the score would lie
    from the threshold if the whole face were like this place.
    """
    parts = _checked(explanation).evidence.sum(axis=1) / explanation.areas
    left, right = (_stretched(face.aligned) for face in explanation.faces)
    both = np.hstack([left, np.ones((len(left), GAP)), right])
    title = f"Score {explanation.score:.2f}, threshold {explanation.threshold:.2f}"
    ax = images.image(both, get_axes(ax, (5.8, 3.4)), title)
    first, second = (face.pose.to_frame(face.landmarks) for face in explanation.faces)
    points = np.vstack([first, second + [left.shape[1] + GAP, 0]])
    return faces.node_values(points, np.tile(parts, 2), ax, None, LABEL, style.SIGNED, size=7)


@styled()
def evidence_by_wavelet(explanation: Any, ax: Axes | None = None) -> Axes:
    """Each wavelet's evidence, summed over the nodes."""
    options = _cells(_checked(explanation).bank, ax, (5.2, 3.2))
    ax = images.signed(explanation.wavelets, title="By wavelet", label=LABEL, **options)
    return _grid(ax, explanation.bank)


@styled()
def explanation_png(explanation: Any) -> bytes:
    """Both pictures side by side, as an explanation shows itself in a notebook."""
    figure = Figure((style.WIDTH + 1.2, 2.9))
    left, right = figure.subplots(1, 2, width_ratios=[1.35, 1])
    evidence_by_node(explanation, left)
    evidence_by_wavelet(explanation, right)
    return figure_bytes(figure, "png", figure.get_figwidth(), dpi=100)


def _stretched(picture: np.ndarray) -> np.ndarray:
    return np.clip(picture / max(picture.max(), 1e-9), 0, 1)


def _checked(explanation: Any) -> Any:
    if not hasattr(explanation, "evidence"):
        raise TypeError(f"Got {type(explanation).__name__}: pass recognizer.explain(face, other).")
    return explanation
