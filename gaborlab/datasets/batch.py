"""The faces of a whole data set: found on all cores, cached, and undisturbed by a bad photo."""

from __future__ import annotations

import dataclasses
import inspect
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import joblib
import numpy as np
from tqdm.auto import tqdm

import gaborlab as gl
from gaborlab import storage
from gaborlab.datasets import cache as disk
from gaborlab.datasets.faceset import FaceSet, ImageFile, Source, as_sources
from gaborlab.finding.finder import SeveralFacesError, main_face

CHUNK = 32  # photos that a worker gets with each copy of the finder
WORTH_WORKERS = 48  # fewer photos are done sooner than worker processes start
SHRINK_EVERY = 1000  # photos
MAX_NAMED = 20  # photos that a warning lists
UNREADABLE, REFUSED = "cannot be read. ", "cannot be searched. "

Outcome = tuple[Any, str]  # what is kept of a photo's face, or None; and what is amiss, or ""
Job = tuple[Source, dict[str, Any]]  # with the options for `finder.find` or `Face.from_landmarks`


def find_faces(
    data: Any,
    finder: Any = None,
    keep: Literal["faces", "graphs"] | Callable[[Any], Any] = "faces",
    *,
    start: Any = None,
    use_landmarks: bool = False,
    workers: int | None = None,
    cache: bool = True,
    progress: bool = True,
    **options: Any,
) -> list[Any]:
    """The face in each photo of a data set. This is the one way from a data set to its faces.

    It has one rule for failures: a photo that cannot be read, shows no face, or shows several of
    similar size gives None in its place, and one warning names each such photo with the reason.
    The warning also names the photos for which `best_guess=True` took an unclear face.

    Parameters
    ----------
    data
        A `FaceSet`, or a list of paths or arrays. In a set that is `centred`, as LFW is, the face
        in the middle of each photo is taken.
    finder
        A fitted `FaceFinder`; by default the pretrained one.
    keep
        What to keep of each face: "faces", "graphs" (smaller, and without a picture), or a
        function of one `Face`. The function runs in the workers, so the faces of a large set are
        never in memory together.
    start
        Skips the global search: a `Pose`, a `Pose` for each photo, or "eyes" for `data.eyes`.
    use_landmarks
        Whether a photo that has landmarks in `data` gets its face there, without a search.
    workers
        The number of processes; by default one a core.
    cache
        Whether to keep each result on disk, so that a repeated or interrupted run resumes. Code of
        your own could change unseen, so its results are not cached: `keep` must be a name, or a
        method of one of gaborlab's models, and the finder must have gaborlab's parts.
    progress
        Whether to show a progress bar.
    **options
        For `FaceFinder.find`, such as `best_guess=True`.

    Returns
    -------
    list
        What was kept of each photo's face, or None, in the order of `data`.
    """
    if not callable(keep) and keep not in ("faces", "graphs"):
        raise ValueError(f"keep is 'faces', 'graphs' or a function of a face; got {keep!r}.")
    finder = gl.FaceFinder.pretrained() if finder is None else finder
    if not hasattr(finder, "find") or isinstance(finder, str | type):
        raise TypeError(f"Got {finder!r}, not a finder such as gl.FaceFinder.pretrained().")
    if not isinstance(data, FaceSet):
        sources = as_sources(data)
        data = FaceSet(sources, range(len(sources)))
    searches = _searches(data, finder, start, use_landmarks, options)
    jobs = list(zip(data.sources, searches, strict=True))
    run = _run(jobs, finder, keep, _model_key(finder, keep, options) if cache else None, workers)
    found: list[Any] = [None] * len(data)
    problems: dict[int, str] = {}
    shared: dict[tuple, tuple] = {}
    bar = tqdm(run, "Finding faces", len(data), leave=False, delay=1, disable=not progress)
    for row, (kept, problem) in bar:
        if keep == "faces" and kept:
            kept, graph = kept
            vars(kept)["graph"] = _share_parts(graph, shared)  # where `Face.graph` remembers it
        found[row], problems[row] = _share_parts(kept, shared), problem
    _report(data, found, problems)
    return found


def _searches(
    data: FaceSet, finder: Any, start: Any, use_landmarks: bool, options: dict[str, Any]
) -> list[dict[str, Any]]:
    """The options that lead to each photo's face."""
    anywhere = {"central": True} | options if data.centred else options
    searches = [options | {"start": pose} if pose else anywhere for pose in _starts(data, start)]
    if use_landmarks and data.landmarks is not None:
        if not data.labelled.all() and data.layout != finder.layout_:
            raise ValueError(
                "Only some photos have landmarks, and the finder gives the others another layout: "
                "pass data[data.labelled], or a finder that was fitted on these landmarks."
            )
        known = {"layout": data.layout, "bank": finder.bank, "warp": options.get("warp", True)}
        for row in np.flatnonzero(data.labelled):
            searches[row] = known | {"landmarks": data.landmarks[row]}
    return searches


def _starts(data: FaceSet, start: Any) -> list[Any]:
    """Where the search begins in each photo, or None to search it all."""
    if isinstance(start, str):
        if start != "eyes" or np.isnan(data.eyes).all():
            raise ValueError(
                "start='eyes' needs a data set with landmarks, or with the columns left_x, "
                f"left_y, right_x and right_y; got start={start!r} for {data!r:.200}."
            )
        in_table = data.table.reindex(columns=["left_x", "right_x"]).to_numpy(float)
        if swapped := np.flatnonzero(in_table[:, 0] > in_table[:, 1]).tolist():
            raise ValueError(
                f"The left eye lies to the right of the right eye in {len(swapped)} of the rows, "
                f"first in {_label(data, swapped[0])}. Left is the viewer's: swap the columns. For "
                "faces that are upside down, pass a gl.Pose.from_eyes for each photo."
            )
        return [None if np.isnan(eyes).any() else gl.Pose.from_eyes(*eyes) for eyes in data.eyes]
    if start is None or isinstance(start, gl.Pose):
        return [start] * len(data)
    if len(start) != len(data):
        raise ValueError(f"Got {len(start)} starting poses for {len(data)} photos: give one each.")
    return list(start)


def _model_key(finder: Any, keep: Any, options: dict[str, Any]) -> str | None:
    """A digest of all but the photo that decides a result; None if some code is not ours."""
    if inspect.ismethod(keep):
        keep = [keep.__self__, keep.__name__, disk.code_version("**/*.py")]
    try:
        return storage.fingerprint([finder, keep, sorted(options.items())])
    except TypeError:
        return None


def _entry(job: Job, model: str | None) -> Path | None:
    """Where the cache keeps a job's outcome, if it can."""
    source, options = job
    with suppress(OSError, TypeError):  # not an image, which reading it will report
        if model and hasattr(source, "fingerprint"):
            return disk.entry(source.fingerprint(), model, sorted(options.items()))
    return None


def _run(
    jobs: list[Job], finder: Any, keep: Any, model: str | None, workers: int | None
) -> Iterator[tuple[int, Outcome]]:
    """The row and the outcome of each job: first those in the cache, and then the others."""
    todo, limit = [], disk.limit_bytes()
    for row, job in enumerate(jobs):
        if outcome := disk.read(_entry(job, model)):
            yield row, outcome
        else:
            todo.append(row)
    workers = workers or (-1 if len(todo) >= WORTH_WORKERS else 1)
    workers = min(joblib.effective_n_jobs(workers), 2 + len(todo) // CHUNK)
    # The first runs here, so that numba compiles once and a wrong option fails at once.
    for rows, processes in (todo[:1], 1), (todo[1:], workers):
        pool = joblib.Parallel(processes, batch_size=CHUNK, max_nbytes=None, return_as="generator")
        tasks = (joblib.delayed(_find_one)(jobs[row], finder, keep, model) for row in rows)
        for done, result in enumerate(zip(rows, pool(tasks), strict=True), 1):
            yield result
            if model and (done % SHRINK_EVERY == 0 or result[0] == todo[-1]):
                disk.shrink(limit)


def _find_one(job: Job, finder: Any, keep: Any, model: str | None) -> Outcome:
    source, options = job
    entry = _entry(job, model)  # anew, as the photo may have been edited
    try:
        image = source()
    except (OSError, ValueError, TypeError, MemoryError) as error:
        return None, f"{UNREADABLE}{error}"
    try:
        face, problem = _face_in(image, finder, options)
        graph = face.graph if face and not callable(keep) else None
    except ValueError as error:
        return None, f"{REFUSED}{error}"
    kept: Any = graph
    if face and callable(keep):
        kept = keep(face)
    elif face and keep == "faces":
        kept = face, graph  # a saved face holds no graph, and taking it again would be slow
    disk.write(entry, (kept, problem))
    return kept, problem


def _face_in(image: np.ndarray, finder: Any, options: dict[str, Any]) -> Outcome:
    """The face that is meant: the one pointed at, or else the photo's `main_face`."""
    if "landmarks" in options:
        return gl.Face.from_landmarks(image, **options), ""
    if options.get("start") or options.get("central") or not hasattr(finder, "find_all"):
        face = finder.find(image, **options)
    else:
        search = {key: options[key] for key in options.keys() - {"best_guess", "central", "start"}}
        try:
            face = main_face(finder.find_all(image, **search))
        except SeveralFacesError:
            return None, "several faces of similar size: crop it to the one that is meant"
        if face is None and options.get("best_guess"):
            face = finder.find(image, **options)
    if face is None:
        return None, "no face found"
    threshold = finder.detector.threshold if hasattr(finder, "detector") else -np.inf
    unclear = not options.get("start") and face.score <= threshold
    return face, "no clear face, so the finder's best guess is used" if unclear else ""


def _share_parts(graph: Any, shared: dict[tuple, tuple]) -> Any:
    """Give a graph the layout and bank of earlier ones, in place of the copies it arrived with."""
    if not isinstance(graph, gl.Graph):
        return graph
    layout, bank = shared.setdefault((graph.layout, graph.bank), (graph.layout, graph.bank))
    return dataclasses.replace(graph, layout=layout, bank=bank)


def _label(data: FaceSet, row: int) -> str:
    source = data.sources[row]
    if isinstance(source, ImageFile):
        return f"row {row}, {source.path}"
    return f"row {row}, {data.table['path'][row]}" if "path" in data.table else f"row {row}"


def _report(data: FaceSet, found: list[Any], problems: dict[int, str]) -> None:
    """Name the photos that gave no face, and then those that gave an unclear one."""
    if len(set(problems.values())) == 1 and problems[0].startswith(REFUSED):
        raise ValueError(problems[0].removeprefix(REFUSED))  # the finder or an option is wrong
    if rows := sorted(filter(problems.get, problems), key=lambda r: (found[r] is not None, r)):
        counts = Counter("not used" if found[row] is None else "unclear" for row in rows)
        said = " and ".join(f"{count} {kind}" for kind, count in counts.items())
        lines = [f"{_label(data, row)}: {problems[row]}" for row in rows[:MAX_NAMED]]
        lines += [f"and rows {rows[MAX_NAMED:]}"] if len(rows) > MAX_NAMED else []
        warnings.warn("\n  ".join([f"Of {len(data)} photos, {said}:", *lines]), stacklevel=3)
