"""Run the experiments into CSV files, read the saved results, and judge the claims by them."""

from __future__ import annotations

import contextlib
import functools
import io
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm.auto import tqdm

import gaborlab as gl
from gaborlab import locations, storage
from gaborlab.datasets.faceset import FaceSet
from gaborlab.experiments.claims import CLAIMS
from gaborlab.experiments.sets import (
    CONDITIONS,
    DATA,
    EXPR,
    FACEGEN,
    FACTORIAL,
    FRGC,
    LFW,
    LFW_UNSEEN,
    LONDON,
    ORL,
    PAIRS,
    REAL,
    SIZE,
    build_study,
)
from gaborlab.experiments.study import Study, first_people
from gaborlab.io.tables import to_csv

SEED = 2009  # no shipped model was trained or tuned on the synthetic people of this seed
OWN_PHOTOS = "a user's photos"
QUICK_PEOPLE = 54  # of a user's data set
AS_TEXT: dict[str, Any] = {"dtype": str, "keep_default_na": False}
NO_ROWS = pd.DataFrame({"data": []}, dtype=str)

Runs = Iterator[tuple[str, str, pd.DataFrame]]  # an experiment, a data set, and the table

# The data sets that each experiment is run on.
EXPERIMENTS = {
    "gw_figure5": [FACEGEN, *REAL],
    "class_overlap": [FACEGEN, *REAL],
    "gw_figure7": [FACEGEN, LONDON],
    "finder_errors": [FACEGEN, LONDON],
    "training_size": [FACEGEN, LONDON],
    "gw_table1": [FACEGEN, *REAL],
    "gw_table2": [FACEGEN, *REAL],
    "gw_table3": [EXPR, LFW],
    "gw_table4": [SIZE],
    "gw_table5": [SIZE, *REAL],
    "gw_table6": [EXPR, SIZE, *REAL],
    "gw_figure11": [FRGC],
    "gw_figure12": [FRGC],
    "alignment_errors": [EXPR, ORL],
    "resolution": [SIZE, ORL],
    "outlier_test": [EXPR, *REAL],
    "kmh_table3": [FACTORIAL],
    "kmh_figure2": [FACTORIAL],
    "kmh_figure3": [CONDITIONS, *REAL],
    "f_summary": [FACTORIAL, *REAL],
    "kmh_table4": [CONDITIONS, PAIRS, *REAL],
    "weight_transfer": [LFW],
    "kmh_table5": [PAIRS, *REAL],
    "kmh_figure4": [CONDITIONS, *REAL],
    "personal_weights": [CONDITIONS, ORL],
    "improvements": [EXPR, ORL, LFW],
}

# What an experiment needs on a data set to follow the paper. Data sets are given by name.
SETTINGS: dict[tuple[str, str], dict[str, Any]] = {
    ("gw_table3", LFW): {"data": LFW_UNSEEN},
    ("improvements", LFW): {"data": LFW_UNSEEN},
    ("gw_table5", LFW): {"sizes": [(90, 120), (120, 160), (168, 224), (300, 400)]},
    ("gw_table6", SIZE): {"size": (120, 160)},
    ("kmh_table4", PAIRS): {"other": CONDITIONS, "exponents": (1, 3)},
    ("kmh_table4", CONDITIONS): {"own": CONDITIONS, "other": FACTORIAL, "exponents": (3, 1)},
    ("kmh_table4", ORL): {"other": LONDON},
    ("kmh_table4", LONDON): {"other": ORL},
    ("kmh_table4", LFW): {"other": ORL},
    ("kmh_table4", OWN_PHOTOS): {"other": CONDITIONS},
    ("weight_transfer", LFW): {"others": [ORL, LONDON]},
    ("weight_transfer", OWN_PHOTOS): {"others": [CONDITIONS]},
}
QUICK_SETTINGS: dict[str, dict[str, Any]] = {
    "training_size": {"sizes": (18, 34), "tests": 10},
}


def reproduce(
    names: str | Sequence[str] = (),
    data: str | os.PathLike | None = None,
    out: str | os.PathLike = "gaborlab-results",
    quick: bool = False,
    seed: int = SEED,
) -> list[Path]:
    """Run experiments, each into its own CSV file, whose rows record their data, seed and version.

    Parameters
    ----------
    names
        Keys of `EXPERIMENTS`. By default, all.
    data
        A folder or manifest of your own. By default, the synthetic designs, ORL and London, which
        are downloaded, and LFW if `gl.datasets.lfw()` has downloaded it before.
    out
        The folder for the files. What an earlier, equal run has finished there is kept, and any
        other file in the way is an error.
    quick
        Whether to take small sets, and no real one.
    seed
        The source of the synthetic people, and of the splits.

    Returns
    -------
    list of Path
        The files.
    """
    out = locations.user_path(out)
    paths = _paths(names, out)
    stamp = {"run": "quick" if quick else "full", "seed": str(seed), "version": gl.__version__}
    own = None
    if data is not None:
        photos = gl.datasets.folder(data)
        own = Study(first_people(photos, QUICK_PEOPLE) if quick else photos, seed=seed)
        stamp["run"] += f" on photos {_digest(own.data)}"
    saved = {name: _earlier(path, stamp) for name, path in paths.items()}
    out.mkdir(parents=True, exist_ok=True)

    runs = _on_own_photos(own, saved, quick) if own else _on_our_sets(saved, quick, seed)
    for name, on, table in runs:
        table.insert(0, "data", on)
        text = to_csv(table.round(dict.fromkeys(table, 5) | {"far": 9}).assign(**stamp))
        saved[name] = pd.concat([saved[name], pd.read_csv(io.StringIO(text), **AS_TEXT)])
        with storage.atomic_write(paths[name], overwrite=True) as file:
            file.write(saved[name].to_csv(index=False, lineterminator="\n").encode("utf-8-sig"))

    written = [path for path in paths.values() if path.exists()]
    if not written:
        reason = "a quick run has no real faces" if quick and not own else "see the reasons above"
        raise ValueError(f"No experiment could run on these photos: {reason}.")
    print(f"{len(written)} of {len(paths)} tables are in {out.resolve()}")
    return written


def _paths(names: str | Sequence[str], out: Path) -> dict[str, Path]:
    """The file of each chosen experiment."""
    chosen = [names] if isinstance(names, str) else list(names) or list(EXPERIMENTS)
    if unknown := [name for name in chosen if name not in EXPERIMENTS]:
        raise ValueError(f"No experiment {unknown[0]!r}: choose from {', '.join(EXPERIMENTS)}.")
    if out.resolve() == locations.results_folder().resolve():
        raise ValueError(f"{out} holds the reference results, which only `make results` rewrites.")
    return {name: out / f"{name}.csv" for name in chosen}


def _on_our_sets(saved: dict[str, pd.DataFrame], quick: bool, seed: int) -> Runs:
    """Each experiment on each of its data sets that its `saved` table lacks."""
    for on in [name for name in DATA if not (quick and name in REAL)]:
        study = _studies(quick, seed)  # anew, so that the last set's faces leave the memory
        names = [name for name in saved if on in EXPERIMENTS[name]]
        try:
            for name in _announced([n for n in names if on not in set(saved[n]["data"])], on):
                yield name, on, _run(name, on, study, quick)
        except OSError as error:
            if on not in REAL:
                raise
            tqdm.write(f"Skipped {on if on == LFW else 'the real faces'}: {error}")
            return  # only real sets follow, and they borrow from each other


def _on_own_photos(own: Study, saved: dict[str, pd.DataFrame], quick: bool) -> Runs:
    """Each experiment that has no `saved` table yet, and that a user's photos allow."""
    ours = _studies(quick, own.seed)
    for name in _announced([name for name in saved if saved[name].empty], own.data.name):
        try:
            table = _run(name, OWN_PHOTOS, lambda on: own if on == OWN_PHOTOS else ours(on), quick)
        except ValueError as error:
            tqdm.write(f"Skipped {name}: {error}")
        else:
            yield name, own.data.name, table


def _studies(quick: bool, seed: int) -> Callable[[str], Study]:
    """A function that gives the study of a name, and builds each only once."""
    return functools.cache(functools.partial(build_study, quick=quick, seed=seed))


def _announced(names: list[str], on: str) -> Iterator[str]:
    """The names, while a progress bar shows each."""
    for name in (bar := tqdm(names, unit="experiment", disable=not names)):
        bar.set_description(f"{name} on {on}")
        yield name


def _run(name: str, on: str, study: Callable[[str], Study], quick: bool) -> pd.DataFrame:
    """One experiment on one data set with its `SETTINGS`, whose names of sets become studies."""
    settings: dict[str, Any] = {"data": on} | SETTINGS.get((name, on), {})
    settings |= {key: study(settings[key]) for key in ("data", "own", "other") if key in settings}
    if "others" in settings:
        settings["others"] = [study(other) for other in settings["others"]]
    if quick:
        settings |= QUICK_SETTINGS.get(name, {})
    return getattr(gl.experiments, name)(**settings)


def reference(name: str) -> pd.DataFrame:
    """A table of the saved results.

    Parameters
    ----------
    name
        An experiment, "published" for the papers' own figures, or "claims" for their claims.

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> reference("published").query("experiment == 'gw_figure11'")["rate"].max().item()
    0.72
    """
    if name == "claims":
        return pd.DataFrame(CLAIMS)
    known = sorted(path.stem for path in locations.results_folder().glob("*.csv"))
    if name not in known:
        raise ValueError(f"There are no saved results {name!r}: choose from {', '.join(known)}.")
    text = dict.fromkeys(["versus", "wavelets", "version"], str)
    return pd.read_csv(locations.results_folder() / f"{name}.csv", dtype=text)


def verdicts(read: Callable[[str], pd.DataFrame] = reference) -> pd.DataFrame:
    """Judge each claim by the paper's own figures, and on each of our data sets.

    Parameters
    ----------
    read
        Gives an experiment's table by name. By default, the saved results. The claims of a table
        that it does not have are left out.

    Returns
    -------
    DataFrame
        A row for each claim and data set that tests it: the `first` and `second` figure, `low` and
        `high` of their paired difference, the `least` and `most` that it may be if the claim is
        true, and the `verdict`. The papers give no intervals, so their figures decide alone.
    """
    published, rows = reference("published"), list[dict[str, Any]]()
    tables = dict.fromkeys(EXPERIMENTS, NO_ROWS)
    for name in {name for claim in CLAIMS for name in claim.experiments}:
        with contextlib.suppress(FileNotFoundError, ValueError):
            tables[name] = read(name)
    for claim in CLAIMS:
        ours = pd.concat([tables[name] for name in claim.experiments])
        paper = published[published["experiment"].isin(claim.experiments)]
        sets = {
            "published": paper[paper["stand_in"] == claim.stand_in],
            "synthetic": ours[ours["data"] == claim.stand_in],
            **{name: ours[ours["data"] == name] for name in claim.real},
        }
        rows += filter(None, (claim.judged(on, table) for on, table in sets.items()))
    return pd.DataFrame(rows)


def _earlier(path: Path, stamp: dict[str, str]) -> pd.DataFrame:
    """The rows that an equal run wrote to `path`, if there is such a file."""
    if not path.exists():
        return NO_ROWS
    with contextlib.suppress(ValueError, KeyError):
        table = pd.read_csv(path, **AS_TEXT)
        if len(table["data"]) and all((table[key] == stamp[key]).all() for key in stamp):
            return table
    raise FileExistsError(
        f"{path} is not from a run with these data and settings, and stays as it is: move it, or "
        "choose another folder with --out."
    )


def _digest(data: FaceSet) -> str:
    """Changes with the photos, their table and their landmarks."""
    sources = tqdm(data.sources, "Reading photos", delay=2, leave=False)
    contents = [source.fingerprint() for source in sources]
    table = data.table.drop(columns="path", errors="ignore").to_csv()
    return storage.fingerprint([contents, table, data.landmarks])[:12]
