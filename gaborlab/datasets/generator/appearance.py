"""What is painted from seeded noise and curves: the skin's detail, hair, clothes and glasses."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from . import atlas
from .atlas import CHEEKS, FACE, MOUTH_X, MOUTH_Y, OUTSIDE, TILE, X, Y, bump, curve, noise, ramp

if TYPE_CHECKING:
    from .model import Person

GLASSES = atlas.window(-1.1, 1.1, -0.35, 0.5)
BODY_X = np.linspace(-3.6, 3.6, 241, dtype=np.float32)[None, :]
BODY_Y = np.linspace(0.2, 4.4, 129, dtype=np.float32)[:, None]


def skin_detail(rng: np.random.Generator, long_hair: bool) -> np.ndarray:
    """A random log factor on the atlas's window `FACE`."""
    brows, beard, lips, lashes = _regions()
    shape = brows.shape
    bearded = not long_hair and rng.random() < 0.3
    painted = not bearded and rng.random() < (0.6 if long_hair else 0.15)
    growth, lipstick, liner = (rng.random(3) * [bearded, painted, painted]).tolist()
    grain = rng.uniform(0.008, 0.02) + 0.08 * brows + 0.13 * growth * beard
    moles = np.maximum(noise(rng, 1.3, shape) - rng.uniform(2.3, 3.4), 0)
    creases = 0.011 * noise(rng, 2, shape) + 0.016 * noise(rng, 6, shape)
    blotches = creases + 0.5 * creases[:, ::-1]  # anatomy is nearly symmetric
    dark = 0.25 * moles + 0.55 * growth**2 * beard + 0.4 * lipstick * lips + 0.6 * liner * lashes
    return grain * noise(rng, 0.6, shape) + blotches - dark


def _skin_of_the_day(face: np.ndarray, tone: float, today: np.random.Generator) -> np.ndarray:
    """The face with today's shine and flushes, and each feature a little bolder or fainter."""
    contrast = 1 + 0.12 * noise(today, 16, face.shape) + 0.14 * noise(today, 4, face.shape)
    flecks = 0.008 * noise(today, 2, face.shape) + 0.012 * noise(today, 4, face.shape)
    return tone * np.exp(contrast * np.log((face + 0.01) / tone) + flecks) - 0.01


@cache
def _regions() -> tuple[np.ndarray, ...]:
    """Soft masks of the brows, the beard, the lips and the eyelashes."""
    x, y = abs(X[:, FACE[1]]), Y[FACE[0]]
    brows = bump(y, -0.28, 0.06) * bump(x, 0.52, 0.22)
    top = curve(x, {0: 0.975, 0.11: 0.955, 0.25: 1.01, MOUTH_X: MOUTH_Y, 0.5: 1.2})
    bottom = curve(x, {0: 1.26, 0.16: 1.24, 0.29: 1.19, MOUTH_X: MOUTH_Y, 0.5: 1.0})
    lips = ramp(y - top, -0.012, 0.02) * ramp(y - bottom, 0.015, -0.025)
    cheek_line = curve(x, {0: 0.78, 0.25: 0.8, 0.5: 1.02, 0.7: 1.0, 0.9: 0.75, 1.1: 0.3})
    beard = ramp((y - cheek_line) / (0.06 + 0.3 * x), -0.5, 1) * (1 - lips)
    beard *= (1 - 0.8 * bump(x, 0.27, 0.15) * bump(y, 1.27, 0.1)) * ramp(x, 1.14, 1.06)
    upper, lower = atlas.lids(x)
    lashes = bump(y, upper - 0.012, 0.018) + 0.5 * bump(y, lower + 0.015, 0.014)
    lashes += 0.3 * bump(y, upper - 0.06, 0.04)
    return brows, beard, lips, lashes * ramp(x, 0.25, 0.45) * ramp(x, 0.8, 0.68)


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
def _painted(person: "Person") -> np.ndarray:
    """A person's bare face. Their photos mostly come in a row, so the last few are remembered."""
    return person.paint()


@lru_cache(maxsize=4)
def outfit(person: "Person", day: int) -> Outfit:
    """Paint a person as they look on one day."""
    today = person.rng(f"looks of day {day}")
    face = _painted(person).copy()
    skin = float(face[CHEEKS].mean())
    face[FACE] = _skin_of_the_day(face[FACE], skin, today)
    cut = np.random.default_rng(person.haircut)
    hair, cover, behind = _hair(cut, today, skin, person.long_hair)
    bare = _bare_head(with_ears=not person.long_hair)
    opacity = bare + cover - bare * cover
    head = face + (hair - face) * (cover / np.maximum(opacity, 1e-6))
    chin = float(face[atlas.window(-0.7, 0.7, 0.7, 0.9)].mean())
    body = _body(person.rng("body"), today, (skin + chin) / 2)
    return Outfit(Picture(head, opacity), Picture(0.9 * hair, behind), body)


@cache
def _bare_head(with_ears: bool) -> np.ndarray:
    """The opacity of the face."""
    upper_ear = {-0.04: 1.1, -0.02: 1.24, 0.03: 1.31, 0.12: 1.34, 0.25: 1.345}
    rim = curve(Y, upper_ear | {0.46: 1.3, 0.68: 1.24, 0.8: 1.18, 0.87: 1.1, 0.9: 0.9})
    ears = ramp(abs(X), rim + 0.01, rim - 0.02) * ramp(Y, -0.04, -0.01) * ramp(Y, 0.9, 0.87)
    return np.maximum(ramp(OUTSIDE, 0.01, -0.025 - 0.03 * ramp(Y, 1.3, 1.7)), ears * with_ears)


@cache
def _polar() -> tuple[np.ndarray, np.ndarray]:
    """Distance from the head's axis (1 on the skull), and distance round the head from its top."""
    up = np.maximum(-0.25 - Y, 0) / 1.32
    around = 1.25 * np.arctan2(X / 1.14, up) + np.sign(X) * np.maximum(Y + 0.25, 0)
    return np.hypot(X / 1.14, up), around


def _hair(
    rng: np.random.Generator, today: np.random.Generator, skin: float, long: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The hair's texture, and its opacity on the head and behind it.

    `rng` chooses the cut and the colour, and `today` how the hair is combed and how it falls.
    """
    radius, around = _polar()
    curly, swept, fringe = (rng.random(3) < [0.25, 0.35, 0.13]).tolist()
    parting, swell = rng.uniform(-0.5, 0.5) + today.uniform(-0.25, 0.25), noise(today, 16)
    from_parting = abs(around - parting)
    fringe = fringe and not curly
    if curly and not long:
        strands = 0.75 * noise(today, 0.6) + 0.5 * noise(today, 1.3)
    else:
        slant = rng.uniform(0.15, 0.35) if long else rng.uniform(0.4, 1.1)  # 0 lies flat
        slant *= today.uniform(0.6, 1.4)
        waves = 1.3 * noise(today, 6) + 2 * swell if curly else today.uniform(0.5, 2.5) * swell
        across, along = _course(parting, slant, fringe)
        strands = _strands(today, across + waves / atlas.TEXELS, along, long and not curly)

    tone = 0.085 + 0.36 * rng.random() ** 2 * float(ramp(skin, 0.4, 0.68))
    gloss = today.uniform(0.2, 0.7)
    sheen = gloss * bump(from_parting, 0.6, 0.35 + fringe) * bump(radius, 0.95, 0.16)
    roots = 0.3 * bump(from_parting, 0, 0.04) * (long or not curly) * (not fringe)
    shade = 0.6 * bump(OUTSIDE, 0, 0.16) * ramp(Y, -0.9, 0.2)
    hair = tone * np.exp((0.3 - 0.35 * tone) * strands + 0.16 * swell + sheen - roots - shade)

    length = rng.uniform(1.3, 2.0) if long else rng.uniform(0.05, 0.3)
    if long:
        edge = rng.uniform(1.12, 1.24) - 0.25 * ramp(Y, length - 0.9, length + 0.6) ** 2
    else:
        edge = 1 + rng.uniform(0.03, 0.2) * ramp(Y, 0.5, -0.9)
    inside = ramp(radius - 0.012 * swell - 0.01 * strands - edge, 0.03, -0.025)
    ragged = Y - 0.04 * strands
    tousled = today.uniform(0.3, 1) * ramp(Y, 0, -0.7)  # locks fall onto the forehead
    hairline = OUTSIDE + 0.02 * strands + 0.012 * swell + 0.015
    hairline += tousled * (0.03 + 0.03 * swell + 0.025 * noise(today, 6) + 0.02 * strands)
    if swept and long:  # swept across the forehead from the parting
        sweep = today.uniform(0, 0.35)
        hairline += sweep * ramp(from_parting, -0.2, 1) * ramp(from_parting, 2.2, 1)
    if fringe:
        ends = rng.uniform(-0.7, -0.4) + today.uniform(-0.15, 0.15)
        ends = ends + 0.3 * parting * X + 0.12 * X**2 + 0.06 * swell
        hairline = np.maximum(hairline, 0.5 * (ends - Y + 0.07 * strands))
    cover = ramp(hairline, -0.08, 0.05) * inside * ramp(ragged, length + 0.1, length - 0.2)
    if long:
        cover *= ramp(OUTSIDE + 0.3 * ramp(Y, 0.4, -0.9), -0.04, 0.0) * ramp(ragged, 1.3, 0.8)
        return hair, cover, inside * ramp(ragged, length, length - 0.15)
    ears = ramp(abs(X), 1.1, 1.15) * ramp(Y, -0.06, 0.0)
    nape = ramp(abs(X) + 0.55 * np.maximum(Y + 0.2, 0) ** 2, 1.35, 1.3)
    return hair, cover * (1 - ears), inside * nape


def _course(parting: float, slant: float, fringe: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each texel's coordinates across and along the hairs, which run away from the parting."""
    if fringe:  # all hair falls from the crown
        return 1.3 * np.arctan2(X - 0.3 * parting, Y + 2.3), Y
    radius, around = _polar()
    from_parting, cos, sin = abs(around - parting), float(np.cos(slant)), float(np.sin(slant))
    return cos * radius - sin * from_parting, sin * radius + cos * from_parting + 0.3 * around


def _strands(
    rng: np.random.Generator, across: np.ndarray, along: np.ndarray, straight: bool
) -> np.ndarray:
    """Streaky noise whose streaks follow the lines on which `across` is constant."""
    down, right = rng.uniform(2 * TILE, 3 * TILE, 2).tolist()
    row = (atlas.TEXELS * along + down).astype(np.int32) % TILE
    column = (2 * atlas.TEXELS * across + right).astype(np.int32) % TILE
    return _locks(straight).take(row * TILE + column)


@cache
def _locks(straight: bool) -> np.ndarray:
    """A tile of hairs in locks, running down."""
    hairs = atlas.noise_tile(1.0, 16 if straight else 5)
    locks = atlas.noise_tile(5, 30 if straight else 9)
    return (0.85 * hairs + 0.5 * locks)[:TILE, :TILE].copy()


def _body(rng: np.random.Generator, today: np.random.Generator, skin: float) -> Picture:
    """The neck and shoulders in today's shirt, on the grid `BODY_X`, `BODY_Y`."""
    x, y = abs(BODY_X), BODY_Y
    shape = (y.size, x.size)
    neck, top, shoulders = rng.uniform([0.76, 1.95, 2.7], [0.9, 2.25, 3.2]).tolist()
    scoop, cloth = today.uniform([0.35, 0.1], [1.1, 0.8]).tolist()
    swelling = 0.06 * ramp(y, 1.8, 1.2) - 0.9 * ramp(y, 1.15, -0.2)  # its top hides in the skull
    slope = top + 0.36 * (x - neck) + 1.6 * np.maximum(x - shoulders + 0.7, 0) ** 3
    opacity = ramp(np.logaddexp(7 * (neck + swelling - x), 7 * (y - slope)) / 7, -0.024, 0.024)
    below_chin = y + 0.55 * x**2
    shadow = ramp(below_chin, 2.45, 1.85) * (0.75 + 0.25 * ramp(below_chin, 1.3, 1.9))
    tendons = bump(x, 0.2 + 0.5 * (top + 0.6 - y), 0.13) * ramp(y, 1.9, 2.4)
    rounded = 1 - 0.24 * ramp(x, 0.3, neck + 0.1) * ramp(y, top + 0.6, top - 0.1)
    bare = skin * rounded * (1 - 0.36 * shadow + 0.05 * tendons + 0.015 * noise(rng, 1.3, shape))
    collar = np.hypot(x / (neck + 0.15 + 0.2 * scoop), np.maximum(y - top, 0) / (0.3 + scoop))
    folds = 1 + 0.04 * noise(today, 6, shape) + 0.025 * noise(today, 0.6, shape)
    shirt = cloth * folds * (1 - 0.2 * bump(collar, 1.16, 0.025))
    bare *= 1 - 0.25 * bump(collar, 1, 0.06)
    return Picture(bare + (shirt - bare) * ramp(collar, 0.98, 1.02), opacity)


def glasses(rng: np.random.Generator) -> Picture:
    """Rims, a bridge and faintly shining lenses, in the atlas's window `GLASSES`."""
    x, y = abs(X[:, GLASSES[1]]), Y[GLASSES[0]]
    least, most = [0.2, 2.2, 0.008, 0.1], [0.32, 4, 0.03, 0.6]
    height, squareness, rim, tone = rng.uniform(least, most).tolist()
    width = 0.41 - 0.12 * y
    lens = abs((x - 0.54) / width) ** squareness + abs((y - 0.07) / height) ** squareness
    lens = lens ** (1 / squareness)
    beyond = (lens - 1) / np.maximum(np.hypot(*np.gradient(lens, 1 / atlas.TEXELS)), 1)
    bars = np.where(beyond > 0, abs(y + 0.06 - 2 * np.minimum(x, 0.14) ** 2), 1)
    bars += ramp(x, 1.08, 1.1)
    frame = ramp(np.minimum(abs(beyond), bars), rim + 0.012, rim - 0.008)
    glare = ramp(beyond, 0, -0.01) * (0.04 + 0.06 * ramp(noise(rng, 16, lens.shape), 0, 1.5))
    opacity = np.maximum(frame, glare)
    return Picture(tone**2 + (0.8 - tone**2) * ramp(frame, 0.3, 0), opacity)
