"""What scorers are given, checked: graphs that fit together, faces, and labels to train on."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from tqdm import tqdm

from gaborlab.checks import as_labels
from gaborlab.gabor.graph import Graph, as_graphs


def as_probes_and_gallery(probes: Any, gallery: Any) -> tuple[Sequence[Graph], Sequence[Graph]]:
    """Both as graphs of one layout and bank. One list given twice stays one list."""
    rows = as_graphs(probes)
    columns = rows if gallery is probes else as_graphs(gallery)
    as_graphs([rows[0], columns[0]])
    return rows, columns


def require_like_training(model: Any, graph: Graph) -> None:
    """Raise unless `graph` has the layout and bank that `model` was fitted on."""
    for part in ("layout", "bank"):
        if getattr(graph, part) != getattr(model, f"{part}_"):
            raise ValueError(
                f"This {type(model).__name__} was fitted on graphs of another {part}: "
                f"{getattr(model, part + '_')!r}, not {getattr(graph, part)!r}. Fit it on graphs "
                "like these, or extract them again (face.graph_with changes the bank)."
            )


def training_labels(people: Any, count: int) -> tuple[np.ndarray, np.ndarray]:
    """`as_labels`, for methods that compare images within and between people."""
    codes, distinct = as_labels(people, count)
    if not 2 <= len(distinct) < count:
        raise ValueError(
            f"Training needs two or more people, some with two or more images; got {count} "
            f"images of {len(distinct)}. Add people or images."
        )
    return codes, distinct


def describe_each(faces: Any, describe: Callable[[Any], np.ndarray]) -> list[np.ndarray]:
    """A row of features for one face or image, or for each of several. A row stays as it is."""
    shape = getattr(faces, "shape", ())
    one_image = len(shape) == 2 or (len(shape) == 3 and shape[2] <= 4)
    if hasattr(faces, "images"):
        faces = faces.images
    elif one_image or hasattr(faces, "aligned") or isinstance(faces, str) or not np.iterable(faces):
        faces = [faces]
    rows = []
    for position, face in enumerate(tqdm(faces, "Describing faces", leave=False, delay=3)):
        if face is None:
            raise ValueError(
                f"Item {position} is None, which means that no face was found there: leave it "
                "out (with its label), or find it with best_guess=True."
            )
        if isinstance(face, Graph):
            raise TypeError(
                f"Item {position} is a graph, but this method needs pixels: pass the faces "
                "themselves, or use gl.BIC, which takes graphs."
            )
        rows.append(face if getattr(face, "ndim", 0) == 1 else describe(face))
    if not rows:
        raise ValueError("Got no faces: pass at least one.")
    return rows
