"""Found faces on disk: one `.npz` an image, named by a digest of all that decided it."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from gaborlab import locations, storage

DEFAULT_LIMIT_MB = 2000
CODE = (  # all that decides a found face
    *("finding/**/*.py", "gabor/*.py", "io/images.py", "datasets/batch.py"),
    *("checks.py", "gaussian.py", "storage.py"),
)

_ENTRY = re.compile(r"[0-9a-f]{64}\.npz|\.[0-9a-f]{16}\.part")


def folder() -> Path:
    return locations.cache_folder() / "faces"


def entry(*deciders: Any) -> Path:
    """Where the result is kept that these values, and this version of the code, give."""
    return folder() / f"{storage.fingerprint([code_version(*CODE), *deciders])}.npz"


def read(path: Path | None) -> Any:
    """The stored result, or None if there is none or it is damaged."""
    result = None
    if path:
        with contextlib.suppress(OSError, ValueError):
            result = storage.load(path)
            os.utime(path)  # marks it as recently used
    return result


def write(path: Path | None, result: Any) -> None:
    """Store a result. A full or read-only disk costs time later, and loses nothing now."""
    if path:
        with contextlib.suppress(OSError, TypeError):  # or no file holds this kind of result
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # it shows people's faces
            storage.save(result, path, overwrite=True)


def limit_bytes() -> int:
    """The cache's size limit, which `GABORLAB_CACHE_MB` sets."""
    megabytes = os.environ.get("GABORLAB_CACHE_MB") or str(DEFAULT_LIMIT_MB)
    if not megabytes.isdecimal():
        raise ValueError(f"GABORLAB_CACHE_MB is {megabytes!r}: set it to a number, such as 500.")
    return int(megabytes) * 10**6


def shrink(limit: int) -> int:
    """Delete the entries unused for longest until `limit` bytes remain. Gives the bytes freed."""
    entries, total, freed = [], 0, 0
    for path in _files():
        with contextlib.suppress(OSError):  # another process may have deleted it
            status = path.stat()
            entries.append((status.st_mtime_ns, status.st_size, path))
    for _, size, path in sorted(entries, reverse=True):
        if (total := total + size) > limit or not limit:
            with contextlib.suppress(OSError):
                path.unlink()
                freed += size
    return freed


def forget(photos: set[int], entries: Iterable[Path] = ()) -> None:
    """Delete these entries, and all with a face or graph from a photo with one of these digests.

    Entries of an earlier format do not say which photo they show, so they go too.
    """
    for path in entries:
        path.unlink(missing_ok=True)
    marks = [f'"photo": {digest}'.encode() for digest in photos]
    for path in _files():
        with contextlib.suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            with np.load(path, allow_pickle=False) as stored:
                old = stored["format_version"] < storage.FORMAT_VERSION
                contents = stored["contents"].item()
            if old or any(mark in contents for mark in marks):
                path.unlink()


def _files() -> list[Path]:
    """The entries, whole or half written. Any other file in the folder is not ours."""
    return [path for path in folder().glob("*") if _ENTRY.fullmatch(path.name)]


def clear_cache() -> int:
    """Delete all that `find_faces` has cached, and give the bytes freed. Downloads stay."""
    return shrink(0)


@functools.cache
def code_version(*patterns: str) -> str:
    """A digest of the package's source files that match."""
    paths = sorted(path for pattern in patterns for path in locations.PACKAGE.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
