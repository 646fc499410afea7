"""How a face, a graph, a bank or a data set draws itself as the last line of a cell."""

import io
import math
from typing import Any

from matplotlib.figure import Figure

from gaborlab import plots
from gaborlab.gabor.graph import Graph
from gaborlab.gabor.wavelets import GaborBank
from gaborlab.plots.style import WIDTH, plain, styled


@styled()
def to_png(thing: Any) -> bytes:
    """A picture of a `Face`, `Graph`, `GaborBank` or `FaceSet`."""
    figure = Figure((WIDTH, 3.4))
    if isinstance(thing, GaborBank):
        left, right = figure.subplots(1, 2, width_ratios=[1.6, 1])
        plots.kernels(thing, left)
        plots.bank(thing, right)
    elif isinstance(thing, Graph):
        left, right = figure.subplots(1, 2, width_ratios=[1, 1.5])
        plots.graph(thing, left)
        plots.heatmap(thing.magnitudes, right, label="magnitude", aspect="auto").set_axis_on()
        right.set(xlabel="wavelet", ylabel="node")
    elif hasattr(thing, "people"):
        figure.set_figheight(0.4 + 1.5 * math.ceil(min(len(thing), 24) / 8))
        ax = figure.subplots()
        plots.contact_sheet(thing, ax) if len(thing) else ax.set_axis_off()
        people = len(set(thing.people))
        ax.set_title(plain(f"{thing.name}: {len(thing)} images of {people} people"))
    else:
        figure.set_figwidth(2.8)
        title = f"angle {round(thing.angle)}°, scale {thing.scale:.2f}".replace("-", "−")
        plots.face(thing, figure.subplots(), title=title)
    file = io.BytesIO()
    figure.savefig(file, format="png", bbox_inches="tight")
    return file.getvalue()
