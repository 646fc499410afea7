"""Run experiments into CSV files, and read the reference results."""

import contextlib
import functools
import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm.auto import tqdm

import gaborlab as gl
from gaborlab import locations, storage
from gaborlab.experiments import plan
from gaborlab.experiments.study import Study, first_people
from gaborlab.io.export import to_csv

SEED = 2009  # no shipped model was trained or tuned on the synthetic people of this seed
QUICK_PEOPLE = 54  # of a user's data set
AS_TEXT: dict[str, Any] = {"dtype": str, "keep_default_na": False}


def reproduce(
    names: str | Sequence[str] = (),
    data: str | os.PathLike | None = None,
    out: str | os.PathLike = "gaborlab-results",
    quick: bool = False,
    seed: int = SEED,
) -> list[Path]:
    """Run the experiments `names` (by default all), each into `out`/NAME.csv. Gives the files.

    They run on the synthetic designs, ORL and London, or on the folder or manifest `data`.
    `quick` takes small sets and no real one. Each row records its data, seed and version. What
    an earlier, equal run has finished is kept; any other file in the way is an error.
    """
    chosen = [names] if isinstance(names, str) else list(names) or list(plan.EXPERIMENTS)
    if unknown := [name for name in chosen if name not in plan.EXPERIMENTS]:
        raise ValueError(
            f"No experiment {unknown[0]!r}: choose from {', '.join(plan.EXPERIMENTS)}."
        )
    out = Path(out).expanduser()
    if out.resolve() == locations.results_folder().resolve():
        raise ValueError(f"{out} holds the reference results, which only `make results` rewrites.")
    stamp = {"run": "quick" if quick else "full", "seed": str(seed), "version": gl.__version__}

    study = functools.lru_cache(3)(functools.partial(plan.build_study, quick=quick, seed=seed))
    if data is None:
        own, sets = None, [name for name in plan.DATA if not (quick and name in plan.REAL)]
        jobs = [(name, on) for on in sets for name in chosen if on in plan.EXPERIMENTS[name]]
    else:
        photos = gl.datasets.folder(data)
        own = Study(first_people(photos, QUICK_PEOPLE) if quick else photos, seed=seed)
        stamp["run"] += f" on photos {_digest(own)}"
        jobs = [(name, photos.name) for name in chosen]
    paths = {name: out / f"{name}.csv" for name in chosen}
    tables = {name: _earlier(path, stamp) for name, path in paths.items()}
    jobs = [(name, on) for name, on in jobs if not _done(tables[name], None if own else on)]
    out.mkdir(parents=True, exist_ok=True)

    offline: OSError | None = None
    for name, on in (bar := tqdm(jobs, unit="experiment", disable=not jobs)):
        bar.set_description(f"{name} on {on}")
        if offline and on in plan.REAL:
            continue
        try:
            extra = plan.arguments(name, "" if own else on, study, quick)
            table = getattr(gl.experiments, name)(own or study(on), **extra)
        except (ValueError, OSError) as error:
            if isinstance(error, OSError) and not own and on in plan.REAL:
                offline = error
            elif isinstance(error, OSError) or not own:
                raise
            tqdm.write(f"Skipped {'the real faces' if offline else name}: {error}")
            continue
        if (name, on) == ("improvements", "London"):
            ours = (table["graphs"] == "improved") | (table["method"] == "Recognizer")
            table.loc[ours, "note"] = "our finder and the Recognizer's prior have seen London"
        table.insert(0, "data", on)
        rows = io.StringIO(
            to_csv(table.round(dict.fromkeys(table, 5) | {"far": 9}).assign(**stamp))
        )
        tables[name] = pd.concat([tables[name], pd.read_csv(rows, **AS_TEXT)])
        with storage.atomic_write(paths[name], overwrite=True) as file:
            file.write(tables[name].to_csv(index=False, lineterminator="\n").encode("utf-8-sig"))
    written = [path for path in paths.values() if path.exists()]
    if not written:
        raise ValueError("No experiment could run on these photos: see the reasons above.")
    print(f"{len(written)} of {len(paths)} tables are in {out.resolve()}")
    return written


def reference(name: str) -> pd.DataFrame:
    """The saved results of an experiment, or the papers' own figures for "published".

    >>> reference("published").query("experiment == 'gw_figure11'")["rate"].max().item()
    0.72
    """
    known = sorted(path.stem for path in locations.results_folder().glob("*.csv"))
    if name not in known:
        raise ValueError(f"There are no saved results {name!r}: choose from {', '.join(known)}.")
    text = dict.fromkeys(["versus", "wavelets", "version"], str)
    return pd.read_csv(locations.results_folder() / f"{name}.csv", dtype=text)


def _earlier(path: Path, stamp: dict[str, str]) -> pd.DataFrame:
    """The rows that an equal run wrote to `path`, if there is such a file."""
    if not path.exists():
        return pd.DataFrame()
    with contextlib.suppress(ValueError, KeyError):
        table = pd.read_csv(path, **AS_TEXT)
        if len(table["data"]) and all((table[key] == stamp[key]).all() for key in stamp):
            return table
    raise FileExistsError(
        f"{path} is not from a run with these data and settings, and stays as it is: move it, or "
        "choose another folder with --out."
    )


def _done(table: pd.DataFrame, data: str | None) -> bool:
    return len(table) > 0 and (data is None or data in table["data"].tolist())


def _digest(study: Study) -> str:
    """Changes with the photos, their table and their landmarks."""
    data = study.data
    sources = tqdm(data.sources, "Reading photos", delay=2, leave=False)
    contents = [source.fingerprint() for source in sources]
    table = data.table.drop(columns="path", errors="ignore").to_csv()
    return storage.fingerprint([contents, table, data.landmarks])[:12]
