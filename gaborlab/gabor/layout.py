"""Which landmarks a graph has: their names, edges and roles. Left and right are the viewer's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import Delaunay, KDTree, QhullError

from gaborlab.checks import as_points
from gaborlab.storage import Storable

EYE_SPAN, EYE_LEVEL = 78.4, -19.0  # where every template has its outer eye corners, in the frame
# How far landmarks may lie from the best affine image of their template, as a share of their own
# spread. Turned and laughing faces reach 0.31, and points in another order 0.46 and more.
MAX_MISFIT = 0.45


@dataclass(frozen=True, eq=False, repr=False)
class Layout(Storable):
    """The nodes of a graph. Make your own with `from_points`, `grid` or `subset`.

    Attributes
    ----------
    names, regions
        Each node's name, and the part of the face that it belongs to.
    template : (n, 2) array
        A typical upright face, in pixels from the frame's centre. In a layout that is no face,
        the points that it was made from.
    triangles, edges : (t, 3) and (e, 2) arrays
        The indices of the nodes that they join.
    mirror : (n,) array
        The node that each becomes in a mirror.
    eye_corners : (2,) array
        The outer corners, left first, which set a face's angle. It is empty if this is no face.
    inner : array
        The nodes on eyes, brows, nose and mouth.

    Examples
    --------
    >>> LONDON.index("nose_tip"), LONDON.names[LONDON.mirror[0]]
    (18, 'right_pupil')
    """

    names: tuple[str, ...]
    regions: tuple[str, ...]
    template: np.ndarray
    triangles: np.ndarray
    edges: np.ndarray
    mirror: np.ndarray
    eye_corners: np.ndarray
    inner: np.ndarray

    @classmethod
    def from_points(
        cls,
        points: ArrayLike,
        eye_corners: Sequence[int] | None = None,
        names: Sequence[str] | None = None,
        inner: Sequence[int] | None = None,
        regions: Sequence[str] | None = None,
    ) -> Layout:
        """A layout for your own scheme of landmarks, or for points on anything else.

        Edges are those of the Delaunay triangulation. Nodes that lie opposite each other
        are mirror pairs.

        Parameters
        ----------
        points : (n, 2) array
            The landmarks of an upright, frontal face, or better the mean of many.
        eye_corners
            The indices of the two outer corners of the eyes. Without them the layout is no face:
            it serves `Graph.extract`, but not a finder, and its `template` is `points`.
        names
            A name for each node. By default they are numbered.
        inner
            The indices of the nodes on eyes, brows, nose and mouth. By default, all.
        regions
            The part of the face that each node belongs to, such as "eyes".

        Returns
        -------
        Layout
        """
        xy = as_points(points)
        nodes = np.arange(len(xy))
        names = tuple(names if names is not None else (f"point_{node}" for node in nodes))
        if len(names) != len(xy) or len(set(names)) != len(xy):
            raise ValueError(f"Give {len(xy)} different names, one for each point.")
        if regions is None:
            regions = ["all" if eye_corners is None else "face"] * len(xy)
        if len(regions) != len(xy):
            raise ValueError(f"Give {len(xy)} regions, one for each point; got {len(regions)}.")
        triangles, edges = _triangulate(xy)
        if eye_corners is None:
            corners, middle = nodes[:0], (xy[:, 0].min() + xy[:, 0].max()) / 2
        elif len(triangles):
            (xy, corners), middle = _in_frame(xy, eye_corners), 0
        else:
            raise ValueError("A face's layout needs at least 3 points that are not in a line.")
        _, opposite = KDTree(xy).query(xy * [-1, 1] + [2 * middle, 0])
        return cls(
            names,
            tuple(regions),
            xy,
            triangles,
            edges,
            np.where(opposite[opposite] == nodes, opposite, nodes),
            corners,
            nodes if inner is None else nodes[list(inner)],
        )

    @classmethod
    def grid(cls, shape: Sequence[int], rows: int = 10, columns: int | None = None) -> Layout:
        """A regular grid over an image, row by row: a node in the middle of each of its cells.

        Parameters
        ----------
        shape
            The image's (height, width), as `image.shape` gives it.
        rows, columns
            The number of nodes down and across. By default the two are equal.

        Returns
        -------
        Layout
            Its `template` holds the nodes' (x, y) in the image, for `Graph.extract`.

        Examples
        --------
        >>> Layout.grid((5, 10), rows=1, columns=2).template.tolist()
        [[2.0, 2.0], [7.0, 2.0]]
        """
        counts = (rows, rows if columns is None else columns)
        if np.shape(shape) not in ((2,), (3,)) or not all(
            count in range(1, side + 1) for count, side in zip(counts, shape, strict=False)
        ):
            raise ValueError(
                "Give an image's shape, and whole numbers of rows and columns from 1 to its "
                f"height and width; got {counts[0]} × {counts[1]} nodes for {shape}."
            )
        y, x = ((np.indices(counts).reshape(2, -1).T + 0.5) * shape[:2] / counts - 0.5).T
        return cls.from_points(np.column_stack([x, y]))

    def subset(self, nodes: Any) -> Layout:
        """The layout of some of these nodes, joined by new edges. See also `Graph.subset`.

        Parameters
        ----------
        nodes
            As for `indices`.

        Returns
        -------
        Layout
            It is a face, on which a finder can be trained, if it keeps both outer eye corners.

        Examples
        --------
        >>> LONDON.subset(["eyes", "nose_tip"])
        Layout(11 nodes, 25 edges)
        """
        kept = self.indices(nodes)
        place = np.full(len(self), -1)
        place[kept] = np.arange(len(kept))
        names, regions = ([labels[node] for node in kept] for labels in (self.names, self.regions))
        part = self.from_points(self.template[kept], names=names, regions=regions)
        mirror, corners = place[self.mirror[kept]], place[self.eye_corners]
        inner = place[self.inner]
        is_face = len(part.triangles) and (corners >= 0).all()
        return replace(
            part,
            mirror=np.where(mirror >= 0, mirror, place[kept]),
            eye_corners=corners if is_face else corners[:0],
            inner=inner[inner >= 0] if np.count_nonzero(inner >= 0) >= 3 else place[kept],
        )

    def indices(self, nodes: Any) -> np.ndarray:
        """The positions of some nodes, in the order given, and each once.

        Parameters
        ----------
        nodes
            The name of a node or of a region, or a list of such names. Or else what picks from
            an array: indices, a slice or a mask.
        """
        nodes = [nodes] if isinstance(nodes, str) else nodes
        if np.ndim(nodes) == 1 and all(isinstance(name, str) for name in nodes):
            regions = np.array(self.regions)
            groups = [
                np.flatnonzero(regions == name) if name in self.regions else [self.index(name)]
                for name in nodes
            ]
            nodes = [node for group in groups for node in group]
        chosen = np.ravel(np.arange(len(self))[list(nodes) if np.iterable(nodes) else nodes])
        if not len(chosen):
            raise ValueError("No node was chosen: give at least one.")
        return np.array(list(dict.fromkeys(chosen)))

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"Layout({len(self)} nodes, {len(self.edges)} edges)"

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Layout)
            and self.names == other.names
            and np.array_equal(self.edges, other.edges)
        )

    def __hash__(self) -> int:
        return hash(self.names)

    def index(self, name: str) -> int:
        """The position of the node called `name`."""
        if name not in self.names:
            raise KeyError(f"No node is called {name!r}. The names are: {', '.join(self.names)}.")
        return self.names.index(name)

    def nodes(self, points: ArrayLike) -> np.ndarray:
        """Check that `points` fit this layout. `LONDON` also takes a `.tem` file's 189 points."""
        xy = as_points(points)
        if len(xy) == TEM_POINTS and self == LONDON:
            return np.array([xy[_TEM_SOURCES[node]].mean(axis=0) for node in range(len(self))])
        if len(xy) != len(self):
            raise ValueError(
                f"Got {len(xy)} landmarks for a layout of {len(self)} nodes: pass the layout that "
                "they follow (gl.LONDON, gl.IBUG68 or gl.Layout.from_points)."
            )
        return xy

    def face_nodes(self, points: ArrayLike, shape: tuple[int, ...] | None = None) -> np.ndarray:
        """As `nodes`, for the (n, 2) `points` of a face in an image of (rows, columns) `shape`.

        Points that are out of order, mirrored, not in pixels, or outside the image are refused.
        """
        if not len(self.eye_corners):
            raise ValueError(
                "This layout has no eye corners, so no face can be aligned by it. Give it both, "
                "or take graphs with gl.Graph.extract or graph.subset."
            )
        xy = self.nodes(points)
        if np.abs(xy).max() <= 1.5:
            raise ValueError(
                "These landmarks lie within one pixel. If they are fractions of the image, "
                "multiply them by (width, height)."
            )
        a, b = xy - xy.mean(axis=0), self.template - self.template.mean(axis=0)
        misfit = a - b @ np.linalg.lstsq(b, a)[0]
        if np.linalg.norm(misfit) > MAX_MISFIT * np.linalg.norm(a):
            raise ValueError(
                f"These landmarks do not fit the {len(self)}-point layout: they come in another "
                "order. Reorder them, or pass layout=gl.Layout.from_points(points, eye_corners)."
            )
        # cross / √(own · usual) is about 1 for a face, and -1 for its mirror image.
        cross, own, usual = np.linalg.det([a.T @ b, a.T @ a, b.T @ b])
        if cross < 0 and cross**2 > 0.1 * own * usual > 0:
            raise ValueError(
                "These landmarks show a face in a mirror. Points are (x, y), and left is the "
                "viewer's: for (row, column) use points[:, ::-1], or else swap left and right."
            )
        as_points(xy[self.inner].mean(axis=0), shape)  # the face's middle must show
        return xy

    def mirrored(self, points: ArrayLike, width: int) -> np.ndarray:
        """Where an image's (n, 2) landmarks `points` lie in `image[:, ::-1]`.

        The image is `width` pixels wide. Left and right swap names.
        """
        return self.nodes(points)[self.mirror] * [-1, 1] + [width - 1, 0]


def _triangulate(xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Delaunay's triangles and their edges. Points in a line are joined to their neighbours."""
    sheared = xy @ [[1, 1e-4], [0, 1]]  # settles the ties of a symmetric face alike everywhere
    try:
        triangles = np.unique(np.sort(Delaunay(sheared).simplices), axis=0).astype(np.int64)
    except QhullError:
        order = np.argsort(xy[:, np.ptp(xy, axis=0).argmax()])
        return np.empty((0, 3), np.int64), np.column_stack([order[:-1], order[1:]])
    return triangles, np.unique(triangles[:, [[0, 1], [0, 2], [1, 2]]].reshape(-1, 2), axis=0)


def _in_frame(xy: np.ndarray, eye_corners: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """A face's points with its eye corners where every template has them; and those, left first."""
    corners = np.array(eye_corners)
    if corners.shape != (2,) or len(np.intersect1d(corners, range(len(xy)))) != 2:
        raise ValueError(
            f"eye_corners are the two outer corners' indices, from 0 to {len(xy) - 1}; "
            f"got {eye_corners!r}."
        )
    corners = corners[np.argsort(xy[corners, 0])]
    left, right = xy[corners] @ [1, 1j]
    placed = (xy @ [1, 1j] - (left + right) / 2) / (right - left) * EYE_SPAN + 1j * EYE_LEVEL
    return np.column_stack([placed.real, placed.imag]), corners


def layout_for(points: ArrayLike) -> Layout:
    """The built-in layout that has this many landmarks."""
    count = len(as_points(points))
    if count not in (len(LONDON), TEM_POINTS, len(IBUG68)):
        raise ValueError(
            f"No built-in layout has {count} landmarks (they have 52, 68 or 189): pass "
            "layout=gl.Layout.from_points(points), and for a face its eye_corners=(left, right)."
        )
    return IBUG68 if count == len(IBUG68) else LONDON


def _symmetric(rows: list[tuple], eye_corners: tuple[int, int], inner: range) -> Layout:
    """A layout from rows of (name, region, x, y, left node, right node)."""
    nodes: dict[int, Any] = {}
    for name, region, x, y, left, right, *_ in rows:
        nodes[left] = (f"left_{name}", region, (-x, y))
        nodes[right] = (name if left == right else f"right_{name}", region, (x, y))
    names, regions, points = zip(*(nodes[node] for node in range(len(nodes))), strict=True)
    return Layout.from_points(points, eye_corners, names, inner, regions)


# Each row: name, region, place in the mean face, the left and the right node, and the points of
# a London `.tem` file whose mean each of those is.
_LONDON_ROWS: list[tuple] = [
    ("pupil", "eyes", 28.0, -20.8, 0, 1, [0], [1]),
    ("eye_outer", "eyes", 39.2, -19.0, 2, 3, [18], [27]),
    ("eye_inner", "eyes", 15.1, -17.5, 4, 5, [22], [23]),
    ("upper_lid", "eyes", 28.1, -24.3, 6, 7, [20], [25]),
    ("lower_lid", "eyes", 28.1, -15.4, 8, 9, [29], [32]),
    ("brow_outer", "brows", 51.9, -27.7, 10, 15, [71], [82]),
    ("brow_middle", "brows", 27.6, -37.2, 11, 14, [74, 84], [79, 85]),
    ("brow_inner", "brows", 12.3, -33.0, 12, 13, [75, 76], [77, 78]),
    ("nose_bridge", "nose", 0, -17.5, 16, 16, [51, 57], [51, 57]),
    ("nose_ridge", "nose", 0, -2.0, 17, 17, [53, 59], [53, 59]),
    ("nose_tip", "nose", 0, 6.1, 18, 18, [54, 60], [54, 60]),
    ("nose_wing", "nose", 16.0, 10.7, 19, 20, [62], [67]),
    ("nose_base", "nose", 0, 19.0, 21, 21, [55], [55]),
    ("mouth_corner", "mouth", 22.4, 40.7, 22, 23, [87], [93]),
    ("upper_lip", "mouth", 0, 33.4, 24, 24, [90], [90]),
    ("lower_lip", "mouth", 0, 48.9, 25, 25, [106], [106]),
    ("upper_lip", "mouth", 14.2, 35.3, 26, 27, [88], [92]),
    ("lower_lip", "mouth", 16.1, 45.2, 28, 29, [104], [108]),
    ("upper_cheek", "cheeks", 34.5, 8.7, 30, 31, [166], [169]),
    ("lower_cheek", "cheeks", 43.0, 38.2, 32, 33, [160, 125], [163, 133]),
    ("above_chin", "cheeks", 0, 63.5, 34, 34, [174], [174]),
    ("ear_top", "outline", 62.5, -15.0, 35, 43, [109], [112]),
    ("ear_lobe", "outline", 58.3, 26.9, 36, 42, [111], [114]),
    ("jaw", "outline", 49.2, 54.6, 37, 41, [126], [132]),
    ("chin", "outline", 27.8, 73.5, 38, 40, [127, 128], [130, 131]),
    ("chin", "outline", 0, 81.8, 39, 39, [129], [129]),
    ("temple", "hairline", 59.5, -36.5, 44, 48, [134], [144]),
    ("hairline", "hairline", 48.8, -71.9, 45, 47, [136], [142]),
    ("hairline", "hairline", 0, -87.2, 46, 46, [139], [139]),
    ("forehead", "forehead", 0, -52.7, 49, 49, [139, 75, 78], [139, 75, 78]),
    ("forehead", "forehead", 31.8, -61.8, 50, 51, [137, 74], [141, 79]),
]
TEM_POINTS = 189
_TEM_SOURCES = {row[4]: row[6] for row in _LONDON_ROWS} | {row[5]: row[7] for row in _LONDON_ROWS}
LONDON = _symmetric(_LONDON_ROWS, eye_corners=(2, 3), inner=range(30))

_JAW = [(62, -15), (61, 2), (58, 19), (55, 35), (49, 50), (39, 63), (28, 73), (15, 80)]
_BROW = [(51, -29), (43, -36), (32, -38), (21, -37), (11, -33)]
_IBUG_ROWS: list[tuple] = [
    *((f"jaw_{n}", "outline", x, y, n, 16 - n) for n, (x, y) in enumerate(_JAW)),
    ("chin", "outline", 0, 82, 8, 8),
    *((f"brow_{n}", "brows", x, y, 17 + n, 26 - n) for n, (x, y) in enumerate(_BROW)),
    ("nose_bridge", "nose", 0, -21, 27, 27),
    ("upper_nose_ridge", "nose", 0, -11, 28, 28),
    ("lower_nose_ridge", "nose", 0, -1, 29, 29),
    ("nose_tip", "nose", 0, 9, 30, 30),
    ("nose_wing", "nose", 13, 16, 31, 35),
    ("nostril", "nose", 7, 18, 32, 34),
    ("nose_base", "nose", 0, 20, 33, 33),
    ("eye_outer", "eyes", 39, -19, 36, 45),
    ("upper_lid_outer", "eyes", 32, -24, 37, 44),
    ("upper_lid_inner", "eyes", 24, -24, 38, 43),
    ("eye_inner", "eyes", 17, -18, 39, 42),
    ("lower_lid_inner", "eyes", 24, -16, 40, 47),
    ("lower_lid_outer", "eyes", 32, -16, 41, 46),
    ("mouth_corner", "mouth", 23, 40, 48, 54),
    ("upper_lip", "mouth", 15, 35, 49, 53),
    ("lip_peak", "mouth", 6, 33, 50, 52),
    ("upper_lip", "mouth", 0, 34, 51, 51),
    ("lower_lip_middle", "mouth", 7, 50, 58, 56),
    ("lower_lip", "mouth", 0, 51, 57, 57),
    ("lower_lip", "mouth", 15, 47, 59, 55),
    ("mouth_inside", "mouth", 19, 40, 60, 64),
    ("upper_lip_inside", "mouth", 6, 39, 61, 63),
    ("upper_lip_inside", "mouth", 0, 39.5, 62, 62),
    ("lower_lip_inside", "mouth", 0, 43.5, 66, 66),
    ("lower_lip_inside", "mouth", 6, 43, 67, 65),
]
IBUG68 = _symmetric(_IBUG_ROWS, eye_corners=(36, 45), inner=range(17, 68))
