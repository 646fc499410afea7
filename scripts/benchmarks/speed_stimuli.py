"""The Gabor-jet model beside the same model in plain numpy, and displacements from phases."""

import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.data import camera

import gaborlab as gl
from gaborlab import cli
from scripts.benchmarks.harness import once, race

MODEL, CAMERA = gl.GaborJetModel(), camera()


def crops(count):
    corners = np.random.default_rng(0).integers(256, size=(count, 2))
    return [CAMERA[y : y + 256, x : x + 256] for x, y in corners]


def plain(images, spectra):
    """One inverse FFT for each wavelet, as in the lab's code, but with the wavelets made once."""
    return [
        [abs(np.fft.ifft2(spectrum * wavelet)[39:220:20, 39:220:20]) for wavelet in spectra]
        for spectrum in map(np.fft.fft2, images)
    ]


def rows():
    few, many, spectra = crops(10), crops(500), MODEL.bank.spectra((256, 256))
    job, peer = "Gabor-jet model, 10 pictures of 256×256", "plain numpy"
    yield race(job, lambda: MODEL.transform(few), peer, lambda: plain(few, spectra))
    yield race("Dissimilarities of 500 pictures", lambda: MODEL.dissimilarities(many))
    for count in (50, 5000):
        with tempfile.TemporaryDirectory() as folder, redirect_stdout(None):
            for number, picture in enumerate(crops(count)):
                Image.fromarray(picture).save(Path(folder, f"{number}.jpg"))
            command = ["similarity", folder, "--out", folder]
            row = once(f"`gaborlab similarity`, {count:,} files", lambda c=command: cli.main(c))
        yield row
    graphs = [gl.Graph.extract(picture, gl.LONDON.template + 128) for picture in crops(300)]
    for name in ("displacement", "displacement_canberra"):
        scores = gl.GraphSimilarity(name).scores
        yield race(f"S_G with `{name}`, 300 × 300 graphs", lambda f=scores: f(graphs, graphs))
