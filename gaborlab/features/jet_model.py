"""The Gabor-jet model of Biederman's lab: how different two pictures are to the primary cortex.

Lades et al. (1993) gave the wavelets; Yue et al. (2012) and Margalit et al. (2016) the model.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from PIL import Image
from sklearn.base import TransformerMixin
from tqdm.auto import tqdm

from gaborlab.checks import as_image
from gaborlab.datasets.faceset import ImageArray, ImageFile, Mirrored, Source, as_sources
from gaborlab.datasets.own import photos_below
from gaborlab.estimator import Estimator
from gaborlab.gabor.graph import DEFAULT_BANK
from gaborlab.gabor.wavelets import GaborBank, require_bank
from gaborlab.io.images import read_pixels
from gaborlab.locations import user_path

GAIN = 2 * np.pi * 255  # the lab's wavelets are 2π times GW's, and its greys run to 255
METRICS = ("euclidean", "cosine", "correlation")
MAX_PICTURES = 20_000  # in a matrix, which then takes 3.2 GB
OWN_FIGURE = ".similarity.png"  # what `gaborlab similarity` draws is no stimulus
BLANK = 1e-2  # the responses to a plain picture, all together, are shorter than this


class GaborJetModel(TransformerMixin, Estimator):
    """Any pictures as jets on a grid. The defaults give the values of the lab's MATLAB function.

    The jets are not normalised, so contrast counts and a blank background adds nothing. A picture
    repeats past its edges. Nothing is learned, and `fit` may be left out.

    Parameters
    ----------
    size
        Each picture is brought to a square of this many pixels a side. The lab uses 256 or 128.
    grid
        The number of jets along each side. The lab uses 10 or 12. Fewer than 10 spread over the
        square that its 10 cover, and more than 10 over that of its 12.
    cells
        "complex" cells give each wavelet's magnitude. "simple" cells give a jet's real parts
        followed by its imaginary parts, and so twice as many values.
    resize
        What is done to an oblong picture: "pad" keeps its proportions, and fills the square by
        repeating its edges; "stretch" distorts it, as `imresize(image, [256 256])` does.
    bank
        The wavelets. Their directions come in the lab's order, anticlockwise on the screen.

    Examples
    --------
    >>> pictures = {"falling": np.eye(256), "rising": np.eye(256)[::-1]}
    >>> GaborJetModel().fit_transform(pictures).shape
    (2, 4000)
    >>> GaborJetModel().dissimilarities(pictures).columns.tolist()
    ['falling', 'rising']
    """

    def __init__(
        self,
        size: int = 256,
        grid: int = 10,
        cells: str = "complex",
        resize: str = "pad",
        bank: GaborBank = DEFAULT_BANK,
    ) -> None:
        for name, count, low, high in ("size", size, 16, 2048), ("grid", grid, 2, 256):
            if not isinstance(count, int | np.integer) or not low <= count <= high:
                raise ValueError(f"{name} is a whole number from {low} to {high}; got {count!r}.")
        if cells not in ("complex", "simple"):
            raise ValueError(f'cells is "complex" or "simple"; got {cells!r}.')
        if resize not in ("pad", "stretch"):
            raise ValueError(f'resize is "pad" or "stretch"; got {resize!r}.')
        require_bank(bank)
        self.size = size
        self.grid = grid
        self.cells = cells
        self.resize = resize
        self.bank = bank

    @property
    def points(self) -> np.ndarray:
        """Where the jets are taken in a `prepared` picture: (grid², 2) of (x, y), row by row."""
        first, last = (40, 220) if self.grid <= 10 else (20, 240)  # in 256 pixels, counted from 1
        steps = np.linspace(first, last, self.grid) * self.size / 256 - 1
        return np.dstack(np.meshgrid(steps, steps)).reshape(-1, 2)

    def fit(self, images: Any = None, y: Any = None) -> Self:
        """Do nothing. This lets the model stand in a scikit-learn `Pipeline`."""
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def transform(self, images: Any) -> np.ndarray:
        """The cells' responses to each picture. Pictures are read one at a time.

        Parameters
        ----------
        images
            A list of paths or arrays, a dict that names them, a data set, or a folder.

        Returns
        -------
        (pictures, grid² × J) float32 array
            Jet after jet, in the order of `points`. Simple cells have 2 J values a jet.
        """
        return self._rows(*named_pictures(images))

    def dissimilarities(self, images: Any, metric: str = "euclidean") -> pd.DataFrame:
        """How different each two pictures are.

        Parameters
        ----------
        images
            As for `transform`.
        metric
            The "euclidean" distance of the responses, 1 - their "cosine", or 1 - their
            "correlation". The last two ignore contrast.

        Returns
        -------
        (pictures, pictures) DataFrame
            Exactly symmetric, with zeros on its diagonal. Files are labelled by their path below
            the folder that they share, and arrays by their position.
        """
        if metric not in METRICS:
            raise ValueError(f"metric is one of {', '.join(METRICS)}; got {metric!r}.")
        names, sources = named_pictures(images)
        if len(names) > MAX_PICTURES:
            raise ValueError(
                f"A matrix holds at most {MAX_PICTURES:,} pictures; got {len(names):,}. Use "
                "transform, and compare the rows that you need."
            )
        rows = self._rows(names, sources).astype(np.float64)
        if metric == "euclidean":
            matrix = _squared_distances(rows)
            np.sqrt(matrix, out=matrix)
        else:  # for vectors of unit length, ‖a - b‖² = 2 (1 - cosine)
            if metric == "correlation":
                rows -= rows.mean(axis=1, keepdims=True)
            lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
            if lengths.min() < BLANK:
                raise ValueError(
                    f"Picture {names[lengths.argmin()]} is blank, so it has no {metric} with any "
                    'other: leave it out, or use the metric "euclidean".'
                )
            rows /= np.sqrt(2) * lengths[:, None]
            matrix = _squared_distances(rows)
        return pd.DataFrame(matrix, names, names, copy=False)

    def prepared(self, image: Any) -> np.ndarray:
        """One picture as the model sees it: grey, and resized by antialiased bicubic interpolation.

        Parameters
        ----------
        image
            A path or an array. Floats run from 0 to 1, or from 0 to 255. Those from -1 to 1 are
            taken as they are, and so have twice the contrast.

        Returns
        -------
        (size, size) float32 array
            Black is 0 and white is 1.
        """
        (source,) = as_sources([image])
        pixels, square = _unit_greys(_recorded(source)), (self.size, self.size)
        if pixels.shape == square:
            return pixels
        zoom = self.size / (
            np.array(pixels.shape) if self.resize == "stretch" else max(pixels.shape)
        )
        height, width = np.maximum(1, np.rint(zoom * np.array(pixels.shape))).astype(int).tolist()
        resized = Image.fromarray(pixels).resize((width, height), Image.Resampling.BICUBIC)
        missing = (self.size - height, self.size - width)
        return np.pad(np.asarray(resized), [(n // 2, n - n // 2) for n in missing], "edge")

    def _rows(self, names: list, sources: list[Source]) -> np.ndarray:
        points, values = self.points, len(self.bank) * (2 if self.cells == "simple" else 1)
        rows = np.empty((len(sources), len(points), values), np.float32)
        steps = points[: self.grid, 0]
        for row, source in enumerate(tqdm(sources, "Taking jets", leave=False, delay=1)):
            try:
                pixels = self.prepared(source)
            except (ValueError, TypeError) as error:
                raise ValueError(f"Picture {names[row]}: {error}") from error
            jets = self.bank.grid_jets(pixels, steps, steps, "wrap").reshape(len(points), -1)
            jets = GAIN * _anticlockwise(jets, self.bank)
            rows[row] = (
                np.abs(jets) if self.cells == "complex" else np.hstack([jets.real, jets.imag])
            )
        return rows.reshape(len(sources), -1)


def named_pictures(images: Any) -> tuple[list, list[Source]]:
    """A label and a source for each picture of a list, a dict, a data set or a folder."""
    if isinstance(images, str | os.PathLike):
        folder = user_path(images)
        if not folder.is_dir():
            raise NotADirectoryError(
                f"{folder} is no folder: name a folder of pictures, or list them."
            )
        paths = [path for path in photos_below(folder) if not path.name.endswith(OWN_FIGURE)]
        if not paths:
            raise ValueError(f"{folder} holds no pictures.")
        images = {path.relative_to(folder).as_posix(): path for path in paths}
    if isinstance(images, Mapping):
        names, sources = list(images), as_sources(images.values())
    else:
        sources = as_sources(getattr(images, "images", images))
        names = list(range(len(sources)))
        if files := {i: one.path for i, one in enumerate(sources) if isinstance(one, ImageFile)}:
            shared = os.path.commonprefix([path.parent.parts for path in files.values()])
            for row, path in files.items():
                names[row] = Path(*path.parts[len(shared) :]).as_posix()
    if not sources:
        raise ValueError("Got no pictures: pass at least one.")
    return names, sources


def _recorded(source: Source) -> Any:
    """A picture's own numbers. Calling the source would guess its white from its brightest."""
    match source:
        case ImageFile(path):
            return read_pixels(path)
        case ImageArray(pixels):
            return pixels
        case Mirrored(original):
            return np.fliplr(_recorded(original))
    return source()


def _unit_greys(image: Any) -> np.ndarray:
    """Greys with white at 1. Nothing is stretched, as the contrast of a stimulus matters."""
    numbers = np.asarray(image)
    if numbers.dtype.str.endswith("u2"):  # 16 bits, in either byte order
        image = numbers / np.float32(65535)
    elif numbers.dtype.kind in "iu" and numbers.max(initial=0) > 255:
        image = numbers.astype(np.float32)
    pixels = as_image(image)
    low, high = float(pixels.min()), float(pixels.max())
    if max(-low, high) <= 2:
        return pixels
    if low >= -16 and 16 < high <= 255 + 16:
        return pixels / 255
    raise ValueError(
        f"Its greys run from {low:.3g} to {high:.3g}, so white is unknown. Scale all the pictures "
        "alike, with black at 0 and white at 1."
    )


def _anticlockwise(jets: np.ndarray, bank: GaborBank) -> np.ndarray:
    """Jets in the lab's order. Its direction d is GW's -d: the conjugate of GW's directions - d."""
    by_level = jets.reshape(len(jets), bank.levels, bank.directions)
    return np.dstack([by_level[..., :1], by_level[..., :0:-1].conj()]).reshape(jets.shape)


def _squared_distances(rows: np.ndarray) -> np.ndarray:
    """‖a - b‖² = a·a + b·b - 2 a·b for each two rows, which are centred in place for precision."""
    rows -= rows.mean(axis=0)
    matrix = rows @ rows.T
    squares = matrix.diagonal().copy()
    for row, square in zip(matrix, squares, strict=True):  # in place, as the matrix may be large
        total = square + squares
        distances = total - 2 * row
        row[:] = np.where(distances > 1e-14 * total, distances, 0)  # below is rounding error
    return matrix
