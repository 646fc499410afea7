"""The public sets, London and ORL, and the portraits that our libraries ship."""

import functools
import hashlib
import os
import tempfile
import zipfile
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from gaborlab import locations
from gaborlab.datasets.faceset import FaceSet
from gaborlab.gabor.layout import LONDON
from gaborlab.io.landmarks import read_landmarks
from gaborlab.storage import atomic_write

LONDON_URL = (
    "https://raw.githubusercontent.com/debruine/webmorphR.stim/"
    "fa8b78fda2d659bb74ce62fcd99c4407551d2a77/"
)
LONDON_CREDIT = (
    "Face Research Lab London Set, DeBruine & Jones (2017), "
    "doi:10.6084/m9.figshare.5047666.v5, CC BY 4.0"
)
ORL_URL = "http://www.idiap.ch/software/bob/data/bob/att_faces.zip"
ORL_HASH = "md5:6efb25cb0d40755e9492b9c012e3348d"
ORL_CREDIT = "The ORL Database of Faces, Olivetti Research Laboratory; Samaria & Harter (1994)"
ORL_PIXELS = 92 * 112

CHECKSUMS = Path(__file__).with_name("checksums.txt")


def london() -> FaceSet:
    """The London set: 102 people at 1350 x 1350, each neutral and then smiling.

    Columns: person, expression, age, gender, ethnicity. The neutral photos have landmarks, as the
    52 nodes of `gl.LONDON`. The first call downloads 92 MB.
    """
    paths = _fetch("london", LONDON_CREDIT, _london_url, _download_london)
    info = pd.read_csv(paths["london_info.csv"], dtype={"face_id": str})
    info.columns = ["person", "age", "gender", "ethnicity"]
    table = info.merge(pd.DataFrame({"expression": ["neutral", "smiling"]}), how="cross")
    table = table[["person", "expression", "age", "gender", "ethnicity"]]
    photos, landmarks = [], np.full((len(table), len(LONDON.names), 2), np.nan)
    for index, person in enumerate(info["person"]):
        photos.append(paths[f"neutral_front/{person}_03.jpg"])
        photos.append(paths[f"smiling_front/{person}_08.jpg"])
        landmarks[2 * index] = LONDON.nodes(read_landmarks(paths[f"neutral_front/{person}_03.tem"]))
    return FaceSet(photos, table, landmarks, LONDON, name="London", credit=LONDON_CREDIT)


def orl() -> FaceSet:
    """The ORL set: 40 people, `s1` to `s40`, with 10 tightly cropped photos each at 92 x 112.

    Columns: person, and photo (1 to 10). It has no landmarks. The first call downloads 4 MB.
    """
    paths = _fetch("orl", ORL_CREDIT, lambda name: f"{name} in {ORL_URL}", _download_orl)
    rows = [(f"s{person}", photo) for person in range(1, 41) for photo in range(1, 11)]
    photos = [paths[f"{person}/{photo}.pgm"] for person, photo in rows]
    table = pd.DataFrame(rows, columns=["person", "photo"])
    return FaceSet(photos, table, name="ORL", credit=ORL_CREDIT)


def samples() -> FaceSet:
    """The portraits that scikit-image and matplotlib ship: Eileen Collins and Grace Hopper."""
    photos = {
        "Eileen Collins": files("skimage") / "data" / "astronaut.png",
        "Grace Hopper": files("matplotlib") / "mpl-data" / "sample_data" / "grace_hopper.jpg",
    }
    credit = "NASA and the US Navy, public domain; as shipped by scikit-image and matplotlib"
    return FaceSet(photos.values(), list(photos), name="samples", credit=credit)


def _fetch(
    dataset: str,
    credit: str,
    origin: Callable[[str], str],
    download: Callable[[str, Path], bytes],
) -> dict[str, Path]:
    """The checked path of each file of a set, downloading those that are missing.

    A data folder that cannot be written to is completed in the cache folder.
    """
    home, spare = locations.data_folder() / dataset, locations.cache_folder() / "data" / dataset
    checksums = _checksums(dataset)
    paths = {name: (home if (home / name).exists() else spare) / name for name in checksums}
    if missing := [name for name, path in paths.items() if not path.exists()]:
        target = home if _writable(home) else spare
        print(f"Downloading to {target}\n{credit}")
        with tempfile.TemporaryDirectory() as scratch:
            for name in tqdm(missing, dataset, unit="file", leave=False):
                try:
                    content = download(name, Path(scratch))
                    if _checksum(name, content) != checksums[name]:
                        raise ValueError("what arrived has the wrong checksum")
                except (OSError, ValueError) as error:
                    raise OSError(
                        f"Could not download {origin(name)} ({error}). Try again when online, or "
                        f"save that file as {home / name}, or set GABORLAB_DATA to a folder that "
                        f"holds '{dataset}'. gl.datasets.synthetic() needs no download."
                    ) from error
                paths[name] = target / name
                with atomic_write(paths[name], overwrite=True) as file:
                    file.write(content)
    for name, path in paths.items():
        if _checksum(name, path.read_bytes()) != checksums[name]:
            raise ValueError(
                f"{path} is damaged or was changed: delete it to have it downloaded again, or "
                f"replace it with {origin(name)}."
            )
    return paths


def _checksums(dataset: str) -> dict[str, str]:
    pairs = (line.split() for line in CHECKSUMS.read_text(encoding="ascii").splitlines())
    prefix = f"{dataset}/"
    return {name.removeprefix(prefix): digest for name, digest in pairs if name.startswith(prefix)}


def _checksum(name: str, content: bytes) -> str:
    """SHA-256 of a file; for ORL of its pixels, since copies differ in their headers."""
    return hashlib.sha256(content[-ORL_PIXELS:] if name.endswith(".pgm") else content).hexdigest()


def _writable(folder: Path) -> bool:
    return os.access(next(path for path in (folder, *folder.parents) if path.exists()), os.W_OK)


def _london_url(name: str) -> str:
    return LONDON_URL + ("data-raw/" if name.endswith(".csv") else "inst/") + name


def _download_london(name: str, scratch: Path) -> bytes:
    return _retrieve(
        _london_url(name), f"sha256:{_checksums('london')[name]}", scratch
    ).read_bytes()


def _download_orl(name: str, scratch: Path) -> bytes:
    with zipfile.ZipFile(_retrieve(ORL_URL, ORL_HASH, scratch, progressbar=True)) as archive:
        for member in archive.namelist():
            if f"/{member}".endswith(f"/{name}"):
                return archive.read(member)
    raise ValueError("the archive does not hold it")


@functools.lru_cache(maxsize=1)  # ORL's 400 files come from one archive
def _retrieve(url: str, known_hash: str, scratch: Path, progressbar: bool = False) -> Path:
    import pooch

    logger = pooch.get_logger()
    was_quiet, logger.disabled = logger.disabled, True  # or it reports each of 307 files
    try:
        return Path(pooch.retrieve(url, known_hash, path=scratch, progressbar=progressbar))
    finally:
        logger.disabled = was_quiet
