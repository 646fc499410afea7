"""The head in three dimensions: its relief, its expressions, its turn, and the light on it.

Nothing here looks at a texture. x points right, y down and z at the camera.
"""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from gaborlab.gabor.layout import LONDON

from . import atlas
from .atlas import MESH, MOUTH_X, MOUTH_Y, SEAM, STEP, bump, curve, ramp
from .model import Person
from .shot import Shot

PUPILS = 56  # pixels between the mean face's pupils at scale 1
CENTRE = np.array([0, 0.25, -0.4], np.float32)  # the point of the head at the picture's centre
GAZE = 0.055  # how far the irises can slide
DAY_TO_DAY = 0.005  # how far the skin moves between days


class Muscles(NamedTuple):
    """How far each part of the face has moved, mostly from 0 to 1."""

    smile: float
    smirk: float  # one corner of the mouth above the other
    lips: float  # drawn back from the teeth
    jaw: float
    brows: float
    squint: float
    eyes: float  # 1 is closed


@lru_cache(maxsize=4)
def _traits(person: Person) -> np.ndarray:
    """Ten numbers from -1 to 1: the depth of the head's parts, and a way to pull each face."""
    return person.rng("habits").uniform(-1, 1, 10)


def muscles(person: Person, shot: Shot) -> Muscles:
    """This person's way of making the shot's expression."""
    width, smirk, teeth, squint, gape, brows = _traits(person)[4:].tolist()
    smile, surprise, closed = (
        shot.expression_strength * (shot.expression == name)
        for name in ("smile", "surprise", "closed")
    )
    mood = person.rng(f"mood of day {shot.day}")  # no real face is ever quite blank
    cheer, wonder, glare, sleep = mood.uniform(-1, 1, 4).tolist()
    bared = float(ramp(smile, 0.3 - 0.15 * teeth, 1)) * (0.9 + 0.3 * teeth)
    return Muscles(
        smile=smile * (0.8 + 0.2 * width) + 0.15 * max(cheer, 0),
        smirk=smile * smirk,
        lips=bared + 0.15 * surprise,
        jaw=min(surprise * (0.55 + 0.25 * gape) + 0.8 * shot.jaw, 1.1),
        brows=surprise * (0.7 + 0.3 * brows) - 0.1 * closed + 0.25 * wonder,
        squint=smile * (0.8 + 0.6 * squint) + 0.5 * glare,
        eyes=min(closed + smile * (0.07 + 0.07 * squint) + 0.12 * max(sleep, 0), 1),
    )


@cache
def _reliefs() -> np.ndarray:
    """Depth maps on the mesh: the skull, the nose, the eyes' sockets, and lips and chin."""
    x, y = abs(MESH[..., 0]), MESH[..., 1]
    across = x / curve(y, {-1.3: 1.05, -0.3: 1.12, 0.5: 1.1, 1.1: 1.04, 1.4: 0.97, 1.9: 0.88})
    side = curve(
        across, {0: 0, 0.2: 0.015, 0.45: 0.08, 0.63: 0.18, 0.8: 0.35, 1: 0.7, 1.25: 1.25, 1.6: 1.6}
    )
    down = curve(
        y, {-2.2: 0.8, -1.65: 0.45, -1.2: 0.22, -0.8: 0.08, -0.4: 0, 1.5: 0.03, 1.8: 0.2, 2.1: 0.7}
    )
    skull = 0.1 * bump(x, 0.7, 0.22) * bump(y, 0.55, 0.3) - np.hypot(side, down)
    ridge = curve(y, {-0.5: 0, -0.05: 0.03, 0.5: 0.27, 0.6: 0.27, 0.77: 0})
    nose = ridge * bump(x, 0, curve(y, {0: 0.1, 0.3: 0.12, 0.6: 0.15}))
    nose += 0.07 * bump(x, 0.21, 0.07) * bump(y, 0.6, 0.08)
    sockets = 0.05 * bump(x, 0.45, 0.3) * bump(y, -0.3, 0.11)
    sockets -= 0.09 * bump(x, 0.36, 0.2) * bump(y, 0.03, 0.16)
    sockets -= 0.04 * bump(x, 0.9, 0.15) * bump(y, 0.0, 0.14)
    sockets += 0.04 * bump(x, 0.5, 0.12) * bump(y, 0.01, 0.08)
    profile = {0.45: 0, 0.8: 0.11, 1.0: 0.16, 1.1: 0.13, 1.2: 0.16, 1.38: 0.06, 1.62: 0.1, 1.9: 0}
    mouth = curve(y, profile) * bump(x, 0, 0.3)
    parts = np.array([ndimage.gaussian_filter(skull, 1.5, mode="nearest"), nose, sockets, mouth])
    parts = ndimage.gaussian_filter(parts, (0, 0.6, 0.5), mode="nearest")
    parts[:, SEAM + 1] = parts[:, SEAM]
    return parts


@cache
def _movements() -> np.ndarray:
    """Each vertex's (x, y, z) move under each of the first six `Muscles`, fully pulled."""
    side, x, y = np.sign(MESH[..., 0]), abs(MESH[..., 0]), MESH[..., 1]
    lower = (np.arange(len(MESH)) > SEAM)[:, None]
    still = np.zeros_like(x)
    below = y - MOUTH_Y
    arch = np.maximum(1 - (x / MOUTH_X) ** 2, 0)  # 0 at the mouth's corners and beyond

    near_mouth = bump(below, 0, np.where(lower, 0.27, 0.33))
    fade = bump(np.maximum(x, MOUTH_X), MOUTH_X, 0.3)
    corners = np.minimum(x / MOUTH_X, 1)
    cheeks = bump(x, 0.6, 0.25) * bump(y, 0.45, 0.3) * ramp(y, -0.08, 0.14)
    lift = 0.135 * corners**2 * fade * near_mouth
    thin = 0.15 * below * bump(below, 0, 0.16) * bump(x, 0, 0.35)
    wide = side * (0.125 * corners * fade * near_mouth + 0.02 * cheeks)
    rise = lift + 0.05 * cheeks + thin
    smile = [wide, -rise, 0.06 * cheeks - 0.08 * fade * near_mouth * corners]
    smirk = [0.1 * side * wide, 0.15 * side * lift, still]

    def beside_lips(edge: np.ndarray, reach: float) -> np.ndarray:
        """A move that is `edge` on the lips' edge, and spreads sideways away from it."""
        return edge + (bump(x, 0, reach) - edge) * ramp(abs(below), 0, 0.4)

    raised = beside_lips(arch**0.6, 0.35) * ramp(below, -0.55, -0.02)
    lowered = beside_lips(arch**0.8, 0.5) * (1 - 0.6 * ramp(below, 0.1, 0.6))
    lips = [still, np.where(lower, 0.095 * lowered, -0.078 * raised), still]

    corner_drop = 0.4 * ramp(below, -0.6, 0.05) * bump(x, 0, 0.9)
    upper_drop = corner_drop * (1 - 1.15 * beside_lips(arch**0.7, 0.25))
    lower_drop = corner_drop + (1 - corner_drop) * beside_lips(arch**0.7, 0.8)
    drop = np.where(lower, lower_drop, upper_drop)
    jaw = [-0.05 * side * corners * fade * near_mouth, 0.27 * drop, -0.1 * drop]

    forehead = curve(y, {-1.25: 0, -0.4: 1, -0.25: 1, -0.06: 0.22, 0.04: 0}) * ramp(x, 1.15, 0.6)
    brows = [still, -0.115 * forehead * (1 - 0.5 * bump(x, 0, 0.12) * ramp(y, -0.4, -0.1)), still]

    lower_lids = -0.023 * bump(x, 0.52, 0.17) * ramp(y, -0.04, 0.11) * ramp(y, 0.45, 0.1)
    squint = [still, lower_lids, still]
    return np.moveaxis(np.array([smile, smirk, lips, jaw, brows, squint], np.float32), 1, -1).copy()


def surface(person: Person, pulled: Muscles, day: int) -> np.ndarray:
    """The (rows, columns, 3) vertices of the head as it faces the camera."""
    depths = (1 + _traits(person)[:4] * [0.08, 0.2, 0.35, 0.35]).astype(np.float32)
    vertices = np.tensordot(np.array(pulled[:6], np.float32), _movements(), 1)
    vertices[..., :2] += person.mesh + DAY_TO_DAY * atlas.dents(person.rng(f"shape of day {day}"))
    vertices[..., 2] += np.tensordot(depths, _reliefs(), 1)
    return vertices


def rotation(yaw: float, pitch: float) -> np.ndarray:
    """The matrix that nods a head and then turns it; it multiplies rows from the right."""
    (cos_y, cos_p), (sin_y, sin_p) = (f(np.radians([yaw, pitch])) for f in (np.cos, np.sin))
    nod = np.array([[1, 0, 0], [0, cos_p, sin_p], [0, -sin_p, cos_p]])
    return (nod @ [[cos_y, 0, -sin_y], [0, 1, 0], [sin_y, 0, cos_y]]).astype(np.float32)


def turned(points: np.ndarray, shot: Shot) -> np.ndarray:
    """Points of the head as the camera sees them, from `CENTRE`. The camera is far away."""
    return ((points.reshape(-1, 3) - CENTRE) @ rotation(shot.yaw, shot.pitch)).reshape(points.shape)


def to_pixels(points: np.ndarray, shot: Shot) -> np.ndarray:
    """Turned points as (x, y) in the picture."""
    cos, sin = np.cos(np.radians(shot.angle)), np.sin(np.radians(shot.angle))
    centre = (np.array(shot.shape[::-1]) - 1) / 2 + [shot.x, shot.y]
    return points[..., :2] @ (PUPILS * shot.scale * np.array([[cos, -sin], [sin, cos]])) + centre


def landmarks(person: Person, shot: Shot) -> np.ndarray:
    """The landmarks that `draw` gives, without drawing.

    Each is a fixed point of the skin, except that a node of the outline that turns out of sight
    stays on the visible outline, where someone labelling the photo would put it.

    Parameters
    ----------
    person, shot
        As in `draw`.

    Returns
    -------
    (52, 2) array
        The (x, y) of each node of `gl.LONDON`, in pixels.
    """
    pulled = muscles(person, shot)
    nodes = person.nodes.copy()
    upper, lower = atlas.lids(nodes[:, 0])
    in_eye = (upper - 0.01 < nodes[:, 1]) & (nodes[:, 1] < lower - 0.01)
    edge = upper + pulled.eyes * (lower - upper)
    nodes[in_eye, 1] = np.maximum(nodes[:, 1], edge)[in_eye]
    nodes[[LONDON.index("left_pupil"), LONDON.index("right_pupil")], 0] += GAZE * shot.gaze

    on_outline = (atlas.outside_face(*nodes.T) > -0.06) & (abs(nodes[:, 0]) > 0.3)
    inwards = np.outer(on_outline, np.linspace(0, 0.45, 10))  # the places it may slide to
    x, y = nodes[:, :1] * (1 - inwards), np.repeat(nodes[:, 1:], inwards.shape[1], 1)
    places = [(y - atlas.TOP) / STEP + (y > MOUTH_Y), (x - atlas.LEFT) / STEP]
    vertices = np.moveaxis(surface(person, pulled, shot.day), -1, 0)
    seen = turned(np.dstack([ndimage.map_coordinates(v, places, order=1) for v in vertices]), shot)
    outermost = (seen[..., 0] * np.sign(nodes[:, :1])).argmax(1)
    return to_pixels(seen[np.arange(len(nodes)), outermost], shot)


def lamp(shot: Shot) -> np.ndarray:
    """The unit vector towards the lamp."""
    return rotation(shot.light_angle, shot.light_height)[2]


def shading(vertices: np.ndarray, towards: np.ndarray, shot: Shot) -> np.ndarray:
    """The factor on each vertex's brightness, under a soft lamp that casts shadows.

    `towards` points at the lamp in the frame of the unturned `vertices`.
    """
    depth = vertices[..., 2]
    down, across = np.gradient(depth, STEP)
    normal_length = np.sqrt(1 + across**2 + down**2)
    facing = (towards[2] - towards[0] * across - towards[1] * down) / normal_length
    sideways = max(float(np.hypot(*towards[:2])), 1e-3)
    padded, blocked = np.pad(depth, 8, constant_values=-9), np.zeros_like(depth)
    for steps in (2, 3, 4, 6, 8):  # does anything rise above the ray to the lamp?
        column, row = np.round(towards[:2] / sideways * steps).astype(int)
        ahead = padded[8 + row :, 8 + column :][: depth.shape[0], : depth.shape[1]]
        rise = STEP * float(np.hypot(row, column) * towards[2]) / sideways
        blocked = np.maximum(blocked, ahead - depth - rise)
    unshaded = ndimage.gaussian_filter(1 - 0.85 * ramp(blocked, 0, 0.16), 0.8, mode="nearest")
    return brightness(facing, unshaded, shot)


def brightness(facing: np.ndarray, unshaded: np.ndarray | float, shot: Shot) -> np.ndarray:
    """The factor on the pixel values of a matt surface, from its normal's cosine with the lamp."""
    direct = unshaded * (facing + np.sqrt(facing**2 + 0.08)) / 2  # a wide lamp has no hard edge
    share = 0.93 * shot.light_strength
    usual = 1 - share + share * (0.55 + 0.35 * lamp(shot)[2])  # the camera sets its exposure
    return ((1 - share + share * direct) / usual) ** 0.6  # pixel values go as a root of the light
