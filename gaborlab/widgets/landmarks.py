"""The explorers of lesson 4: a node's scores, the edges' pull, and the search round by round."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from gaborlab import plots
from gaborlab.datasets import generator
from gaborlab.finding.alignment import Pose
from gaborlab.finding.face import Face
from gaborlab.finding.finder import FaceFinder
from gaborlab.finding.landmarks import GaussianLandmarker, square
from gaborlab.plots.faces import dots
from gaborlab.plots.images import outline
from gaborlab.plots.style import WIDTH
from gaborlab.widgets.explorer import Explorer
from gaborlab.widgets.explorer.controls import Choice, Drag, Memory, Point, Slider, Toggle
from gaborlab.widgets.shared import nearest_node, node_title, peak

REACH = 18  # pixels around a node at which it is scored
SQUARE = (2 * REACH + 1, 2 * REACH + 1)
LEGEND = "Click a node. Ring: its landmark. Cross: the best score."


def node_scores(face: Face, landmarker: GaussianLandmarker) -> Explorer:
    """How well the places around a landmark suit its node, without phases and with them.

    Parameters
    ----------
    face, landmarker
        A face with its true landmarks, and a fitted landmarker.

    Returns
    -------
    Explorer
        It shows itself as the last line of a cell.
    """
    image, points, places, jets = _surroundings(face, landmarker)
    without, with_phase = (landmarker.node_scores(jets, phase) for phase in (False, True))

    def draw(ax: Sequence[Axes], point: tuple[float, float]) -> None:
        node = _select(face, points, point, ax[0])
        x, y = places[node].T
        _ring(plots.image(image[y, x].reshape(SQUARE), ax[1], "Close up"))
        _draw_scores(without[node], ax[2], "Magnitudes only")
        _draw_scores(with_phase[node], ax[3], "With phases")

    return _four_panels(draw, face, points, "left_eye_outer")


def edge_pull(face: Face, landmarker: GaussianLandmarker) -> Explorer:
    """A node's own score, that of its edges, and their sum with the weight c (GW Eq. 24).

    Parameters
    ----------
    face, landmarker
        A face with its true landmarks, and a fitted landmarker.

    Returns
    -------
    Explorer
        It shows itself as the last line of a cell.
    """
    _, points, places, jets = _surroundings(face, landmarker)
    texture, edges = landmarker.node_scores(jets), landmarker.edge_scores(places, points)

    def draw(ax: Sequence[Axes], c: float, point: tuple[float, float]) -> None:
        node = _select(face, points, point, ax[0])
        _draw_scores(texture[node], ax[1], "The jet")
        _draw_scores(edges[node], ax[2], "The edges")
        _draw_scores(texture[node] + c * edges[node], ax[3], f"Jet + {c:.2f} × edges")

    weight = Slider(0, 1, 0.1, 0.01, "Weight c of the edges", play=20)
    return _four_panels(draw, face, points, "right_ear_top", c=weight)


def landmark_search(face: Face, landmarker: GaussianLandmarker) -> Explorer:
    """The rounds of GW's search, from the mean graph or with one node dragged away.

    Parameters
    ----------
    face, landmarker
        A face with its true landmarks, and a fitted landmarker.

    Returns
    -------
    Explorer
        It shows itself as the last line of a cell.
    """
    image, count = face.aligned, landmarker.rounds
    outer = np.setdiff1d(range(len(face.layout)), face.layout.inner)
    parts = {"Eyes, brows, nose, mouth": face.layout.inner, "The other nodes": outer}
    mean_graph = np.rint(landmarker.shape_ + face.graph.points.mean(axis=0))

    @lru_cache(4)
    def search(dropped: Any) -> np.ndarray:
        if dropped is None:
            return landmarker.search(image, mean_graph)
        start = search(None)[-1].copy()
        start[dropped[0]] = dropped[1:]
        return landmarker.search(image, start)

    def dragged_node(drag: Any, dropped: Any, done: int) -> int:
        return nearest_node(search(dropped)[done], drag[0])

    def backdrop(ax: Sequence[Axes]) -> None:
        plots.image(image, ax[0], "Drag a node")
        plots.image(image, ax[1])
        ax[2].set(xlim=(-0.3, count + 0.3), xlabel="round", ylabel="error (pixels)")
        ax[2].set_xticks(range(0, count + 1, 2))

    def draw(ax: Sequence[Axes], done: int, drag: Any, dropped: Any) -> None:
        rounds = search(dropped)
        points, node = rounds[done].copy(), dropped and dropped[0]
        if drag:
            node = dragged_node(drag, dropped, done)
            points[node] = drag[1]
        plots.graph(points, ax[0], face.layout)
        if node is not None:
            plots.mark(points[node], ax[0], plots.RED)
            outline(points[node] if drag else rounds[0, node], landmarker.reach, ax[0], plots.RED)
        plots.moves(rounds[0], rounds[done], ax[1])
        ax[1].set_title(f"Round {done}: c = {(done - 1) / count:.2f}" if done else "The start")
        errors = np.linalg.norm(rounds - face.graph.points, axis=2)
        groups = {node_title(face.layout, dropped[0]): [dropped[0]]} if dropped else parts
        curves = {name: errors[:, nodes].mean(axis=1) for name, nodes in groups.items()}
        for name, curve in curves.items():
            ax[2].plot(curve[: done + 1], marker="o", label=name)
        ax[2].set_ylim(0, 1.45 * np.max(list(curves.values())) + 0.1)
        ax[2].legend(loc="upper right")

    def on_drop(values: dict[str, Any]) -> dict[str, Any]:
        node = dragged_node(values["drag"], values["dropped"], values["done"])
        return {"dropped": (node, *map(round, values["drag"][1])), "drag": None, "done": 0}

    return Explorer(
        draw,
        panels=[1, 1, 1.05],
        size=(WIDTH, 3.8),
        backdrop=backdrop,
        done=Slider(0, count, count, label="Round", play=3),
        drag=Drag(
            label="Drag a node, and let go. The box is its reach.", on_drop=on_drop, plays=True
        ),
        dropped=Memory(),
    )


def turned_heads(finders: Mapping[str, FaceFinder]) -> Explorer:
    """Finders' landmarks, round by round, on an invented person who turns and laughs.

    Each finder is told where the eyes roughly are.

    Parameters
    ----------
    finders
        The fitted finders to choose from, by name.

    Returns
    -------
    Explorer
        It shows itself as the last line of a cell.
    """
    subject = generator.FaceModel.pretrained().person(5)

    @cache
    def found(yaw: int, laugh: bool) -> tuple[np.ndarray, np.ndarray, dict[str, Any]]:
        mood: dict[str, Any] = {"expression_strength": 1.0 * laugh, "jaw": 0.4 * laugh}
        image, truth, _ = generator.draw(subject, generator.Shot(yaw, expression="smile", **mood))
        eyes = Pose.from_eyes(*truth[:2])
        return image, truth, {name: one.find(image, start=eyes) for name, one in finders.items()}

    # Every search is done beforehand, so that a move has only to draw.
    searches = [found(*shot)[2] for shot in product(range(-30, 31, 10), (False, True))]
    most = max(len(face.rounds) for face in searches[0].values()) - 1

    def backdrop(ax: Sequence[Axes]) -> None:
        ax[2].set(xlim=(-0.3, most + 0.3), ylim=(0, 30), xlabel="round")
        ax[2].set_xticks(range(0, most + 1, 2))
        ax[2].set(ylabel="mean error (% of the pupil distance)")

    def draw(ax: Sequence[Axes], yaw: int, laugh: bool, method: str, done: int) -> None:
        image, truth, faces = found(yaw, laugh)
        face = faces[method]
        rounds = face.rounds[: done + 1]
        errors = np.linalg.norm(rounds - truth, axis=2).mean(axis=1)
        errors *= 100 / np.linalg.norm(truth[0] - truth[1])
        plots.graph(rounds[-1], plots.image(image, ax[0], plots.plain(method)), face.layout)
        plots.moves(truth, rounds[-1], plots.image(image, ax[1], "Lines lead to the truth"))
        ax[2].plot(errors, "o-")
        ax[2].set_title(f"Error {errors[-1]:.1f}%")

    return Explorer(
        draw,
        panels=[1, 1, 1.05],
        size=(WIDTH, 3.7),
        backdrop=backdrop,
        yaw=Slider(-30, 30, 30, 10, label="Turn", unit="°"),
        laugh=Toggle(True),
        method=Choice(list(finders)),
        done=Slider(0, most, most, label="Round", play=1.5),
    )


def _surroundings(face: Face, landmarker: GaussianLandmarker) -> tuple[np.ndarray, ...]:
    """The aligned image, its landmarks, the places around each (nodes, m, 2), and their jets."""
    image, points = face.aligned, np.rint(face.graph.points).astype(int)
    places = np.clip(points[:, None] + square(REACH), 0, np.array(image.shape[::-1]) - 1)
    return image, points, places, landmarker.bank.transform(image)[places[..., 1], places[..., 0]]


def _four_panels(draw: Any, face: Face, points: np.ndarray, node: str, **more: Any) -> Explorer:
    def backdrop(ax: Sequence[Axes]) -> None:
        dots(points, plots.image(face.aligned, ax[0]))
        plots.colorbar(ax[3], "score − best score", (-3, 0), ticks=[-3, -2, -1, 0])

    point = Point(points[face.layout.index(node)], label=LEGEND)
    size = (WIDTH, 3.1)
    return Explorer(draw, panels=[1.2, 1, 1, 1], size=size, backdrop=backdrop, **more, point=point)


def _select(face: Face, points: np.ndarray, point: tuple[float, float], ax: Axes) -> int:
    """The node nearest to a click, which gets a frame and gives the panel its title."""
    node = nearest_node(points, point)
    outline(points[node], REACH, ax, plots.SKY)
    ax.set_title(node_title(face.layout, node))
    return node


def _draw_scores(scores: np.ndarray, ax: Axes, title: str) -> None:
    """The scores around a node, down to 3 below the best, which gets a cross."""
    grid = scores.reshape(SQUARE)
    _ring(plots.heatmap(grid - grid.max(), ax, title, (-3, 0)))
    plots.mark(peak(grid), ax, marker="+", ms=7, mec=plots.BLACK, mew=1.2)


def _ring(ax: Axes) -> None:
    """Mark the landmark in the middle of the square."""
    plots.mark([REACH, REACH], ax, ms=13, mfc="none", mec=plots.SKY, mew=1.6)
