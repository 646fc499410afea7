"""Find the faces of a whole data set: on all cores, cached, and undisturbed by a bad photo."""

import dataclasses
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

import joblib
import numpy as np
from tqdm.auto import tqdm

import gaborlab
from gaborlab import storage
from gaborlab.datasets import cache as disk
from gaborlab.datasets.faceset import FaceSet
from gaborlab.datasets.sources import Source, as_sources

CHUNK = 16  # images that a worker gets with each copy of the finder
WORTH_WORKERS = 48  # fewer images are done sooner than worker processes start
SHRINK_EVERY = 1000  # images


class Job(NamedTuple):
    row: int
    source: Source
    options: dict[str, Any]
    content: str | None  # the source's fingerprint
    entry: Path | None  # in the cache


class Failure(NamedTuple):
    message: str
    refused: bool = False  # the image was read, and the finder would not search it


def find_faces(
    data: Any,
    finder: Any = None,
    keep: Literal["faces", "graphs"] = "faces",
    *,
    start: Any = None,
    workers: int | None = None,
    cache: bool = True,
    progress: bool = True,
    **options: Any,
) -> list[Any]:
    """The face in each image of `data`, in its order; None where there is none.

    `data` is a `FaceSet`, or a list of paths or arrays. `finder` is the pretrained one unless
    given, and `options` go to its `find`, such as `best_guess=True`. `keep="graphs"` gives just the
    graphs, which need far less memory and hold no picture. `start` skips the global search: it is
    a `Pose`, a `Pose` for each image, or "eyes" for `data.eyes`. `workers` is all cores if None.

    A photo that cannot be read gives None and a warning. Each result is cached at once, so an
    interrupted run resumes; `gl.clear_cache()` empties the cache. A finder with parts of your own
    is never cached, as their code could change unseen.
    """
    if keep not in ("faces", "graphs"):
        raise ValueError(f"keep is 'faces' or 'graphs'; got {keep!r}.")
    sources = data.sources if isinstance(data, FaceSet) else as_sources(data)
    finder = gaborlab.FaceFinder.pretrained() if finder is None else finder
    if not hasattr(finder, "find") or isinstance(finder, str | type):
        raise TypeError(f"Got {finder!r}, not a finder such as gl.FaceFinder.pretrained().")
    starts = _starts(data, start, len(sources))
    model, limit = _model_key(finder, options) if cache else None, disk.limit_bytes()

    results: list[Any] = [None] * len(sources)
    shared: dict[tuple, tuple] = {}
    with tqdm(None, "Finding faces", len(sources), False, delay=1, disable=not progress) as bar:
        jobs = []
        for row, (source, pose) in enumerate(zip(sources, starts, strict=True)):
            content = _content_key(source) if model else None
            entry = disk.entry(content, model, keep, pose) if content else None
            try:
                results[row] = _share_parts(disk.read(entry), shared)
                bar.update()
            except KeyError:
                own = options if pose is None else {**options, "start": pose}
                jobs.append(Job(row, source, own, content, entry))
        try:
            for done, (row, result) in enumerate(_run(jobs, finder, keep, workers), 1):
                results[row] = _share_parts(result, shared)
                bar.update()
                if model and done % SHRINK_EVERY == 0:
                    disk.shrink(limit)
        finally:
            if model and jobs:
                disk.shrink(limit)
    _report(results)
    return [None if isinstance(result, Failure) else result for result in results]


def _starts(data: Any, start: Any, count: int) -> list[Any]:
    """Where the search begins in each image, or None to search it all."""
    if isinstance(start, str):
        if start != "eyes" or not isinstance(data, FaceSet) or np.isnan(data.eyes).all():
            raise ValueError(
                "start='eyes' needs a data set with landmarks, or with the columns left_x, "
                f"left_y, right_x and right_y; got start={start!r} for {data!r:.200}."
            )
        left, right = data.eyes[..., 0].T
        if (left > right).sum() > 3 * (left < right).sum():
            raise ValueError(
                "The left eyes lie to the right of the right eyes. Left is the viewer's: swap the "
                "columns. For faces that are upside down, pass a gl.Pose.from_eyes for each."
            )
        return [None if np.isnan(e).any() else gaborlab.Pose.from_eyes(*e) for e in data.eyes]
    if start is None or isinstance(start, gaborlab.Pose):
        return [start] * count
    if len(start) != count:
        raise ValueError(f"Got {len(start)} starting poses for {count} images: give one each.")
    return list(start)


def _model_key(finder: Any, options: dict[str, Any]) -> str | None:
    try:
        return storage.fingerprint([finder, sorted(options.items())])
    except TypeError:  # it holds code that is not ours
        return None


def _content_key(source: Source) -> str | None:
    try:
        return source.fingerprint() if hasattr(source, "fingerprint") else None
    except (OSError, TypeError):  # not an image, which reading it will report
        return None


def _run(jobs: list[Job], finder: Any, keep: str, workers: int | None) -> Iterator[tuple[int, Any]]:
    """The row and the result of each job, as they finish."""
    if workers is None:
        workers = joblib.cpu_count() if len(jobs) >= WORTH_WORKERS else 1
    # The first runs here, so that numba compiles once and a wrong option fails at once.
    here = len(jobs) if workers == 1 else 1
    for job in jobs[:here]:
        yield from _find([job], finder, keep)
    chunks = [jobs[first : first + CHUNK] for first in range(here, len(jobs), CHUNK)]
    if chunks:
        pool = joblib.Parallel(
            min(workers, max(2, len(chunks))),
            batch_size=1,
            max_nbytes=None,
            return_as="generator_unordered",
        )
        for found in pool(joblib.delayed(_find)(chunk, finder, keep) for chunk in chunks):
            yield from found


def _find(jobs: list[Job], finder: Any, keep: str) -> list[tuple[int, Any]]:
    return [(job.row, _find_one(job, finder, keep)) for job in jobs]


def _find_one(job: Job, finder: Any, keep: str) -> Any:
    try:
        image = job.source()
    except (OSError, ValueError, TypeError, MemoryError) as error:
        return Failure(str(error))
    try:
        face = finder.find(image, **job.options)
        graph = None if face is None else face.graph  # a face keeps it, so it is cached too
    except ValueError as error:
        return Failure(str(error), refused=True)
    result = graph if keep == "graphs" else face
    if job.entry and _content_key(job.source) == job.content:  # not edited since the run began
        disk.write(job.entry, result)
    return result


def _share_parts(result: Any, shared: dict[tuple, tuple]) -> Any:
    """Give a graph the layout and bank of earlier ones, in place of the copies it arrived with."""
    if not isinstance(result, gaborlab.Graph):
        return result
    layout, bank = shared.setdefault((result.layout, result.bank), (result.layout, result.bank))
    return dataclasses.replace(result, layout=layout, bank=bank)


def _report(results: list[Any]) -> None:
    failures = {row: result for row, result in enumerate(results) if isinstance(result, Failure)}
    if len(failures) == len(results) and len(set(failures.values())) == 1 and failures[0].refused:
        raise ValueError(failures[0].message)  # the finder or an option is at fault
    if failures:
        lines = [f"  row {row}: {failure.message}" for row, failure in failures.items()]
        more = [f"  and rows {list(failures)[20:]}"] if len(lines) > 20 else []
        heading = f"{len(lines)} of {len(results)} images failed, and give None:"
        warnings.warn("\n".join([heading, *lines[:20], *more]), stacklevel=3)
