"""Image files as grey arrays, upright, whatever their format and kind of pixel."""

from __future__ import annotations

import io
import os
import re
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
import pillow_heif
from PIL import Image, UnidentifiedImageError
from PIL.ExifTags import Base as Tag

from gaborlab.checks import LUMA, TIE, WHITES, as_image, white_level
from gaborlab.locations import user_path

MAX_PIXELS = 250_000_000  # the largest phone cameras take 200 million

# Pillow would hand some other formats, such as EPS, to an outside interpreter.
FORMATS = ("JPEG", "PNG", "PPM", "BMP", "GIF", "HEIF", "TIFF", "WEBP", "AVIF", "JPEG2000")
RAW_SUFFIXES = {
    *(".dng", ".cr2", ".cr3", ".crw", ".nef", ".nrw", ".arw", ".sr2", ".srf", ".raf", ".orf"),
    *(".rw2", ".rwl", ".pef", ".srw", ".x3f", ".3fr", ".iiq", ".erf", ".kdc", ".mrw"),
}
SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".pgm", ".ppm", ".pbm", ".pnm", ".bmp", ".gif"),
    *(".heic", ".heif", ".hif", ".tif", ".tiff", ".webp", ".avif", ".jp2"),
    *RAW_SUFFIXES,
}

# What each EXIF orientation asks of a viewer. Pillow's `exif_transpose` also rewrites the other
# tags, and so fails on a photo in which one of those is malformed.
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_PILLOW_LIMIT = threading.Lock()

pillow_heif.register_heif_opener()

ImageInput = str | os.PathLike | bytes | memoryview | IO[bytes]


def read_image(
    file: ImageInput, *, colour: bool = False, at_least: int | None = None
) -> np.ndarray:
    """Read a photo, upright, in any usual format.

    The EXIF rotation is applied, transparent pixels lie on white, and of several frames the first
    is read.

    Parameters
    ----------
    file
        A path, an open binary file or the file's bytes. The format is told from the content.
    colour
        Whether to keep the colours.
    at_least
        For a preview: a JPEG may come at a half to an eighth of its size, which is quicker, as
        long as each side keeps this many pixels.

    Returns
    -------
    numpy.ndarray
        (H, W) float32 from 0 for black to 1 for white, or (H, W, 3) with `colour`.

    Examples
    --------
    >>> read_image(b"P5 2 1 255 " + bytes([0, 255])).tolist()
    [[0.0, 1.0]]
    """
    pixels = read_pixels(file, colour=colour, at_least=at_least)
    if colour and pixels.ndim == 3:
        rgb, alpha = pixels[..., :3], pixels[..., 3:]
        rgb = np.divide(rgb, white_level(rgb), dtype=np.float32)
        return 1 + (rgb - 1) * alpha / white_level(alpha) if alpha.size else rgb
    grey = _floats_to_unit_range(pixels) if pixels.dtype.kind == "f" else as_image(pixels)
    return np.dstack([grey] * 3) if colour else grey


def read_pixels(
    file: ImageInput, *, colour: bool = False, at_least: int | None = None
) -> np.ndarray:
    """A photo's upright pixels in the file's own type of number, with no guess at their white.

    Colours of 8 bits become (H, W) grey, unless `colour`. Those of 16 bits stay, with any alpha.
    """
    with _open(file) as opened:
        if at_least:
            opened.draft(None, (at_least, at_least))
        stream, low_tiles = opened.fp, _low_byte_tiles(opened)
        image = _load(opened)
        orientation = image.getexif().get(Tag.Orientation)
        if low_tiles:
            low: Any = Image.open(stream, formats=FORMATS)
            low.tile = low_tiles
            return _upright(image, orientation) * np.uint16(256) + _upright(low, orientation)
        if image.mode.startswith(("I", "F")):
            return _deep_greys(image, _upright(image, orientation))
        return _upright(_on_white(image, "RGB" if colour else "L"), orientation)


def image_shape(file: ImageInput) -> tuple[int, int]:
    """The (H, W) that `read_image` would give; for most formats, from the header alone."""
    with _open(file) as image:
        width, height = image.size
        orientation = image.getexif().get(Tag.Orientation)
        sideways = orientation in (5, 6, 7, 8) and image.format != "TIFF"  # Pillow turns a TIFF
    return (width, height) if sideways else (height, width)


def is_image(path: Path) -> bool:
    """Whether a file is meant as an image: by its extension or else by its content."""
    if path.suffix.lower() in SUFFIXES or not path.is_file():
        return path.is_file()
    with suppress(OSError, ValueError), _open(path):
        return True
    return False


def is_raw(path: Path) -> bool:
    """Whether a file is named as a camera's RAW file, of which only the preview could be read."""
    return path.suffix.lower() in RAW_SUFFIXES


def _load(image: Any) -> Image.Image:
    """The decoded image."""
    stream = image.fp
    try:
        image.load()
    except OSError:
        if image.format not in ("JPEG", "MPO"):
            raise
        stream.seek(0)
        return _without_end_marker(stream.read())
    return image


def _upright(image: Image.Image, orientation: Any) -> np.ndarray:
    """An image's pixels, turned as an EXIF orientation asks. Grey turns faster than colour."""
    return np.asarray(image.transpose(_TURNS[orientation]) if orientation in _TURNS else image)


def _deep_greys(image: Any, pixels: np.ndarray) -> np.ndarray:
    """The `pixels` of a grey image of over 8 bits, as its file means them."""
    if image.format == "PPM" and image.mode == "I":
        return pixels.astype(np.uint16)  # Pillow widens them to 32 bits
    if getattr(image, "tag_v2", {}).get(Tag.PhotometricInterpretation) == 0:
        # In this TIFF white is zero, which Pillow heeds only up to 8 bits.
        return 1 - pixels if image.mode == "F" else np.invert(pixels)
    return pixels


def _low_byte_tiles(image: Any) -> list[Any]:
    """If the colours have 16 bits, how to decode their low bytes.

    Pillow keeps the high bytes alone, which are nearly empty if the values have 8 to 12 bits.
    """
    args = image.tile[0].args if image.tile else None
    unpacker, *rest = args if isinstance(args, tuple) and args else [args]
    if not re.fullmatch("RGBA?;16[BLN]", str(unpacker)):
        return []
    other_end = str(unpacker)[:-1] + ("L" if str(unpacker).endswith("B") else "B")
    args = (other_end, *rest) if rest else other_end
    return [tile._replace(args=args) for tile in image.tile]


def _without_end_marker(jpeg: bytes) -> Image.Image:
    """A JPEG that lacks only its last marker: it has all scans, and no added bytes change it."""
    end, scans = 2, list[tuple[int, ...]]()
    while marker := _JPEG_MARKER.search(jpeg, end):
        if scans and marker[0][1] not in b"\xc4\xda\xdb\xdd":  # neither table nor scan: a trailer
            jpeg = jpeg[: marker.start()]
            break
        end = marker.end() + int.from_bytes(jpeg[marker.end() : marker.end() + 2])
        if marker[0] == b"\xff\xda" and marker.end() + 2 < end <= len(jpeg):
            scans.append((jpeg[marker.end() + 2], *jpeg[end - 3 : end]))
    # A scan brings the coefficients `first` to `last` of some channels, down to a lowest bit.
    finished = sum(n * (last - first + 1) for n, first, last, bits in scans if bits % 16 == 0)
    fillers = [  # with restart markers, in two orders, in case the file ends just before one
        64 * byte + b"".join(bytes([0xFF, 0xD0 + n % 8]) + 64 * byte for n in range(at, at + 8))
        for byte, at in ((b"\0", 0), (b"\xa5", 4))
    ]
    one, other, image = (
        Image.open(io.BytesIO(jpeg + filler + b"\xff\xd9"), formats=["JPEG"])
        for filler in (*fillers, b"")
    )
    if finished < 64 * len(image.getbands()) or one.tobytes() != other.tobytes():
        raise OSError("part of the picture is missing")
    return image


def _on_white(image: Image.Image, mode: str) -> Image.Image:
    """An image of up to 8 bits in `mode`, "L" or "RGB", and white where it is transparent."""
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    if image.mode not in (mode, "RGB"):
        image = image.convert("RGB")
    # The grey comes from the colours and rounds as in `photo_digest`, so that a photo is the same
    # one if another library decodes it. A JPEG's own grey channel is quicker to read, but differs.
    return image if image.mode == mode else image.convert("L", (*LUMA.tolist(), -TIE))


def _floats_to_unit_range(pixels: np.ndarray) -> np.ndarray:
    """Floats do not say what white is: take a usual value if nearly all pixels suit it."""
    grey = as_image(pixels)
    dark, bright = np.percentile(grey, [0.5, 99.5])
    for white in (1, *WHITES):
        if dark >= -0.1 * white and (white == 1 or bright > white / 8) and bright <= 1.1 * white:
            return (grey / np.float32(white)).clip(0, 1)
    return np.interp(grey, [dark, bright], [0, 1]).astype(np.float32)


@contextmanager
def _open(file: ImageInput) -> Iterator[Any]:
    """Open an image within our size limit. Whatever goes wrong with it names the file."""
    if isinstance(file, bytes | bytearray | memoryview):
        file = io.BytesIO(file)
    elif isinstance(file, str | os.PathLike):
        file = user_path(file)
        if file.is_dir():
            raise IsADirectoryError(f"{file} is a folder, not a photo: name a photo in it.")
    if not isinstance(file, Path) and not hasattr(file, "read"):
        raise TypeError(
            f"Got {type(file).__name__}, not one image file: pass a path. An array needs no "
            "reading, and gl.datasets.folder reads many photos."
        )
    with file.open("rb") if isinstance(file, Path) else nullcontext(file) as stream:
        name = getattr(stream, "name", "The file")
        raw = ValueError(f"{name} is a camera's RAW file, or a preview: export it as JPEG or TIFF.")
        if is_raw(Path(str(name))):
            raise raw
        with _decoding(name):
            image = Image.open(stream, formats=FORMATS)
        tags = getattr(image, "tag_v2", {})
        if Tag.DNGVersion in tags or tags.get(Tag.NewSubfileType, 0) & 1:
            raise raw
        planes = image.mode.startswith("RGB") and tags.get(Tag.PlanarConfiguration) == 2
        if planes and image.info["compression"] == "raw" and 16 in tags[Tag.BitsPerSample]:
            raise ValueError(f"{name} has 16-bit colours in separate planes: save it interleaved.")
        if image.width * image.height > MAX_PIXELS:
            raise ValueError(
                f"{name} has {image.width} x {image.height} pixels, and the limit is "
                f"{MAX_PIXELS // 10**6} megapixels: scale it down or crop it."
            )
        with _decoding(name):
            yield image


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    """Name the file in Pillow's errors, and lift its size limit, too low for a phone's photo."""
    with _PILLOW_LIMIT:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        except UnidentifiedImageError as error:
            raise ValueError(
                f"{name} is not an image that gaborlab reads, or is damaged: save it as JPEG, "
                "PNG, HEIC, WebP, BMP, GIF, PGM or TIFF (of integers, or of grey float32)."
            ) from error
        except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error) as error:
            raise ValueError(
                f"{name} is cut off or damaged ({str(error).strip()}): copy or export it again."
            ) from error
        finally:
            Image.MAX_IMAGE_PIXELS = limit
