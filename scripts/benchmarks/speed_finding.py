"""The transform, jets and the finder beside OpenCV, scipy and dlib, on one thread each."""

import subprocess
import sys
from functools import partial

import cv2
import numpy as np
from scipy import fft
from skimage import data
from threadpoolctl import threadpool_limits

import gaborlab as gl
from scripts.benchmarks.harness import Row, once, race
from scripts.benchmarks.peers import dlib_faces

BANK = gl.GaborBank()
SIZES = [(128, 128), (168, 224), (246, 328), (560, 420), (251, 331)]  # the last two are primes
FIRST_FIND = (
    "import time, numpy; from skimage.data import astronaut; image = astronaut(); "
    "start = time.perf_counter(); import gaborlab; imported = time.perf_counter(); "
    "gaborlab.FaceFinder.pretrained().find(image); "
    "print(imported - start, time.perf_counter() - start)"
)


def photo(width, height):
    """The astronaut, in 8-bit colour, cropped and resized to fill this size."""
    rows = min(512, round(512 * height / width))
    return cv2.resize(data.astronaut()[:rows, : round(rows * width / height)], (width, height))


def transform_rows(width, height):
    image, size = gl.checks.as_image(photo(width, height)), f"{width}×{height}"
    spectra = BANK.spectra(image.shape).astype(np.float32)
    spectra[np.abs(spectra) < 1e-8] = 0  # spare the peer the slow tiny floats
    kernels = [BANK.kernel(j, 2 * int(3 * BANK.widths[j // 8]) + 1) for j in range(len(BANK))]
    parts = [part.astype(np.float32) for kernel in kernels for part in (kernel.real, kernel.imag)]
    points = np.random.default_rng(0).uniform(0, [width - 1, height - 1], (52, 2))
    yield race(
        f"Transform, default border, {size}",
        lambda: BANK.transform(image),
        "OpenCV filter2D",
        lambda: [cv2.filter2D(image, -1, part) for part in parts],
    )
    yield race(
        f"Transform, periodic border, {size}",
        lambda: BANK.transform(image, "wrap"),
        "scipy.fft",
        lambda: fft.ifft2(fft.fft2(image) * spectra, overwrite_x=True),
    )
    yield race(
        f"Jets at 52 points, {size}",
        lambda: BANK.jets(image, points),
        "our transform",
        lambda: BANK.transform(image),
    )


def finder_rows():
    finder, published = gl.FaceFinder.pretrained(), gl.FaceFinder.pretrained(published=True)
    small = cv2.cvtColor(data.astronaut()[:256, 100:356], cv2.COLOR_RGB2GRAY)
    turned = np.ascontiguousarray(np.rot90(small))
    yield race(
        "find, any angle, 256×256",
        lambda: finder.find(turned, max_angle=180),
        "dlib, 12 turns",
        lambda: dlib_faces(turned, range(0, 360, 30), most=1),
    )
    yield race(
        "find, defaults, an upright face, 256×256",
        lambda: finder.find(small),
        "dlib, upright only",
        lambda: dlib_faces(small, most=1),
    )
    for size in ((640, 480), (4000, 3000)):
        grey, name = cv2.cvtColor(photo(*size), cv2.COLOR_RGB2GRAY), "{}×{}".format(*size)
        yield race(
            f"find, defaults, {name}",
            lambda grey=grey: finder.find(grey),
            "dlib, 3 turns",
            lambda grey=grey: dlib_faces(grey, (-30, 0, 30), most=1),
        )
        yield race(f"find, published method, {name}", lambda grey=grey: published.find(grey))
    for side in (2, 6):
        crowd = np.tile(small, (side, side))
        yield race(
            f"find_all, {side**2} faces",
            lambda crowd=crowd: finder.find_all(crowd),
            "dlib, 3 turns",
            lambda crowd=crowd: dlib_faces(crowd, (-30, 0, 30)),
        )


def training_rows():
    for count in (20, 200):
        faces = gl.datasets.synthetic(people=count, images=1)
        images = list(faces.images)
        kinds = {"default": gl.FaceFinder(), "published": gl.FaceFinder.published()}
        for name, finder in (kinds | {"EBGM": gl.FaceFinder.ebgm()}).items():
            fit = partial(finder.fit, images, faces.landmarks)
            yield once(f"Fit the {name} finder, {count} faces", fit)
        job = f"find, EBGM of {count} faces, 168×224"
        yield race(job, lambda finder=finder, image=images[0]: finder.find(image))


def rows():
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        for size in SIZES:
            yield from transform_rows(*size)
        yield from finder_rows()
        yield from training_rows()
    runs = [subprocess.check_output([sys.executable, "-c", FIRST_FIND]).split() for _ in range(3)]
    imported, found = np.median(np.array(runs, float), axis=0)
    yield Row("import gaborlab", imported)
    yield Row("Import, load and first find in a new process", found)
