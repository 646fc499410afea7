"""All of a person but the face: hair, neck, clothes and glasses, painted from noise and curves."""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from . import atlas
from .atlas import OUTSIDE, TILE, X, Y, bump, curve, noise, ramp
from .model import CHEEKS, Person

BODY_X = np.linspace(-3.6, 3.6, 181, dtype=np.float32)[None, :]
BODY_Y = np.linspace(0.2, 5, 121, dtype=np.float32)[:, None]


class Picture(NamedTuple):
    """A texture and the opacity of each texel."""

    texture: np.ndarray
    opacity: np.ndarray


class Outfit(NamedTuple):
    """A person's pictures. The first two are in the atlas."""

    head: Picture
    back: Picture  # the hair behind the head
    body: Picture


@lru_cache(maxsize=4)
def outfit(person: Person) -> Outfit:
    """Paint a person. Their photos mostly come in a row, so the last few are remembered."""
    face = person.paint()
    skin = float(face[CHEEKS].mean())
    hair, cover, behind = _hair(person.rng("hair"), skin)
    bare = _bare_head()
    opacity = bare + cover - bare * cover
    head = face + (hair - face) * (cover / np.maximum(opacity, 1e-6))
    chin = float(face[atlas.window(-0.7, 0.7, 0.7, 0.9)].mean())
    body = _body(person.rng("body"), (skin + chin) / 2)
    return Outfit(Picture(head, opacity), Picture(0.8 * hair, behind), body)


@cache
def _bare_head() -> np.ndarray:
    """The opacity of the face with its ears."""
    rim = curve(
        Y,
        {
            -0.04: 1.1,
            -0.02: 1.24,
            0.03: 1.31,
            0.12: 1.34,
            0.25: 1.345,
            0.46: 1.3,
            0.68: 1.24,
            0.8: 1.18,
            0.87: 1.1,
            0.9: 0.9,
        },
    )
    ears = ramp(abs(X), rim + 0.01, rim - 0.02) * ramp(Y, -0.04, -0.01) * ramp(Y, 0.9, 0.87)
    return np.maximum(ramp(OUTSIDE, 0.01, -0.025), ears)


@cache
def _polar() -> tuple[np.ndarray, np.ndarray]:
    """Distance from the head's axis (1 on the skull), and distance round the head from its top."""
    up = np.maximum(-0.25 - Y, 0) / 1.32
    around = 1.25 * np.arctan2(X / 1.14, up) + np.sign(X) * np.maximum(Y + 0.25, 0)
    return np.hypot(X / 1.14, up), around


def _hair(rng: np.random.Generator, skin: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The hair's texture, and its opacity on the head and behind it."""
    radius, around = _polar()
    long, curly, fringe = (rng.random(3) < [0.4, 0.25, 0.22]).tolist()
    parting, waves = rng.uniform(-0.6, 0.6), rng.uniform(0.6, 2.2) + 3 * curly
    volume = rng.uniform(0.12, 0.26) if long else rng.uniform(0.03, 0.2)
    length = rng.uniform(1.2, 2.0) if long else rng.uniform(0.0, 0.25)
    slant = rng.uniform(0.12, 0.3) if long else rng.uniform(0.3, 1.5)  # from flat to upright
    cos, sin = 80 * float(np.cos(slant)), 80 * float(np.sin(slant))

    from_parting, swell = abs(around - parting), noise(rng, 16)
    across = cos * radius - sin * from_parting + waves * (noise(rng, 6) if curly else swell)
    along = sin * radius + cos * from_parting + 200 * (around > parting)
    row, column = (
        (value + shift).astype(np.int32) % TILE
        for value, shift in zip(
            (along, 2 * across), rng.uniform(TILE, 2 * TILE, 2).tolist(), strict=True
        )
    )
    strands = _strands(long and not curly).take(row * TILE + column)

    tone = 0.07 + 0.42 * rng.random() ** 2.2 * float(ramp(skin, 0.3, 0.65))
    sheen = 0.5 * bump(from_parting, 0.7, 0.35) * bump(radius, 0.98, 0.14) - 0.45 * bump(
        OUTSIDE, 0, 0.1
    ) * ramp(Y, -0.9, 0)
    hair = tone * np.exp((0.34 - 0.4 * tone) * strands + 0.14 * swell + sheen)

    edge = (
        1
        + volume * (1 if long else ramp(Y, 0.5, -0.9))
        - 0.35 * ramp(Y, length - 0.8, length + 0.6) ** 2 * long
    )
    inside = ramp(radius - 0.014 * swell - (0.012 + 0.008 * curly) * strands - edge, 0.02, -0.02)
    ragged = Y - 0.05 * strands
    hairline = OUTSIDE + 0.016 * strands + 0.01 * swell + 0.02
    if fringe:
        hairline = np.maximum(
            hairline, 0.4 * (rng.uniform(-0.85, -0.6) - 0.45 * parting * X - ragged)
        )
    cover = ramp(hairline, -0.06, 0.04) * inside * ramp(ragged, length + 0.08, length - 0.08)
    if long:
        return (
            hair,
            cover * ramp(OUTSIDE + ramp(Y, 0.9, 0), -0.02, 0.02),
            inside * ramp(ragged, length, length - 0.15),
        )
    ears = ramp(abs(X), 1.1, 1.15) * ramp(Y, -0.06, 0.0)
    nape = ramp(abs(X) + 0.45 * np.maximum(Y, 0) ** 2 - 0.012 * strands, 1.3, 1.24) + (Y < -0.1)
    return hair, cover * (1 - ears), inside * np.minimum(nape, 1) * ramp(ragged, 0.9, 0.7)


@cache
def _strands(straight: bool) -> np.ndarray:
    """A tile of hairs in locks, running down."""
    fine, locks = (
        atlas.noise_tile(1.3, 22 if straight else 7),
        atlas.noise_tile(6, 40 if straight else 12),
    )
    return (0.75 * fine + 0.6 * locks)[:TILE, :TILE].copy()


def _body(rng: np.random.Generator, skin: float) -> Picture:
    """The neck and shoulders, on the grid `BODY_X`, `BODY_Y`."""
    x, y = abs(BODY_X), BODY_Y
    shape = (y.size, x.size)
    neck, top, shoulders, scoop, cloth = rng.uniform(
        [0.72, 2.0, 2.7, 0.35, 0.1], [0.9, 2.3, 3.2, 1.1, 0.85]
    ).tolist()
    slope = top + 0.36 * (x - neck) + 1.6 * np.maximum(x - shoulders + 0.7, 0) ** 3
    opacity = ramp(np.logaddexp(12 * (neck - x), 12 * (y - slope)) / 12, -0.025, 0.025)
    shadow = ramp(y + 0.55 * x**2, 2.5, 1.75)  # of the chin
    tendons = bump(x, 0.2 + 0.5 * (top + 0.6 - y), 0.13) * ramp(y, 1.9, 2.4)
    rounded = 1 - 0.3 * ramp(x, 0.3, neck + 0.1) * ramp(y, top + 0.6, top - 0.1)
    bare = (
        0.95
        * skin
        * rounded
        * (1 - 0.33 * shadow + 0.05 * tendons + 0.015 * noise(rng, 1.3, shape))
    )
    collar = np.hypot(x / (neck + 0.15 + 0.2 * scoop), np.maximum(y - top, 0) / (0.3 + scoop))
    folds = 1 + 0.04 * noise(rng, 6, shape) + 0.025 * noise(rng, 0.6, shape)
    shirt = cloth * folds * (1 - 0.2 * bump(collar, 1.16, 0.025))
    bare *= 1 - 0.25 * bump(collar, 1, 0.06)
    return Picture(bare + (shirt - bare) * ramp(collar, 0.98, 1.02), opacity)
