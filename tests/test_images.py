import io
import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageFile, ImageOps

import gaborlab as gl
from gaborlab.io.images import image_shape, read_pixels

Y, X = np.mgrid[:48, :64]
GREY = (120 + 60 * np.sin(X / 9) + 50 * np.cos(Y / 7 + X / 20)).astype(np.uint8)
COLOUR = np.dstack([GREY, GREY[::-1], GREY[:, ::-1]])
LUMA = COLOUR @ [0.299, 0.587, 0.114] / 255


@pytest.mark.parametrize(
    ("name", "mode", "options", "tolerance"),
    [
        *((f"a.{kind}", "RGB", {}, 0.003) for kind in ("png", "bmp", "ppm", "tif", "jp2")),
        ("a.tif", "RGB", {"compression": "tiff_lzw"}, 0.003),
        ("a.webp", "RGB", {"lossless": True}, 0.003),
        ("a.JPG", "RGB", {"quality": 98}, 0.015),
        ("a.jpg", "RGB", {"quality": 98, "progressive": True}, 0.015),
        ("a.jpg", "CMYK", {"quality": 98}, 0.02),
        ("a.tif", "CMYK", {}, 0.003),
        ("a.tif", "LAB", {}, 0.025),
        ("a.heic", "RGB", {"quality": 95}, 0.03),
        ("a.png", "RGBA", {}, 0.003),
        *((f"a.{kind}", "L", {}, 0.003) for kind in ("png", "pgm", "gif")),
    ],
)
def test_each_format_gives_the_same_picture(tmp_path, name, mode, options, tolerance):
    Image.fromarray(COLOUR).convert(mode).save(tmp_path / name, **options)
    bare = (tmp_path / name).rename(tmp_path / "no extension")
    image = gl.read_image(bare)
    assert image.dtype == np.float32 and image_shape(bare) == image.shape
    np.testing.assert_allclose(image, LUMA, atol=tolerance)


def encoded(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["PNG", "GIF", "BMP"])
def test_a_palette_gives_brightness_not_indices(kind):
    image = Image.fromarray(COLOUR).quantize(64)
    expected = np.asarray(image.convert("RGB")) @ [0.299, 0.587, 0.114] / 255
    np.testing.assert_allclose(gl.read_image(encoded(image, kind)), expected, atol=0.003)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM"])
@pytest.mark.parametrize("bits", [8, 10, 12, 16])
def test_sixteen_bit_pixels_may_hold_fewer(kind, bits):
    pixels = (GREY / 255 * (2**bits - 1)).round().astype(np.uint16)
    for image in gl.read_image(encoded(Image.fromarray(pixels), kind)), gl.checks.as_image(pixels):
        np.testing.assert_allclose(image, pixels / (2**bits - 1), rtol=1e-6)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM"])
def test_dark_sixteen_bit_pixels_can_be_had_unscaled(kind):
    pixels = read_pixels(encoded(Image.fromarray(GREY.astype(np.uint16)), kind))
    np.testing.assert_array_equal(pixels, GREY.astype(np.uint16), strict=True)


def tiff(pixels, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, pixels, **options)
    return file.getvalue()


def deep_png(pixels):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", *pixels.shape[1::-1], 16, 2, 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels))
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + rows) + chunk(b"IEND")


@pytest.mark.parametrize("bits", [8, 12, 16])
def test_sixteen_bit_colours_may_hold_fewer(bits):
    pixels = (COLOUR / 255 * (2**bits - 1)).round().astype(np.uint16)
    options = [{}, {"byteorder": ">"}, {"compression": "zlib"}, {"rowsperstrip": 7}]
    opaque = tiff(np.dstack([pixels, np.full(GREY.shape, 65535, np.uint16)]))
    for file in [deep_png(pixels), opaque, *(tiff(pixels, **option) for option in options)]:
        np.testing.assert_allclose(gl.read_image(file), LUMA, atol=2e-4)
        np.testing.assert_allclose(gl.read_image(file, colour=True), COLOUR / 255, atol=2e-4)


@pytest.mark.parametrize("picture", [GREY, COLOUR])
def test_sixteen_bit_pixels_are_turned_once(picture):
    pixels = picture * np.uint16(16)
    file = tiff(np.rot90(pixels), extratags=[(0x0112, "H", 1, 6, True)])
    np.testing.assert_array_equal(read_pixels(file), pixels)


def test_sixteen_bit_colours_that_pillow_would_garble_are_refused():
    planes = np.moveaxis(COLOUR, 2, 0) * np.uint16(257)
    with pytest.raises(ValueError, match="separate planes"):
        gl.read_image(tiff(planes, photometric="rgb", planarconfig="separate"))


def test_a_malformed_tag_does_not_hinder_the_rotation():
    turn, text = struct.pack("<HHII", 0x0112, 3, 1, 6), struct.pack("<HHI4s", 0x011A, 2, 3, b"ab")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + turn + text + bytes(4)
    file = encoded(Image.fromarray(np.rot90(GREY)), exif=exif)
    np.testing.assert_allclose(gl.read_image(file), GREY / 255, atol=1e-6)


def test_alpha_has_a_white_of_its_own():
    pixels = np.uint16([[[51, 65535], [51, 0]]])
    np.testing.assert_allclose(gl.checks.as_image(pixels), [[0.2, 1]], atol=1e-6)
    colours = gl.read_image(tiff(pixels[..., [0, 0, 0, 1]], photometric="rgb"), colour=True)
    np.testing.assert_allclose(colours, [[[0.2] * 3, [1] * 3]], atol=1e-6)
    assert colours.dtype == np.float32


@pytest.mark.parametrize("white", [1, 255, 4095, 65535])
@pytest.mark.parametrize("overshoot", [1.02, 50])
def test_a_float_tiff_keeps_its_range_despite_a_bright_pixel(white, overshoot):
    pixels = GREY / 255
    pixels[0, 0] = overshoot
    image = gl.read_image(tiff(np.float32(pixels * white)))
    np.testing.assert_allclose(image, pixels.clip(0, 1), atol=1e-6)


@pytest.mark.parametrize("pixels", [GREY / 127.5 - 1, (GREY - GREY.mean()) / GREY.std(), GREY / 50])
def test_a_float_tiff_of_an_unusual_range_is_stretched(pixels):
    image = gl.read_image(tiff(np.float32(pixels)))
    assert np.ptp(image) == 1 and np.corrcoef(image.ravel(), GREY.ravel())[0, 1] > 0.999


@pytest.mark.parametrize(("kind", "white"), [("u1", 255), ("u2", 65535), ("f4", 1)])
def test_a_tiff_in_which_white_is_zero(kind, white):
    file = tiff((white * (255.0 - GREY) / 255).astype(kind), photometric="miniswhite")
    np.testing.assert_allclose(gl.read_image(file), GREY / 255, atol=1e-4)


def test_a_bright_tiff_in_which_white_is_zero_stays_bright():
    file = tiff(GREY.astype(np.uint16), photometric="miniswhite")
    np.testing.assert_allclose(gl.read_image(file), 1 - GREY / 65535, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.CR2", {}),
        ("a.tif", {"subfiletype": 1}),
        ("a.tif", {"extratags": [(50706, "B", 4, (1, 4, 0, 0), True)]}),
    ],
)
def test_a_raw_file_is_not_read_as_its_preview(tmp_path, name, options):
    (tmp_path / name).write_bytes(tiff(COLOUR, **options))
    with pytest.raises(ValueError, match=f"{name} is a camera's RAW.*export"):
        gl.read_image(tmp_path / name)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 2}])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_a_jpeg_may_lack_its_end_marker_and_nothing_else(mode, options):
    file = encoded(Image.fromarray(COLOUR).convert(mode), "JPEG", quality=90, **options)
    for trailer in (b"", b"panorama \xff\x17 \xff\xc0 data"):
        np.testing.assert_array_equal(gl.read_image(file[:-2] + trailer), gl.read_image(file))
    for length in range(len(file) // 2, len(file) - 4):
        with pytest.raises(ValueError, match="damaged"):
            gl.read_image(file[:length])
    assert not ImageFile.LOAD_TRUNCATED_IMAGES


def test_a_jpeg_without_its_end_marker_is_turned():
    exif = Image.Exif()
    exif[0x0112] = 6
    file = encoded(Image.fromarray(np.rot90(COLOUR)), "JPEG", quality=98, exif=exif)
    np.testing.assert_allclose(gl.read_image(file[:-2]), LUMA, atol=0.015)


def test_transparent_pixels_lie_on_white():
    pixels = np.array([[[0, 0, 0, 0], [0, 0, 0, 51], [0, 0, 0, 255]]], np.uint8)
    np.testing.assert_allclose(gl.read_image(encoded(Image.fromarray(pixels))), [[1, 0.8, 0]])
    gif = encoded(Image.fromarray(np.uint8([[0, 51]])), "GIF", transparency=0)
    np.testing.assert_allclose(gl.read_image(gif), [[1, 0.2]])


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(kind, orientation):
    stored = Image.fromarray(GREY)
    exif = stored.getexif()
    exif[0x0112] = orientation
    expected = np.asarray(ImageOps.exif_transpose(stored)) / 255
    file = encoded(Image.fromarray(GREY), kind, exif=exif.tobytes())
    assert image_shape(file) == expected.shape
    np.testing.assert_allclose(gl.read_image(file), expected, atol=0.06)


def test_a_preview_of_a_jpeg_is_smaller():
    file = encoded(Image.fromarray(COLOUR), "JPEG", quality=98)
    halved = LUMA.reshape(24, 2, 32, 2).mean(axis=(1, 3))
    np.testing.assert_allclose(gl.read_image(file, at_least=13), halved, atol=0.015)
    assert gl.read_image(encoded(Image.fromarray(COLOUR)), at_least=13).shape == GREY.shape


def test_colour_and_open_files():
    file = encoded(Image.fromarray(COLOUR))
    np.testing.assert_allclose(gl.read_image(memoryview(file), colour=True), COLOUR / 255, 1e-6)
    np.testing.assert_array_equal(gl.read_image(io.BytesIO(file)), gl.read_image(file))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "PPM", "BMP", "GIF", "TIFF", "WEBP", "HEIF"])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_cut_off_file_is_named(tmp_path, kind):
    file = encoded(Image.fromarray(COLOUR), kind)
    for length in (0, 20, len(file) * 2 // 3):
        (tmp_path / "half.img").write_bytes(file[:length])
        with pytest.raises(ValueError, match="half.img.*damaged"):
            gl.read_image(tmp_path / "half.img")


@pytest.mark.filterwarnings("error")
def test_the_size_limit_admits_the_largest_phone_photo(tmp_path):
    pillow_limit = Image.MAX_IMAGE_PIXELS
    assert image_shape(b"P5 16320 12240 255 ") == (12240, 16320)
    (tmp_path / "huge.pgm").write_bytes(b"P5 20000 20000 255 ")
    with pytest.raises(ValueError, match="huge.pgm has 20000 x 20000.*250 megapixels"):
        gl.read_image(tmp_path / "huge.pgm")
    assert pillow_limit == Image.MAX_IMAGE_PIXELS


def test_what_is_not_an_image(tmp_path):
    with pytest.raises(ValueError, match="not an image"):
        gl.read_image(encoded(Image.fromarray(GREY), "EPS"))
    with pytest.raises(FileNotFoundError, match="absent.jpg"):
        gl.read_image(tmp_path / "absent.jpg")
    with pytest.raises(IsADirectoryError, match="is a folder"):
        gl.read_image(tmp_path)
    with pytest.raises(TypeError, match="pass a path"):
        gl.read_image(GREY)
