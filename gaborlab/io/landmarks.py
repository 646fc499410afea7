"""Landmark files: `.tem`, `.pts`, `.asf` and `.csv`. `docs/formats.md` describes each."""

import csv
import io
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gaborlab.checks import as_points
from gaborlab.gabor.layout import IBUG68, LONDON, Layout
from gaborlab.io.tables import as_cell, as_key, read_numbers, read_table, read_text
from gaborlab.storage import atomic_write

SUFFIXES = (".csv", ".pts", ".tem", ".asf")
SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average")

Lines = list[tuple[int, list[str]]]  # the number and the words of each line


def read_landmarks(
    path: str | os.PathLike, shape: Sequence[int] | None = None, layout: Layout | None = None
) -> np.ndarray:
    """Read a landmark file as (n, 2) points (x, y), in pixels from 0.

    `shape` is the image's (H, W), which `.asf` needs, as it holds fractions of the image. Given a
    `layout`, the points must fit it, and come as its nodes.
    """
    path = Path(path).expanduser()
    match path.suffix.lower():
        case ".tem":
            points = _counted_points(_lines(path), path)
        case ".pts":
            points = _read_pts(path) - 1
        case ".asf":
            if shape is None or np.ndim(shape) != 1:
                raise ValueError(f"{path} holds fractions of the image: pass image.shape too.")
            points = _counted_points(_lines(path), path, skip=2) * (shape[1], shape[0])
        case ".csv":
            points = _read_csv(path, layout)
        case _:
            raise ValueError(f"{path} is not a landmark file: these end in {', '.join(SUFFIXES)}.")
    try:
        return points if layout is None else layout.nodes(points)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def write_landmarks(
    path: str | os.PathLike,
    points: Any,
    names: Sequence[str] | None = None,
    overwrite: bool = False,
) -> Path:
    """Write (n, 2) points, or a face's landmarks, as `.pts`, or as `.csv` with their `names`."""
    path = Path(path).expanduser()
    if hasattr(points, "landmarks"):
        points, names = points.landmarks, points.layout.names if names is None else names
    xy, text = as_points(points).round(6), io.StringIO()
    if names is not None and len(names) != len(xy):
        raise ValueError(f"Got {len(names)} names for {len(xy)} points: give one name a point.")
    if path.suffix.lower() == ".pts":
        text.write(f"version: 1\nn_points: {len(xy)}\n{{\n")
        np.savetxt(text, xy + 1, "%.6f")
        text.write("}\n")
    elif path.suffix.lower() != ".csv":
        raise ValueError(f"Cannot write landmarks as {path}: end the name in .pts or .csv.")
    elif names is None:
        csv.writer(text).writerows([("x", "y"), *xy.tolist()])
    else:
        rows = zip(map(as_cell, names), *xy.T.tolist(), strict=True)
        csv.writer(text).writerows([("name", "x", "y"), *rows])
    with atomic_write(path, overwrite) as file:
        file.write(text.getvalue().encode())
    return path


def _read_csv(path: Path, layout: Layout | None) -> np.ndarray:
    """Rows that carry a layout's names are put in its order, as a spreadsheet may sort them."""
    rows = read_table(path, ["x", "y"])
    for line, row in rows.items():
        if any(cell.lower().rstrip(":") in SUMMARIES for cell in row.values()):
            raise ValueError(f"{path}, line {line} sums up other rows, and is no point: delete it.")
    points = _points([(line, [row["x"], row["y"]]) for line, row in rows.items()], path)
    names = [as_key(row.get("name", "")) for row in rows.values()]
    for known in [layout] if layout else [LONDON, IBUG68]:
        wanted = [as_key(as_cell(name)) for name in known.names]
        if len(names) != len(wanted) or len(set(names) & set(wanted)) <= 0.9 * len(wanted):
            continue
        if missing := set(wanted) - set(names):
            raise ValueError(f"{path} has no row named {min(missing)!r}: check the spelling.")
        return points[[names.index(name) for name in wanted]]
    return points


def _lines(path: Path) -> Lines:
    """The lines that are not empty, without `#` comments."""
    lines = enumerate(read_text(path).split("\n"), 1)
    return [(number, words) for number, line in lines if (words := line.split("#")[0].split())]


def _read_pts(path: Path) -> np.ndarray:
    text = read_text(path)
    count = re.search(r"n_points\s*:?\s*([0-9]{1,9})\b", text, re.IGNORECASE)
    head, _, rest = text.partition("{")
    body, closed, _ = rest.partition("}")
    if not count or not closed:
        raise ValueError(
            f"{path} is cut off, or not a .pts file: that has 'n_points: N', then N rows of x and "
            "y between { and }."
        )
    lines = enumerate(body.split("\n"), head.count("\n") + 1)
    rows = [(number, line.split()) for number, line in lines if line.strip()]
    _check_count(int(count[1]), len(rows), path)
    return _points(rows, path)


def _counted_points(lines: Lines, path: Path, skip: int = 0) -> np.ndarray:
    """A count, then a row a point, with x and y after `skip` words; then what we do not need."""
    if not lines or not re.fullmatch("[0-9]{1,9}", " ".join(lines[0][1])):
        raise ValueError(f"{path} must start with the number of points, alone on its line.")
    rows = []
    for number, words in lines[1:]:
        if len(words) < skip + 2:
            break
        rows.append((number, words[skip : skip + 2] if skip else words))
    _check_count(int(lines[0][1][0]), len(rows), path)
    return _points(rows, path)


def _check_count(stated: int, found: int, path: Path) -> None:
    if stated != found:
        raise ValueError(
            f"{path} states {stated} points but holds {found}: correct the count, or export the "
            "file again."
        )


def _points(rows: Lines, path: Path) -> np.ndarray:
    if not rows:
        raise ValueError(f"{path} holds no points: add a row of x and y for each.")
    for number, words in rows:
        if len(words) != 2:
            raise ValueError(f"{path}, line {number} has {len(words)} values: give x and y.")
    cells = [(number, word) for number, words in rows for word in words]
    return np.reshape(read_numbers(cells, path), (-1, 2))
