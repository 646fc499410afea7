"""Models and graphs as versioned `.npz` files that hold no code.

A file has the entry `format_version`, the entry `contents` (JSON that describes the objects)
and one entry for each array, which the JSON names. `docs/formats.md` has the details.
"""

import hashlib
import json
import os
import secrets
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Self

import numpy as np

import gaborlab

FORMAT_VERSION = 1
MAX_BYTES = 8 * 2**30  # of a file's arrays, unpacked
MODELS = Path(__file__).parent / "models"


class Storable:
    """Gives a class `save` and `load`, for all attributes that do not start with `_`."""

    def save(self, path: str | os.PathLike, overwrite: bool = False) -> Path:
        """Write this object to an `.npz` file."""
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


def save(
    value: Any, path: str | os.PathLike, overwrite: bool = False, *, compress: bool = False
) -> Path:
    """Write a model, face or graph, or a list or dict of them, to exactly `path`."""
    contents, arrays = _flatten(value)
    write: Any = np.savez_compressed if compress else np.savez
    with atomic_write(path, overwrite) as file:
        write(file, format_version=FORMAT_VERSION, contents=np.bytes_(contents), **arrays)
    return Path(path)


def load(path: str | os.PathLike) -> Any:
    """Read what `save` wrote. Nothing in the file is ever run."""
    with Path(path).open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as entries:
                version = int(entries["format_version"])
                assert entries.zip is not None  # it is None only once closed
                size = sum(entry.file_size for entry in entries.zip.infolist())
                if version == FORMAT_VERSION and size <= MAX_BYTES:
                    return _decode(json.loads(entries["contents"].item()), entries)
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
        f"{path} has format version {version}, and this gaborlab reads version "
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
    """A binary file that appears at `path` whole, or not at all."""
    path = Path(path)
    if path.exists() and not overwrite:
        raise FileExistsError(f"{path} exists: choose another name, or pass overwrite=True.")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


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
        kind = type(value).__name__
        if not isinstance(value, Storable) or getattr(gaborlab, kind, None) is not type(value):
            raise TypeError(
                f"Cannot save {value!r}: files hold gaborlab's own objects and plain data, never "
                "code. Save the learned arrays instead, or use a built-in part."
            )
        fields = {name: encode(v) for name, v in sorted(vars(value).items()) if name[0] != "_"}
        return {"class": kind, "fields": fields}

    return json.dumps(encode(root)), arrays


def _decode(node: Any, arrays: Any) -> Any:
    match node:
        case list():
            return [_decode(item, arrays) for item in node]
        case {"tuple": items}:
            return tuple(_decode(items, arrays))
        case {"dict": pairs}:
            return dict(_decode(pairs, arrays))
        case {"labels": items}:
            return np.array(_decode(items, arrays), object)
        case {"array": name}:
            return arrays[name]
        case {"class": name, "fields": fields}:
            kind = getattr(gaborlab, name)
            if not issubclass(kind, Storable):
                raise ValueError(f"{name} is not a model")
            value = object.__new__(kind)
            vars(value).update({key: _decode(field, arrays) for key, field in fields.items()})
            return value
    return node
