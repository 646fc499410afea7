"""Image files as grey arrays, upright, whatever their format and kind of pixel."""

import io
import os
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, UnidentifiedImageError

from gaborlab.checks import as_image

MAX_PIXELS = 250_000_000  # the largest phone cameras take 200 million

# Pillow would hand some other formats, such as EPS, to an outside interpreter.
FORMATS = ("JPEG", "PNG", "PPM", "BMP", "GIF", "HEIF", "TIFF", "WEBP", "AVIF", "JPEG2000")
SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".pgm", ".ppm", ".pbm", ".pnm", ".bmp", ".gif"),
    *(".heic", ".heif", ".hif", ".tif", ".tiff", ".webp", ".avif", ".jp2"),
}

# What each EXIF orientation asks of a viewer. ImageOps.exif_transpose also rewrites the other
# tags, and so fails on photos in which one of those is malformed.
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_PILLOW_LIMIT = threading.Lock()

pillow_heif.register_heif_opener()

ImageInput = str | os.PathLike | bytes | memoryview | IO[bytes]


def read_image(file: ImageInput, *, colour: bool = False) -> np.ndarray:
    """Read a photo as (H, W) float32 in 0..1, or as (H, W, 3) with `colour`.

    `file` is a path, an open binary file or the file's bytes. The format is told from the content.
    The EXIF rotation is applied, transparent pixels lie on white, and of several frames the first
    is read.

    >>> read_image(b"P5 2 1 255 " + bytes([0, 255])).tolist()
    [[0.0, 1.0]]
    """
    with _open(file) as image:
        image.draft("RGB" if colour else "L", None)  # a JPEG can skip decoding its colours
        image.load()
        turn = _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
        plain = _plain(image, "RGB" if colour else "L")
        pixels = np.asarray(plain if turn is None else plain.transpose(turn))
        if pixels.ndim == 3:
            return np.divide(pixels, 255, dtype=np.float32)
        grey = as_image(pixels) if pixels.dtype.itemsize <= 2 else _to_unit_range(pixels)
    return np.dstack([grey] * 3) if colour else grey


def image_shape(file: ImageInput) -> tuple[int, int]:
    """The (H, W) that `read_image` would give; for most formats, from the header alone."""
    with _open(file) as image:
        width, height = image.size
        orientation = image.getexif().get(ExifTags.Base.Orientation)
        sideways = orientation in (5, 6, 7, 8) and image.format != "TIFF"  # Pillow turns a TIFF
    return (width, height) if sideways else (height, width)


def is_image(path: Path) -> bool:
    """Whether a file is meant as an image: by its extension or else by its content."""
    if path.suffix.lower() in SUFFIXES:
        return True
    try:
        with _open(path):
            return True
    except (OSError, ValueError):
        return False


def _plain(image: Image.Image, mode: str) -> Image.Image:
    """The image in `mode`, on white. Pixels of over 8 bits stay, as `convert` would clip them."""
    if image.mode.startswith(("I", "F")):
        return image
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    elif image.mode == "LAB":
        image = image.convert("RGB")
    return image if image.mode == mode else image.convert(mode)


def _to_unit_range(pixels: np.ndarray) -> np.ndarray:
    """Pixels of 32 bits do not say what white is: take the least usual value that holds them."""
    grey = as_image(pixels.astype(np.float32)).clip(0)
    usual = (1, 255, 65535) if pixels.dtype.kind == "f" else (65535,)
    brightest = grey.max()
    return grey / np.float32(next((white for white in usual if brightest <= white), brightest))


@contextmanager
def _open(file: ImageInput) -> Iterator[Image.Image]:
    """Open an image within our size limit. Whatever goes wrong with it names the file."""
    if isinstance(file, str | os.PathLike):
        path = Path(file).expanduser()
        if path.is_dir():
            raise IsADirectoryError(f"{path} is a folder, not a photo: name a photo in it.")
        with path.open("rb") as stream, _open(stream) as image:
            yield image
        return
    if isinstance(file, bytes | bytearray | memoryview):
        file = io.BytesIO(file)
    if not hasattr(file, "read"):
        raise TypeError(
            f"Got {type(file).__name__}, not one image file: pass a path. An array needs no "
            "reading, and gl.datasets.folder reads many photos."
        )
    name = getattr(file, "name", "The file")
    with _PILLOW_LIMIT:  # Pillow's own limit is a global, and lower than a phone's largest photo
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            with Image.open(file, formats=FORMATS) as image:
                width, height = image.size
                if width * height <= MAX_PIXELS:
                    yield image
                    return
        except UnidentifiedImageError as error:
            raise ValueError(
                f"{name} is not an image that gaborlab reads, or is damaged: save it as JPEG, "
                "PNG, HEIC, TIFF, WebP, BMP, GIF or PGM."
            ) from error
        except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error) as error:
            raise ValueError(
                f"{name} is cut off or damaged ({str(error).strip()}): copy or export it again."
            ) from error
        finally:
            Image.MAX_IMAGE_PIXELS = limit
    raise ValueError(
        f"{name} has {width} x {height} pixels, and the limit is {MAX_PIXELS // 10**6} "
        "megapixels: scale it down or crop it."
    )
