"""The generator: one face of each design, and building sets of one and ten times the size."""

from itertools import count

import gaborlab as gl
from scripts.benchmarks.harness import race


def rows():
    for design in ("facegen", "varied", "wild"):
        data, turn = gl.datasets.synthetic(design, people=100, images=1), count()
        height, width = data.images[0].shape
        yield race(
            f"Draw a synthetic face of a new person, {design}, {width}×{height}",
            lambda images=data.images, turn=turn: images[next(turn) % 100],
        )
    images = gl.datasets.synthetic(people=1).images
    yield race("Draw the same person again, 168×224", lambda: images[0])
    for people in (100, 1000):
        yield race(
            f"Build a synthetic set with landmarks, {2 * people:,} images",
            lambda people=people: gl.datasets.synthetic("facegen", people=people),
        )
