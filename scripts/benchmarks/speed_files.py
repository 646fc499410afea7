"""Reading photos, landmarks and folders, and the cache of found faces."""

import os
import tempfile
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
from PIL import Image, ImageOps

import gaborlab as gl
from scripts.benchmarks.harness import once, race


def rows():
    with tempfile.TemporaryDirectory() as scratch:
        yield from photo_rows(Path(scratch))
        for count in (1000, 10_000):
            yield from folder_rows(Path(scratch, f"{count} photos"), count)
        with mock.patch.dict(os.environ, GABORLAB_CACHE=scratch):
            for count in (20, 200):
                yield from cache_rows(count)


def photo_rows(folder):
    """A portrait enlarged to a phone's size, with sensor noise, stored sideways."""
    portrait = Image.open(gl.datasets.samples().sources[1].path).resize((4000, 3000))
    noise = np.random.default_rng(0).integers(-6, 7, (3000, 4000, 1), np.int16)
    photo = Image.fromarray((portrait + noise).clip(0, 255).astype(np.uint8))
    exif, path = Image.Exif(), folder / "phone.jpg"
    exif[0x0112] = 6
    photo.save(path, quality=92, exif=exif)

    def opencv():
        return np.divide(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), 255, dtype=np.float32)

    def opencv_from_colours():
        grey = cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2GRAY)
        return np.divide(grey, 255, dtype=np.float32)

    def pillow():
        grey = ImageOps.exif_transpose(Image.open(path)).convert("L")
        return np.divide(grey, 255, dtype=np.float32)

    peers = {
        "OpenCV imread, the JPEG's own grey": opencv,
        "OpenCV imread, grey from the colours": opencv_from_colours,
        "Pillow, by its usual recipe": pillow,
    }
    for name, peer in peers.items():
        yield race("Read a 12-megapixel JPEG", lambda: gl.read_image(path), name, peer)


def folder_rows(folder, count):
    names = [f"s{row // 10}/{row}.jpg" for row in range(count)]
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    manifest = folder.with_suffix(".csv")
    lines = [f"{folder.name}/{name},{name.split('/')[0]}" for name in names]
    manifest.write_text("\n".join(["path,person", *lines]), encoding="utf-8")
    yield race(f"List a folder of {count:,} photos", lambda: gl.datasets.folder(folder))
    yield race(f"Read a manifest of {count:,} photos", lambda: gl.datasets.folder(manifest))
    for name in names[::10]:
        gl.write_landmarks((folder / name).with_suffix(".pts"), gl.IBUG68.template)
    yield race(f"That folder with {count // 10:,} .pts files", lambda: gl.datasets.folder(folder))


def cache_rows(count):
    data, finder = gl.datasets.synthetic(people=count // 5, seed=count), gl.FaceFinder.pretrained()

    def find():
        return gl.find_faces(data, finder, "graphs", workers=1, progress=False, best_guess=True)

    finder.find(data.images[0])
    yield once(f"Draw and find {len(data)} faces, empty cache", find)
    yield race(f"The same {len(data)} faces from the cache", find)


if __name__ == "__main__":
    for row in rows():
        print(row)
