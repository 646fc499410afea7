"""What `gaborlab similarity` writes: a matrix of dissimilarities, and three figures."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from tqdm.auto import tqdm

from gaborlab import plots
from gaborlab.features.jet_model import OWN_FIGURE, GaborJetModel, named_pictures
from gaborlab.io.tables import as_cell
from gaborlab.plots.style import WIDTH, shortened, styled
from gaborlab.storage import atomic_write

FILES = ("dissimilarities.csv", *(name + OWN_FIGURE for name in ("matrix", "map", "difference")))


def write_report(
    folder: Path,
    out: Path,
    model: GaborJetModel,
    metric: str = "euclidean",
    pair: Sequence[Path] | None = None,
    overwrite: bool = False,
) -> Iterator[Path]:
    """Compare the pictures below `folder`, and yield each of the `FILES` once it is in `out`.

    The difference shown is that of the two files in `pair`, or else of the two least alike.
    """
    table, *figures = paths = [out / name for name in FILES]
    if not overwrite and (taken := [path for path in paths if path.exists()]):
        raise FileExistsError(f"{taken[0]} exists: choose another --out, or pass --overwrite.")
    pictures = dict(zip(*named_pictures(folder), strict=True))
    if len(pictures) < 2:
        raise ValueError(f"{folder} holds one picture, and a comparison needs two or more.")
    # A pair is read first, so that a wrong name fails at once.
    files = [path if path.exists() else folder / path for path in pair or []]
    shown: list[tuple] = [(file.name, model.prepared(file)) for file in files]

    matrix = model.dissimilarities(pictures, metric)
    _write_csv(matrix, table, overwrite)
    yield table

    if not shown:
        least_alike = divmod(int(matrix.to_numpy().argmax()), len(matrix))
        shown = [(name, pictures[name]) for name in matrix.index[list(least_alike)]]
    for path, figure in zip(figures, _figures(matrix, pictures, shown, model, metric), strict=True):
        with atomic_write(path, overwrite) as file, styled():
            figure.savefig(file, format="png", dpi=200)
        yield path


def _write_csv(matrix: pd.DataFrame, path: Path, overwrite: bool) -> None:
    """A row at a time: `save_table` would hold a Python object for each of millions of cells."""
    names = ['"{}"'.format(as_cell(name).replace('"', '""')) for name in matrix.index]
    numbers = ",%.7g" * len(names) + "\n"
    rows = tqdm(matrix.to_numpy(), "Writing", leave=False, delay=1)
    with atomic_write(path, overwrite) as file:
        file.write(",".join(["picture", *names]).encode("utf-8-sig", "backslashreplace") + b"\n")
        for name, row in zip(names, rows, strict=True):
            file.write((name + numbers % tuple(row.tolist())).encode(errors="backslashreplace"))


@styled()
def _figures(
    matrix: pd.DataFrame, pictures: dict, pair: list[tuple], model: GaborJetModel, metric: str
) -> list[Figure]:
    figures = [Figure((7, 6)), Figure((7, 5.5)), Figure((WIDTH, 2.4))]
    label = "Euclidean distance" if metric == "euclidean" else f"1 − {metric}"
    plots.dissimilarities(matrix, figures[0].subplots(), label)
    plots.similarity_map(matrix, pictures, figures[1].subplots())
    (name, first), (other, second) = pair
    axes = plots.jet_differences(first, second, figures[2].subplots(1, 4), model)
    axes[0].set_title(shortened(name, 20))
    axes[1].set_title(shortened(other, 20))
    return figures
