"""The public sets London, ORL and LFW, and the portraits that our libraries ship."""

from __future__ import annotations

import hashlib
import os
import tempfile
from importlib.resources import files
from pathlib import Path

import pandas as pd
import pooch
from tqdm.auto import tqdm

from gaborlab import locations
from gaborlab.datasets.faceset import FaceSet
from gaborlab.gabor.layout import LONDON
from gaborlab.io.landmarks import read_landmarks
from gaborlab.io.lists import read_pairs
from gaborlab.storage import atomic_write

REGISTRY = Path(__file__).with_name("checksums.txt")
ARCHIVES = (".zip", ".tgz")
CREDITS = {
    "london": "Face Research Lab London Set, DeBruine & Jones (2017), "
    "doi:10.6084/m9.figshare.5047666.v5, CC BY 4.0",
    "orl": "The ORL Database of Faces, Olivetti Research Laboratory; Samaria & Harter (1994)",
    "lfw": "Labeled Faces in the Wild, Huang, Ramesh, Berg & Learned-Miller (2007). For research: "
    "the people in these news photos were not asked",
}
ORL_PIXELS = 92 * 112
LFW_LISTS = ("pairs.txt", "pairsDevTrain.txt", "pairsDevTest.txt")
LFW_PHOTOS = 13_233


def london() -> FaceSet:
    """The London set: 102 people at 1350 x 1350, each neutral and then smiling.

    Returns
    -------
    FaceSet
        Its columns are person, expression, age, gender and ethnicity. The neutral photos have
        landmarks, as the 52 nodes of `gl.LONDON`. The first call downloads 92 MB.
    """
    folder = _fetch("london")
    info = pd.read_csv(folder / "london_info.csv", dtype={"face_id": str})
    info.columns = ["person", "age", "gender", "ethnicity"]
    table = info.loc[info.index.repeat(2)]
    table.insert(1, "expression", ["neutral", "smiling"] * len(info))
    photos, landmarks = [], []
    for person in info["person"]:
        neutral = folder / f"neutral_front/{person}_03.jpg"
        photos += [neutral, folder / f"smiling_front/{person}_08.jpg"]
        landmarks += [read_landmarks(neutral.with_suffix(".tem")), None]
    return FaceSet(photos, table, landmarks, LONDON, name="London", credit=CREDITS["london"])


def orl() -> FaceSet:
    """The ORL set: 40 people, `s1` to `s40`, with 10 tightly cropped photos each at 92 x 112.

    Returns
    -------
    FaceSet
        Its columns are person and photo (1 to 10). The first call downloads 4 MB.
    """
    folder = _fetch("orl")
    rows = [(f"s{person}", photo) for person in range(1, 41) for photo in range(1, 11)]
    photos = [folder / f"{person}/{photo}.pgm" for person, photo in rows]
    table = pd.DataFrame(rows, columns=["person", "photo"])
    return FaceSet(photos, table, name="ORL", credit=CREDITS["orl"])


def lfw() -> FaceSet:
    """Labeled Faces in the Wild: 13,233 news photos of 5,749 people, at 250 x 250.

    Returns
    -------
    FaceSet
        Its columns are person, path and view1_test, which is true for the people named in
        `pairsDevTest.txt`: no shipped model learns from those. The set is `centred`: the person
        meant is the one in the middle of each photo. The first call downloads about 180 MB.
    """
    folder = _fetch("lfw")
    paths = _lfw_photos(folder)
    table = pd.DataFrame({"person": [path.split("/")[0] for path in paths], "path": paths})
    tested = (folder / "pairsDevTest.txt").read_text(encoding="ascii").split()
    table["view1_test"] = table["person"].isin(tested)
    photos = [folder / path for path in paths]
    return FaceSet(photos, table, name="LFW", credit=CREDITS["lfw"], centred=True)


def lfw_pairs(data: FaceSet, name: str = "pairs.txt") -> pd.DataFrame:
    """One of LFW's lists of pairs, as row numbers of `data`.

    Parameters
    ----------
    data
        What `lfw()` gave.
    name
        "pairs.txt" is View 2, the ten folds for a reported figure. "pairsDevTrain.txt" and
        "pairsDevTest.txt" are View 1, for choosing settings.

    Returns
    -------
    pandas.DataFrame
        The columns first, second, same and fold, as `gl.read_pairs` gives them.
    """
    if name not in LFW_LISTS:
        raise ValueError(f"LFW's lists are {LFW_LISTS}, not {name!r}. gl.read_pairs reads others.")
    return read_pairs(_fetch("lfw") / name, data)


def samples() -> FaceSet:
    """The portraits that scikit-image and matplotlib ship: Eileen Collins and Grace Hopper."""
    photos = {
        "Eileen Collins": files("skimage") / "data" / "astronaut.png",
        "Grace Hopper": files("matplotlib") / "mpl-data" / "sample_data" / "grace_hopper.jpg",
    }
    credit = "NASA and the US Navy, public domain; as shipped by scikit-image and matplotlib"
    return FaceSet(photos.values(), list(photos), name="samples", credit=credit)


def _fetch(dataset: str) -> Path:
    """The folder of a set, complete and checked. The cache stands in for a read-only folder."""
    registry = pooch.create(locations.data_folder(), base_url="")
    registry.load_registry(REGISTRY)
    hashes = {name: h for name, h in registry.registry.items() if name.startswith(f"{dataset}/")}
    archive = next((name for name in hashes if name.endswith(ARCHIVES)), "")
    origins = {  # what to download for each file
        name: name if name in registry.urls else archive for name in hashes if name != archive
    }
    for root in locations.data_folder(), locations.cache_folder() / "data":
        missing = {origin for name, origin in origins.items() if not (root / name).exists()}
        if dataset == "lfw" and len(_lfw_photos(root / dataset)) < LFW_PHOTOS:
            missing.add(archive)
        if not missing or _writable(root / dataset):
            break
    if missing:
        print(f"Downloading to {root / dataset}\n{CREDITS[dataset]}")
    for name in tqdm(sorted(missing), dataset, unit="file", leave=False, delay=1):
        _download(registry.urls[name], hashes[name], root, name)
    for name, origin in origins.items():
        content = (root / name).read_bytes()
        if dataset == "orl":
            content = content[-ORL_PIXELS:]  # the pixels alone, whatever the header
        if hashlib.sha256(content).hexdigest() != hashes[name]:
            raise ValueError(
                f"{root / name} is damaged or was changed: delete it to have it downloaded again, "
                f"or replace it from {registry.urls[origin]}."
            )
    return root / dataset


def _lfw_photos(folder: Path) -> list[str]:
    """Each as "person/file"."""
    paths = folder.glob("*/[A-Z]*_[0-9][0-9][0-9][0-9].jpg")
    return sorted(f"{path.parent.name}/{path.name}" for path in paths)


def _writable(folder: Path) -> bool:
    return os.access(next(path for path in (folder, *folder.parents) if path.exists()), os.W_OK)


def _download(url: str, known_hash: str, root: Path, name: str) -> None:
    """Add a checked file to `root`, or those photos of an archive that it lacks."""
    unpack = {".zip": pooch.Unzip(), ".tgz": pooch.Untar()}.get(Path(name).suffix)
    logger, home = pooch.get_logger(), locations.data_folder() / name
    was_quiet, logger.disabled = logger.disabled, True  # or it reports each of London's 307 files
    try:
        with tempfile.TemporaryDirectory() as scratch:
            got = pooch.retrieve(url, known_hash, "file", scratch, unpack, progressbar=bool(unpack))
            for path in map(Path, got if unpack else [got]):
                target = (root / name).parent.joinpath(*path.parts[-2:]) if unpack else root / name
                if not target.exists() and (not unpack or path.suffix in (".pgm", ".jpg")):
                    with atomic_write(target) as file:
                        file.write(path.read_bytes())
    except (OSError, ValueError) as error:
        by_hand = f"unpack that file ({home.name}) so that {home.parent} has one folder a person"
        raise OSError(
            f"Could not download {url} ({error}). Try again when online, or "
            f"{by_hand if unpack else f'save that file as {home}'}, or set GABORLAB_DATA to a "
            f"folder that holds '{name.split('/')[0]}'. gl.datasets.synthetic() needs no download."
        ) from error
    finally:
        logger.disabled = was_quiet
