"""Models and graphs as versioned `.npz` files that hold no code.

A file has the entry `format_version`, the entry `contents` (JSON that describes the objects)
and one entry for each array, which the JSON names. `docs/formats.md` has the details.
"""

import hashlib
import inspect
import json
import os
import pkgutil
import secrets
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any, Self

import numpy as np

from gaborlab import migration
from gaborlab.locations import user_path

FORMAT_VERSION = 2
MAX_BYTES = 8 * 2**30  # of a file's arrays, unpacked
MODELS = Path(__file__).parent / "models"

# A file names each object by its tag. A class may move or be renamed, but its tag never changes.
CLASSES = {
    "GaborBank": "gabor.wavelets:GaborBank",
    "Layout": "gabor.layout:Layout",
    "Graph": "gabor.graph:Graph",
    "DiagonalGaussian": "gaussian:DiagonalGaussian",
    "SubspaceGaussian": "subspace:SubspaceGaussian",
    # Finding, as published
    "Pose": "finding.alignment:Pose",
    "Face": "finding.face:Face",
    "GaussianDetector": "finding.detection:GaussianDetector",
    "GaussianLandmarker": "finding.landmarks:GaussianLandmarker",
    "BunchDetector": "finding.ebgm:BunchDetector",
    "BunchLandmarker": "finding.ebgm:BunchLandmarker",
    # Finding, improved
    "FaceFinder": "finding.finder:FaceFinder",
    "Kernels": "finding.improved.kernels:Kernels",
    "Window": "finding.improved.cells:Window",
    "Background": "finding.improved.cells:Background",
    "DiscriminantDetector": "finding.improved.discriminant:DiscriminantDetector",
    "CascadeLandmarker": "finding.improved.cascade:CascadeLandmarker",
    # Recognition, as published
    "GraphSimilarity": "recognition.comparisons:GraphSimilarity",
    "BIC": "recognition.bic:BIC",
    "WeightedSimilarity": "recognition.anova:WeightedSimilarity",
    "Eigenfaces": "recognition.rivals:Eigenfaces",
    "Fisherfaces": "recognition.rivals:Fisherfaces",
    "GaborFisherfaces": "recognition.rivals:GaborFisherfaces",
    "SubspaceBIC": "recognition.rivals:SubspaceBIC",
    "LGBPHS": "recognition.rivals:LGBPHS",
    # Recognition, improved
    "Descriptor": "recognition.improved.descriptor:Descriptor",
    "Whitening": "recognition.improved.whitening:Whitening",
    "WhitenedSpace": "recognition.improved.whitening:WhitenedSpace",
    "JointBayesian": "recognition.improved.bayesian:JointBayesian",
    "Sites": "recognition.improved.space:Sites",
    "Whole": "recognition.improved.space:Whole",
    "FaceSpace": "recognition.improved.space:FaceSpace",
    "Thresholds": "recognition.improved.calibration:Thresholds",
    "Texture": "recognition.improved.texture:Texture",
    "Recognizer": "recognition.improved.recognizer:Recognizer",
    # Transformers for scikit-learn
    "GaborJetModel": "features.jet_model:GaborJetModel",
    "GraphFeatures": "features.faces:GraphFeatures",
    # Evaluation
    "Evaluation": "evaluation.result:Evaluation",
    "Trial": "evaluation.measures:Trial",
    "Split": "evaluation.protocols:Split",
    "Fold": "evaluation.protocols:Fold",
    # The generator
    "FaceModel": "datasets.generator.model:FaceModel",
}
_TAGS = {f"gaborlab.{place}": tag for tag, place in CLASSES.items()}


class Storable:
    """An object that can be saved. Its class is listed in `CLASSES`, and declares its fields.

    The *settings* are the parameters of its constructor. What it has *learned* are the
    attributes that its class annotates and whose names end in `_`. Any constant that gives the
    learned values their meaning must be one or the other. Nothing else is saved.
    """

    def save(self, path: str | os.PathLike, overwrite: bool = False) -> Path:
        """Write this object to an `.npz` file, as `gl.save` does."""
        return save(self, path, overwrite)

    @classmethod
    def load(cls, path: str | os.PathLike) -> Self:
        """Read an object of this class that `save` wrote."""
        loaded = load(path)
        if not isinstance(loaded, cls):
            raise ValueError(
                f"{path} holds a {type(loaded).__name__}, not a {cls.__name__}: use gl.load(path)."
            )
        return loaded


@cache
def declared_fields(kind: type) -> tuple[list[str], list[str]]:
    """The names of a class's settings, and those of what it learns."""
    annotated = {name for base in kind.__mro__ for name in inspect.get_annotations(base)}
    return list(inspect.signature(kind).parameters), sorted(filter(_is_learned, annotated))


def save(
    value: Any, path: str | os.PathLike, overwrite: bool = False, *, compress: bool = False
) -> Path:
    """Write a model, face, graph or evaluation, or a list or dict of them, to an `.npz` file.

    Parameters
    ----------
    value
        gaborlab's own objects, arrays and plain data, nested in lists, tuples and dicts.
    path
        The file's exact name. It appears whole, or not at all.
    overwrite
        Whether an existing file may be replaced.
    compress
        Whether to make the file smaller, and slower to write.

    Returns
    -------
    Path
        The file that was written.
    """
    contents, arrays = _flatten(value)
    write: Any = np.savez_compressed if compress else np.savez
    with atomic_write(path, overwrite) as file:
        write(file, format_version=FORMAT_VERSION, contents=np.bytes_(contents), **arrays)
    return user_path(path)


def load(path: str | os.PathLike) -> Any:
    """Read what `save` wrote, in this or any earlier version. Nothing in the file is ever run.

    Parameters
    ----------
    path
        The `.npz` file.

    Returns
    -------
    object
        The saved value. A file that lacks a field of one of its objects is refused.
    """
    with user_path(path).open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as entries:
                version = int(entries["format_version"])
                assert entries.zip is not None  # it is None only once closed
                size = sum(entry.file_size for entry in entries.zip.infolist())
                if version <= FORMAT_VERSION and size <= MAX_BYTES:
                    return _decode(json.loads(entries["contents"].item()), entries, version)
        except (
            *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError),
            *(KeyError, ValueError, TypeError, AttributeError),
        ) as error:
            raise ValueError(
                f"{path} was not saved by gaborlab, or is damaged ({error}). "
                "Give a file that save() wrote, or save it again."
            ) from error
    if size > MAX_BYTES:
        raise ValueError(f"{path} unpacks to over {MAX_BYTES >> 30} GiB: save it in parts.")
    raise ValueError(
        f"{path} has format version {version}, and this gaborlab reads up to version "
        f"{FORMAT_VERSION}: upgrade gaborlab."
    )


def fingerprint(value: Any) -> str:
    """A digest of all that `save` would write: equal for equal models, in any process."""
    contents, arrays = _flatten(value)
    digest = hashlib.sha256(contents.encode())
    for array in arrays.values():
        digest.update(f"{array.dtype.str}{array.shape}".encode() + array.tobytes())
    return digest.hexdigest()


@contextmanager
def atomic_write(path: str | os.PathLike, overwrite: bool = False) -> Iterator[IO[bytes]]:
    """A binary file that appears at `path` whole, or not at all. Any error names `path`."""
    path = user_path(path)
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder: add the name of a file.")
    if path.exists() and not overwrite:
        raise FileExistsError(f"{path} exists: choose another name, or pass overwrite=True.")
    target = path.resolve()  # a link stays a link
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with suppress(FileExistsError):  # a file in the folder's place, which opening reports
            target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)  # a private file stays private
            yield file
        draft.replace(target)
    except OSError as error:
        reason = f"Cannot be written ({error.strerror or error})"
        raise OSError(error.errno, reason, str(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _flatten(root: Any) -> tuple[str, dict[str, np.ndarray]]:
    """The JSON that describes `root`, and the arrays that it names. Equal arrays are kept once."""
    arrays: dict[str, np.ndarray] = {}
    names: dict[tuple, str] = {}

    def encode(value: Any) -> Any:
        if isinstance(value, np.generic):
            return encode(value.item())
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, list):
            return [encode(item) for item in value]
        if isinstance(value, tuple):
            return {"tuple": encode(list(value))}
        if isinstance(value, dict):
            return {"dict": [encode(list(pair)) for pair in value.items()]}
        if isinstance(value, np.ndarray) and value.dtype == object:
            return {"labels": encode(value.tolist())}
        if isinstance(value, np.ndarray):
            key = (value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).digest())
            name = names.setdefault(key, f"array_{len(names)}")
            arrays[name] = value
            return {"array": name}
        tag, fields = _take_apart(value)
        return {"class": tag, "fields": {name: encode(field) for name, field in fields.items()}}

    return json.dumps(encode(root)), arrays


def _decode(root: Any, arrays: Any, version: int) -> Any:
    """The value that `_flatten` described, from a file of format `version`."""
    read: dict[str, np.ndarray] = {}

    def decode(node: Any) -> Any:
        match node:
            case list():
                return [decode(item) for item in node]
            case {"tuple": items}:
                return tuple(decode(items))
            case {"dict": pairs}:
                return dict(decode(pairs))
            case {"labels": items}:
                return np.array(decode(items), object)
            case {"array": name} if name in read:
                return read[name].copy("K")  # quicker than reading it again, and as separate
            case {"array": name}:
                return read.setdefault(name, arrays[name])
            case {"class": tag, "fields": saved}:
                fields = {name: decode(field) for name, field in saved.items()}
                return build(tag, migration.upgrade(version, tag, fields))
        return node

    return decode(root)


def _take_apart(value: Any) -> tuple[str, dict[str, Any]]:
    """An object's tag and its declared fields: the settings, and what it learned, if anything."""
    kind: type = type(value)
    tag = _TAGS.get(f"{kind.__module__}:{kind.__qualname__}")
    if tag is None:
        raise TypeError(
            f"Cannot save {value!r}: files hold gaborlab's own objects and plain data, never "
            "code. Save the learned arrays instead, or use a built-in part."
        )
    settings, learned = declared_fields(kind)
    present = set(filter(_is_learned, vars(value)))
    if undeclared := present - set(learned):
        raise TypeError(f"A saved {tag} has no place for {sorted(undeclared)}: save those apart.")
    return tag, {name: getattr(value, name) for name in settings + (learned if present else [])}


def build(tag: str, fields: dict[str, Any]) -> Any:
    """The object with this tag and these fields, which must be exactly the declared ones."""
    kind = pkgutil.resolve_name(f"gaborlab.{CLASSES[tag]}")
    settings, learned = declared_fields(kind)
    if not any(map(_is_learned, fields)):
        learned = []
    if missing := {*settings, *learned} - set(fields):
        raise ValueError(f"its {tag} lacks {', '.join(sorted(missing))}")
    if unknown := set(fields) - {*settings, *learned}:
        raise ValueError(f"a {tag} has no {', '.join(sorted(unknown))}")
    value = kind(**{name: fields[name] for name in settings})
    vars(value).update({name: fields[name] for name in learned})
    return value


def _is_learned(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")
