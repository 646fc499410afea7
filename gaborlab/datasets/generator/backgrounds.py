"""What is behind the person: a studio wall, foliage, or a room. No photo is used."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from .atlas import TILE, noise_tile

SCENES = 6  # of each kind; a picture shows a random piece of one


def background(kind: str, shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """A picture of this (H, W) shape and kind: "white", "natural" or "artificial"."""
    if kind == "white":
        return np.full(shape, 0.93, np.float32)
    scene = _scene(kind, int(rng.integers(SCENES)))
    rows, columns = (rng.integers(2 * TILE) + np.arange(side) for side in shape)
    piece = scene.take(rows, 0, mode="wrap").take(columns, 1, mode="wrap")
    return rng.uniform(0.35, 0.65) + rng.uniform(0.5, 0.9) * piece


@cache
def _scene(kind: str, number: int) -> np.ndarray:
    """Things that hide each other, a little out of focus, around 0. Mirrored, so that it tiles."""
    rng = np.random.default_rng([number, *kind.encode()])
    picture = Image.new("L", (TILE, TILE), 128)
    (_foliage if kind == "natural" else _room)(ImageDraw.Draw(picture), rng)
    scene = np.asarray(picture.filter(ImageFilter.GaussianBlur(0.7 + 0.25 * number)), np.float32)
    patches = noise_tile(40, 40) + (noise_tile(2, 2) / 3 + noise_tile(16, 16)) * (kind == "natural")
    scene = 0.8 * (scene / 255 - 0.5) + 0.06 * patches[:TILE, :TILE]
    return np.pad(scene, (0, TILE), mode="symmetric")


def _foliage(pen: ImageDraw.ImageDraw, rng: np.random.Generator) -> None:
    """Leaves of all sizes, the small ones most common, with a branch now and then."""
    t = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    leaf = np.cos(t) + 0.45j * np.sin(t) * abs(np.sin(t)) ** 0.5
    for count, size in enumerate(np.sort(np.minimum(6 * rng.random(2000) ** -0.55, 120))[::-1]):
        centre, turn = complex(*rng.uniform(0, TILE, 2)), np.exp(2j * np.pi * rng.random())
        outline = centre + size * turn * leaf
        pen.polygon(outline.view(float).tolist(), fill=int(255 * rng.beta(2, 2.4)))
        if count % 80 == 0:
            branch = centre + np.cumsum(40 * np.exp(1j * rng.normal(turn.real - 1.6, 0.25, 6)))
            pen.line(branch.view(float).tolist(), fill=45, width=int(rng.integers(2, 8)))


def _room(pen: ImageDraw.ImageDraw, rng: np.random.Generator) -> None:
    """Framed panels, some of them filled with books or slats."""
    for size in np.sort(rng.uniform(30, 260, 45))[::-1]:
        left, top = rng.uniform(-60, TILE, 2)
        right, bottom = left + size, top + size * rng.uniform(0.4, 1.3)
        fill, frame, kind = rng.integers([20, 0, 0], [250, 255, 4]).tolist()
        pen.rectangle((left, top, right, bottom), fill, frame, int(rng.integers(1, 6)))
        if kind == 0:
            for x in np.arange(left + 4, right - 12, 10):
                gap, thickness = (bottom - top) * rng.uniform(0.05, 0.4), rng.uniform(5, 9)
                pen.rectangle((x, top + gap, x + thickness, bottom), int(rng.integers(20, 240)))
        elif kind == 1:
            for y in np.arange(top, bottom, rng.uniform(7, 22)):
                pen.line((left, y, right, y), frame, 2)
