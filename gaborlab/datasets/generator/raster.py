"""Draw textured meshes, nearest first, on a canvas."""

from typing import NamedTuple

import numba
import numpy as np

from gaborlab.compiling import compiled


class Layer(NamedTuple):
    """A grid of vertices with a picture stretched over it."""

    points: np.ndarray  # (rows, columns, 2): where each vertex is seen
    texels: np.ndarray  # (rows, columns, 2): its (column, row) in the texture
    light: np.ndarray  # (rows, columns): the factor on its brightness
    texture: np.ndarray
    opacity: np.ndarray  # of each texel
    is_head: bool = True
    gap: int = -1  # a row of cells to leave out


def rasterize(layers: list[Layer], shape: tuple[int, int], samples: int) -> np.ndarray:
    """Three (H, W) maps: brightness times cover, cover, and the head's share of the cover.

    Layers come nearest first, and so do the rows and columns of each. Each pixel is the mean
    of `samples` by `samples` points.
    """
    maps = np.zeros((3, *shape), np.float32)
    clear = np.full((shape[0] * samples, shape[1] * samples), 255, np.uint8)
    for layer in layers:
        vertices = np.dstack([(layer.points + 0.5) * samples - 0.5, layer.texels, layer.light])
        texture = np.ascontiguousarray(layer.texture, np.float32)
        opacity = np.ascontiguousarray(layer.opacity, np.float32)
        facing = float(np.sign(np.prod(layer.texels[-1, -1] - layer.texels[0, 0])))
        _draw(
            maps, clear, vertices.astype(float), texture, opacity, facing, layer.is_head, layer.gap
        )
    return maps / samples**2


@compiled(nogil=True, error_model="numpy")
def _draw(
    maps: np.ndarray,
    clear: np.ndarray,
    vertices: np.ndarray,
    texture: np.ndarray,
    opacity: np.ndarray,
    facing: float,
    is_head: bool,
    gap: int,
) -> None:
    """Add each cell's two triangles where `clear` still lets light through (255 = all of it)."""
    samples = len(clear) // maps.shape[1]
    pixel = np.arange(max(clear.shape)) // samples
    last_row, last_column = texture.shape[0] - 1.001, texture.shape[1] - 1.001
    for row in range(len(vertices) - 1):
        for half in range(0 if row == gap else 2 * (vertices.shape[1] - 1)):
            column, flip = half // 2, half % 2
            a = _vertex(vertices, row + flip, column + flip)
            b = _vertex(vertices, row + flip, column + 1 - flip)
            c = _vertex(vertices, row + 1 - flip, column + flip)
            area = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])
            if area * facing < 1e-9:  # seen from behind
                continue
            u0, ux, uy = _plane(a, b, c, 2, area)
            v0, vx, vy = _plane(a, b, c, 3, area)
            light0, light_x, light_y = _plane(a, b, c, 4, area)
            a, b = (a, b) if a[1] <= b[1] else (b, a)  # sort from top to bottom
            b, c = (b, c) if b[1] <= c[1] else (c, b)
            a, b = (a, b) if a[1] <= b[1] else (b, a)
            for y in range(max(int(np.ceil(a[1])), 0), min(int(np.ceil(c[1])), len(clear))):
                long = _edge_column(a, c, y)
                short = _edge_column(a, b, y) if y < b[1] else _edge_column(b, c, y)
                for x in range(max(min(long, short), 0), min(max(long, short), clear.shape[1])):
                    if clear[y, x] == 0:
                        continue
                    u = min(max(u0 + ux * x + uy * y, 0.0), last_column)
                    v = min(max(v0 + vx * x + vy * y, 0.0), last_row)
                    taken = int(clear[y, x] * _bilinear(opacity, u, v) + 0.5)
                    if taken:
                        clear[y, x] -= taken
                        cover = taken * (1 / 255)
                        value = _bilinear(texture, u, v) * (light0 + light_x * x + light_y * y)
                        maps[0, pixel[y], pixel[x]] += cover * value
                        maps[1, pixel[y], pixel[x]] += cover
                        maps[2, pixel[y], pixel[x]] += cover * is_head


@numba.njit(inline="always")
def _vertex(vertices: np.ndarray, row: int, column: int) -> tuple:
    v = vertices[row, column]
    return v[0], v[1], v[2], v[3], v[4]


@numba.njit(inline="always")
def _plane(a: tuple, b: tuple, c: tuple, k: int, area: float) -> tuple[float, float, float]:
    """Entry k of three vertices as a linear function of x and y: its constant and two slopes."""
    dx = ((b[k] - a[k]) * (c[1] - a[1]) - (c[k] - a[k]) * (b[1] - a[1])) / area
    dy = ((c[k] - a[k]) * (b[0] - a[0]) - (b[k] - a[k]) * (c[0] - a[0])) / area
    return a[k] - dx * a[0] - dy * a[1], dx, dy


@numba.njit(inline="always")
def _edge_column(top: tuple, bottom: tuple, y: int) -> int:
    """The first column at or right of an edge. Neighbours agree, so none is drawn twice."""
    return int(np.ceil(top[0] + (bottom[0] - top[0]) * (y - top[1]) / (bottom[1] - top[1])))


@numba.njit(inline="always")
def _bilinear(image: np.ndarray, x: float, y: float) -> float:
    column, row, one = np.uint32(x), np.uint32(y), np.uint32(1)  # unsigned indices are faster
    upper = image[row, column] + (x - column) * (image[row, column + one] - image[row, column])
    left, right = image[row + one, column], image[row + one, column + one]
    return upper + (y - row) * (left + (x - column) * (right - left) - upper)
