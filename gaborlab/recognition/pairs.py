"""Run a comparison function over all pairs of graphs, in blocks that fit the cache.

Plain threads share the blocks, and the compiled loops release the interpreter's lock. That is
safe in notebooks, threads and worker processes. `NUMBA_NUM_THREADS` limits the threads.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np
from tqdm import tqdm

from gaborlab.gabor.graph import Graph
from gaborlab.gaussian import DiagonalGaussian
from gaborlab.recognition.comparisons import Comparison, OwnComparison

ROWS, COLUMNS = 64, 256  # graphs along each side of a block


def add_scores(
    scores: np.ndarray,
    comparison: Comparison | OwnComparison,
    probes: Any,
    gallery: Any,
    polynomial: np.ndarray,
) -> None:
    """Add Σ (linear·d + square·d²) over the components of x, d = x - centre, to each pair's score.

    `polynomial` has a row (centre, linear, square) for each component. `probes` and `gallery`
    are the comparison's features; if they are one object, each pair is computed once.
    """
    mirrored = probes is gallery and comparison.symmetric
    terms = np.ascontiguousarray(polynomial, np.float32)

    def fill(tile: slice) -> None:
        columns = comparison.as_columns(gallery[tile])
        for rows in _slices(tile.stop if mirrored else len(probes), ROWS):
            block = np.zeros(scores[rows, tile].shape, np.float32)
            for part, x in comparison.blocks(probes[rows], columns):
                _add_polynomial(block.ravel(), x.reshape(len(x), -1), terms[part])
            scores[rows, tile] += block
            if mirrored and rows.stop <= tile.start:
                scores[tile, rows] += block.T

    for _ in _each_tile(fill, len(gallery), comparison):
        pass


def pair_gaussians(
    comparison: Comparison | OwnComparison,
    graphs: Sequence[Graph],
    people: np.ndarray,
    chosen: np.ndarray | None,
    shrinkage: float,
) -> tuple[DiagonalGaussian, DiagonalGaussian]:
    """The Gaussians of x over intrapersonal and over extrapersonal pairs, each pair once.

    `people` are numbers; `chosen`, (n, n), selects pairs in either order.
    """
    features, index = comparison.features(graphs), np.arange(len(graphs))
    centre = comparison(graphs[0], graphs[-1])  # sums about a typical x keep their precision

    def gather(tile: slice) -> list[tuple[np.ndarray, np.ndarray]]:
        columns = comparison.as_columns(features[tile])
        counts, sums = np.zeros(2), np.zeros((2, len(centre), 2))
        for rows in _slices(tile.stop, ROWS):
            used = index[rows, None] < index[tile]
            if chosen is not None:
                used &= chosen[rows, tile] | chosen[tile, rows].T
            same = people[rows, None] == people[tile]
            masks = np.stack([used & same, used & ~same]).astype(np.float32)
            present = masks.sum(axis=(1, 2))
            counts += present
            for part, x in comparison.blocks(features[rows], columns) if used.any() else ():
                for kind in np.flatnonzero(present):
                    _add_sums(sums[kind, part], x, centre[part], masks[kind])
        return list(zip(counts, sums, strict=True))

    gaussians = DiagonalGaussian(shrinkage), DiagonalGaussian(shrinkage)
    for batches in _each_tile(gather, len(graphs), comparison):
        for gaussian, (count, sums) in zip(gaussians, batches, strict=True):
            if count:
                shift = sums[:, 0] / count
                deviations = np.maximum(sums[:, 1] - count * shift**2, 0)
                gaussian.add_moments(int(count), centre + shift, deviations)
    return gaussians


@numba.njit(cache=True, nogil=True)
def _add_polynomial(scores: np.ndarray, x: np.ndarray, terms: np.ndarray) -> None:
    for c in range(len(x)):
        centre, linear, square = terms[c, 0], terms[c, 1], terms[c, 2]
        for pair in range(len(scores)):
            d = x[c, pair] - centre
            scores[pair] += (linear + square * d) * d


@numba.njit(cache=True, nogil=True, fastmath={"reassoc"})
def _add_sums(sums: np.ndarray, x: np.ndarray, centre: np.ndarray, mask: np.ndarray) -> None:
    """Add each component's Σd and Σd² over the pairs where `mask` is 1."""
    for c in range(len(x)):
        values, weights = x[c].ravel(), mask.ravel()
        total = squares = 0.0
        for pair in range(len(values)):
            d = np.float64((values[pair] - centre[c]) * weights[pair])
            total += d
            squares += d * d
        sums[c, 0] += total
        sums[c, 1] += squares


def _slices(count: int, step: int) -> list[slice]:
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def _each_tile(
    work: Callable[[slice], Any], count: int, comparison: Comparison | OwnComparison
) -> Iterator[Any]:
    """The results of `work` on each run of columns, in order. A user's code gets no threads."""
    compiled = isinstance(comparison, Comparison)
    tiles = _slices(count, COLUMNS if compiled else 8)
    pool = ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
    try:
        results = pool.map(work, tiles) if compiled and len(tiles) > 1 else map(work, tiles)
        yield from tqdm(results, "Comparing graphs", len(tiles), leave=False, delay=3, unit="block")
    finally:
        pool.shutdown(cancel_futures=True)
