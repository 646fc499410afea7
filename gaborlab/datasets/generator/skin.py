"""The fine detail that averages lose and each person has: pores, moles, stubble and make-up."""

from functools import cache

import numpy as np

from . import atlas
from .atlas import FACE, MOUTH_X, MOUTH_Y, X, Y, bump, curve, noise, ramp


def skin_detail(rng: np.random.Generator, long_hair: bool) -> np.ndarray:
    """A random log factor on the atlas's window `FACE`."""
    brows, beard, lips, lashes = _regions()
    shape = brows.shape
    bearded = not long_hair and rng.random() < 0.3
    painted = not bearded and rng.random() < (0.6 if long_hair else 0.15)
    growth, lipstick, liner = (rng.random(3) * [bearded, painted, painted]).tolist()
    grain = rng.uniform(0.008, 0.02) + 0.08 * brows + 0.13 * growth * beard
    moles = np.maximum(noise(rng, 1.3, shape) - rng.uniform(2.3, 3.4), 0)
    blotches = 0.01 * noise(rng, 2, shape) + 0.012 * noise(rng, 6, shape)
    dark = 0.25 * moles + 0.55 * growth**2 * beard + 0.4 * lipstick * lips + 0.6 * liner * lashes
    return grain * noise(rng, 0.6, shape) + blotches - dark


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
