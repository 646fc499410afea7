"""What an expression shows that moving the skin cannot: teeth, eyelids and creases."""

from functools import cache

import numpy as np
from scipy import ndimage

from . import atlas
from .atlas import CHEEKS, X, Y, bump, curve, ramp
from .geometry import GAZE, Muscles

EYES = atlas.window(-0.85, 0.85, -0.2, 0.2)
LIPS = atlas.window(-atlas.MOUTH_X, atlas.MOUTH_X, atlas.MOUTH_Y, atlas.MOUTH_Y)


def express(texture: np.ndarray, pulled: Muscles, gaze: float) -> np.ndarray:
    """The neutral `texture` with the expression's creases, eyelids and gaze."""
    strengths = np.array([pulled.smile, max(pulled.brows, 0)], np.float32)
    texture = texture * (1 + np.tensordot(strengths, _creases(), 1))
    if pulled.eyes or gaze:
        texture[EYES] = _eyes(texture, pulled.eyes, gaze)
    return texture


@cache
def _creases() -> np.ndarray:
    """The relative change in brightness for a whole smile, and for lifted brows."""
    x = abs(X)
    fold = curve(Y, {0.5: 0.27, 0.62: 0.33, 0.75: 0.42, 0.9: 0.5, 1.05: 0.55, 1.2: 0.56, 1.5: 0.48})
    beyond = x - ndimage.gaussian_filter1d(fold, 4, axis=0)
    along = ramp(Y, 0.48, 0.68) * ramp(Y, 1.55, 0.85)
    smile = along * (-0.17 * bump(beyond, 0, 0.018) - 0.2 * bump(beyond, 0.035, 0.06))
    smile += 0.05 * along * bump(beyond, -0.06, 0.03)
    smile += 0.08 * bump(x, 0.6, 0.16) * bump(Y, 0.5, 0.14)  # the cheeks catch the light
    smile -= 0.25 * bump(x, 0.41, 0.035) * bump(Y, 1.09, 0.045)
    bag = Y - 0.2 + 0.9 * (x - 0.52) ** 2
    smile += bump(x, 0.55, 0.17) * (0.05 * bump(bag, -0.045, 0.02) - 0.12 * bump(bag, 0, 0.022))
    lines = np.sin(42 * (Y + 0.04 * np.cos(5 * x)))
    brows = 0.045 * lines * bump(Y, -0.7, 0.14) * ramp(x, 0.8, 0.4)
    brows += 0.1 * bump(x, 0.47, 0.18) * bump(Y, -0.15, 0.04)
    return np.array([smile, brows], np.float32)


def _eyes(texture: np.ndarray, closed: float, gaze: float) -> np.ndarray:
    """The eyes' window, with the irises slid sideways and the upper lids drawn down over them."""
    x, y = np.broadcast_arrays(X[:, EYES[1]], Y[EYES[0]])
    upper, lower = atlas.lids(x[:1])

    def sample(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        places = atlas.texel(np.stack(np.broadcast_arrays(x, y), -1))
        return ndimage.map_coordinates(texture, [places[..., 1], places[..., 0]], order=1)

    ball = ramp(y, upper - 0.02, upper + 0.015) * ramp(y, lower + 0.015, lower - 0.015)
    eyes = sample(x - GAZE * gaze * ball * ramp(abs(abs(x) - 0.49), 0.23, 0.08), y)
    drop = closed * (lower - upper)
    edge = upper + drop
    lashes = sample(x, y - drop * ramp(y, upper - 0.1, edge - 0.025))
    skin = ndimage.gaussian_filter1d(sample(x[:1], lower + 0.13), 5) * 0.9
    skin = skin * (0.72 + 0.33 * bump(abs(x), 0.49, 0.13) * bump(y, -0.01, 0.07))
    smooth = (
        ramp(drop, 0.01, 0.08)
        * ramp(y, upper - 0.11, upper - 0.03)
        * ramp(y, edge - 0.008, edge - 0.05)
    )
    lid = lashes + (skin - lashes) * smooth
    eyes += (lid - eyes) * ramp(y, edge + 0.012, edge - 0.004) * ramp(drop, 0, 0.01)
    fringe = ramp(closed, 0.5, 1) * ramp(drop, 0, 0.06) * bump(y, edge + 0.004, 0.016)
    return eyes * (1 - 0.6 * fringe)


def mouth(
    texture: np.ndarray, edges: np.ndarray, jaw: float, rng: np.random.Generator
) -> np.ndarray:
    """A picture of the gap between the lips, from the upper one down to the lower.

    `edges` (2, n, 2) are the two lips' edges, measured from the middle of the closed mouth.
    """
    seam = texture[LIPS]
    columns = np.linspace(0, edges.shape[1] - 1, seam.size)
    x, top, bottom = (
        np.interp(columns, np.arange(len(values)), values)
        for values in (edges[0, :, 0], edges[0, :, 1], edges[1, :, 1])
    )
    y = np.linspace(top, bottom, 32)
    size, length, white = rng.uniform([0.95, 0.02, 0.5], [1.15, 0.055, 0.66])
    white += 0.5 * texture[CHEEKS].mean()  # the light on the skin falls on the teeth too
    tooth = curve(abs(x) / size, {0: 0, 0.13: 1, 0.23: 2, 0.31: 3, 0.37: 4, 0.6: 9})
    between = bump(abs(tooth - tooth.round()), 0, 0.1)
    depth = bump(x, 0, 0.36)  # the back teeth are in shadow
    bite = length + 0.015 - 0.36 * x**2 - 0.014 * between
    upper = white * depth * (1 - 0.25 * between)
    upper = upper + (0.4 * depth - upper) * ramp(y - 0.035 * between, bite - 0.145, bite - 0.17)
    low_bite = length + 0.01 + 0.2 * jaw - (0.3 + 0.5 * jaw) * x**2
    lower = 0.7 * white * depth**2 * (1 - 0.3 * bump(np.sin(np.pi * x / 0.085), 0, 0.35))
    inside = 0.07 + 0.2 * bump(x, 0, 0.17) * ramp(y, 0.05, 0.22)  # the tongue
    inside += (lower - inside) * ramp(y, low_bite, low_bite + 0.025)
    inside *= 1 - 0.7 * bump(y, bite, 0.018)
    inside += (upper - inside) * ramp(y, bite + 0.007, bite - 0.007)
    inside *= 0.55 + 0.45 * ramp(y - top, 0, 0.04)  # the upper lip's shadow
    return seam + (inside - seam) * ramp(np.minimum(y - top, bottom - y), 0, 0.016)
