"""The explorers of lesson 3: what a detector learns, its score maps, and its search."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from gaborlab import plots
from gaborlab.checks import as_photo, as_points
from gaborlab.datasets.scenes import behind_fence, retaken
from gaborlab.finding.alignment import Pose, Pyramid
from gaborlab.finding.detection import GaussianDetector
from gaborlab.finding.finder import FaceFinder
from gaborlab.finding.search import Search
from gaborlab.gabor.layout import layout_for
from gaborlab.plots.faces import dots
from gaborlab.plots.style import WIDTH
from gaborlab.widgets.explorer import Explorer
from gaborlab.widgets.explorer.controls import Choice, Point, Slider
from gaborlab.widgets.shared import nearest_node, node_title, peak

GAUSSIAN_SCORES = (0, 5)  # the ends of the colour bar for the published detector
ROOM = 1.85  # width ÷ height of the room that pictures of all shapes fill


def learned_jets(
    image: ArrayLike, points: ArrayLike, mean: np.ndarray, variance: np.ndarray
) -> Explorer:
    """What a detector learns of the magnitudes at whichever node you click.

    Parameters
    ----------
    image, points
        A face, and the (nodes, 2) places of its nodes.
    mean, variance
        Of the training faces' magnitudes, each (nodes, 40).

    Returns
    -------
    Explorer
        It shows itself as the last line of a cell.
    """
    nodes = as_points(points)
    layout = layout_for(nodes)

    def backdrop(ax: Sequence[Axes]) -> None:
        dots(nodes, plots.image(image, ax[0]))
        plots.colorbar(ax[1], "", (0, 0.5), ticks=[0, 0.25, 0.5])
        plots.colorbar(ax[2], "", (0, 0.2), ticks=[0, 0.1, 0.2])

    def draw(ax: Sequence[Axes], point: tuple[float, float]) -> None:
        node = nearest_node(nodes, point)
        plots.mark(nodes[node], ax[0], plots.SKY, ms=10)
        ax[0].set_title(node_title(layout, node))
        plots.jet(mean[node], ax[1], title="Mean magnitude", limit=0.5)
        plots.jet(np.sqrt(variance[node]), ax[2], title="Standard deviation", limit=0.2)
        ax[2].set_ylabel("")

    point = Point(nodes[layout.index("lower_lip")].round(), label="Click a node.")
    return Explorer(draw, panels=[1, 1.3, 1.3], size=(WIDTH, 2.8), backdrop=backdrop, point=point)


def score_maps(photo: ArrayLike, detector: GaussianDetector) -> Explorer:
    """The published detector's score at every place, for the scale and angle that you choose.

    Parameters
    ----------
    photo
        The image to search.
    detector
        A fitted detector.

    Returns
    -------
    Explorer
        It shows itself as the last line of a cell.
    """
    pixels = as_photo(photo)

    def backdrop(ax: Sequence[Axes]) -> None:
        plots.image(pixels, ax[0], "The best place")
        plots.colorbar(ax[1], "score", GAUSSIAN_SCORES)

    def draw(ax: Sequence[Axes], scale: float, angle: float) -> None:
        scores = detector.score_map(pixels, scale, angle)
        x, y = peak(scores) * pixels.shape[1] / scores.shape[1]
        plots.graph(Pose(x, y, angle, scale).place(detector.shape_), ax[0], size=2.8)
        plots.score_map(scores, pixels, ax[1], f"Best score {scores.max():.2f}", GAUSSIAN_SCORES)

    return Explorer(
        draw,
        panels=2,
        backdrop=backdrop,
        scale=Slider(0.5, 1.3, 0.8, 0.05, "Scale", "×"),
        angle=Slider(-180, 180, 15, 5, unit="°", play=12),
    )


def search_steps(photo: ArrayLike, pose: Pose, detector: GaussianDetector) -> Explorer:
    """The best guess after each step of the search, as a face is turned and scaled.

    Parameters
    ----------
    photo, pose
        An image, and where its face is.
    detector
        A fitted detector.

    Returns
    -------
    Explorer
        It shows itself as the last line of a cell.
    """
    pixels = as_photo(photo)

    def draw(ax: Sequence[Axes], angle: int, scale: float) -> None:
        view = retaken(pixels, pose, angle, scale, (150, 160))
        steps = detector.steps(view, Search(max_angle=180, scales=(0.55, 0.85)))
        for panel, name, (found, score) in zip(
            ax, ["Global", "Coarse", "Fine"], steps, strict=True
        ):
            turn = (found.angle + 180) % 360 - 180
            title = f"{name}: score {score:.2f}\nangle {turn:.0f}°, scale {found.scale:.2f}"
            plots.graph(found.place(detector.shape_), plots.image(view, panel, title), size=3)

    return Explorer(
        draw,
        panels=3,
        size=(7.4, 3),
        angle=Slider(-180, 180, 39, label="True angle", unit="°"),
        scale=Slider(0.55, 0.8, 0.72, 0.01, "True scale", "×"),
    )


def two_detectors(pictures: Mapping[str, ArrayLike], finders: Mapping[str, FaceFinder]) -> Explorer:
    """The upright faces that each finder reports in a picture, as a fence grows stronger.

    Parameters
    ----------
    pictures, finders
        The images to choose from and the fitted finders, by name.

    Returns
    -------
    Explorer
        It shows itself as the last line of a cell.
    """

    def reported(finder: FaceFinder, photo: np.ndarray) -> list[tuple[Pose, float]]:
        if isinstance(finder.detector, GaussianDetector):  # it decides without the landmarks
            return list(finder.detector.detect(Pyramid(photo), Search(max_angle=0)))
        return [(face.pose, face.score) for face in finder.find_all(photo, max_angle=10)]

    # Every search is done beforehand, so that a move has only to draw.
    photos = {
        (name, fence): behind_fence(picture, fence / 100)
        for name, picture in pictures.items()
        for fence in range(0, 101, 20)
    }
    found = {key: [reported(finder, photos[key]) for finder in finders.values()] for key in photos}

    def draw(ax: Sequence[Axes], picture: str, fence: int) -> None:
        key = picture, 20 * round(fence / 20)
        photo, reports = photos[key], found[key]
        height, width = photo.shape
        half = max(width, ROOM * height) / 2
        for panel, name, faces in zip(np.ravel(np.array(ax)), finders, reports, strict=True):
            verdict = f"{len(faces)} found, best score {faces[0][1]:.2f}" if faces else "no face"
            plots.image(photo, panel, f"{plots.plain(name)}: {verdict}")
            for pose, _ in faces:
                plots.box(pose, panel)
            panel.set(xlim=(width / 2 - half, width / 2 + half), ylim=(2 * half / ROOM, 0))

    return Explorer(
        draw,
        panels=len(finders),
        size=(WIDTH, 2.6),
        picture=Choice(list(pictures)),
        fence=Slider(0, 100, 0, 20, "Wire fence", "%"),
    )
