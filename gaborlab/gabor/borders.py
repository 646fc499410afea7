"""What lies past an image's edge: its mirror image ("reflect"), or the image again ("wrap")."""

import math

import numpy as np
from scipy import fft


def check_border(border: str) -> None:
    """Raise unless `border` is one of the two."""
    if border not in ("reflect", "wrap"):
        raise ValueError(f'border is "reflect" or "wrap"; got {border!r}.')


def extend(start: int, count: int, size: int, border: str) -> np.ndarray:
    """The pixels that positions start … start + count - 1 show, on an axis of `size` pixels."""
    period = size if border == "wrap" else max(2 * size - 2, 1)
    positions = np.arange(start, start + count) % period
    return np.where(positions < size, positions, period - positions)


def pad(pixels: np.ndarray, margin: int, border: str, stride: int) -> np.ndarray:
    """Add at least `margin` pixels all round, up to a size at which the FFT is fast."""
    for axis in (1, 0):
        size = pixels.shape[axis]
        padded = stride * fft.next_fast_len(math.ceil((size + 2 * margin) / stride), real=True)
        pixels = pixels.take(extend(-margin, padded, size, border), axis)
    return pixels
