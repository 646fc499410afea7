"""Data sets whose images are drawn when asked for, and the real photos that a model learns from."""

import copy
import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from numbers import Integral
from string import ascii_lowercase
from typing import Any

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from gaborlab import storage
from gaborlab.datasets.cache import code_version
from gaborlab.datasets.faceset import FaceSet, ImageFile, LazyImages
from gaborlab.datasets.public import london
from gaborlab.gabor.layout import LONDON
from gaborlab.io.landmarks import read_landmarks

from .geometry import landmarks
from .model import POPULATIONS, FaceModel, Person
from .shot import DESIGNS, Settings, Shot

CREDIT = (
    "Synthetic faces, from statistics of the Face Research Lab London Set "
    "(DeBruine & Jones 2017, CC BY 4.0)"
)
SETTINGS = [name for name in vars(Shot()) if name != "seed"]
MAX_IMAGES = 1_000_000


def synthetic(
    design: str = "varied",
    *,
    people: int | None = None,
    images: int | None = None,
    seed: int = 0,
    population: str = "all",
    model: FaceModel | None = None,
    **settings: Any,
) -> FaceSet:
    """Invented people, with exact landmarks and a mask of the head.

    Parameters
    ----------
    design
        "varied", "wild" (for training a finder), GW's "facegen", "expr", "size" or
        "controlled_uncontrolled", or KMH's "kmh_factorial" or "kmh_conditions".
    people, images
        The numbers of people and of images a person; by default the design's.
    seed
        Another seed, design or population has other people.
    population
        "all", or the half of the face that varies most: "upper" or "lower".
    model
        A fitted `FaceModel`; by default the pretrained one.
    **settings
        Replace the design's, and are columns of the table: yaw, pitch, angle, scale, expression,
        day and the rest of `Shot`. A value is fixed, a (low, high) tuple is drawn uniformly, and a
        list is picked from.

    Returns
    -------
    FaceSet
        Its images are drawn when asked for.

    Examples
    --------
    >>> data = synthetic(people=3, images=2, yaw=(-30, 30), expression="smile")
    >>> data.images[0].shape, data.landmarks.shape
    ((224, 168), (6, 52, 2))
    """
    if design not in DESIGNS:
        raise ValueError(
            f"`design` is one of {tuple(DESIGNS)}; got {design!r}. Give counts by name: people=10."
        )
    plan = DESIGNS[design]
    people = _whole_number("people", plan.people if people is None else people, 1)
    images = _whole_number("images", plan.images if images is None else images, 1)
    if people * images > MAX_IMAGES:
        raise ValueError(f"At most {MAX_IMAGES:,} images fit in one set: use several seeds.")
    if population not in POPULATIONS:
        raise ValueError(f"`population` is one of {tuple(POPULATIONS)}; got {population!r}.")
    if not isinstance(model, FaceModel | None):
        raise TypeError(f"`model` is a fitted gl.FaceModel; got {model!r}. Load one with gl.load.")
    if unknown := settings.keys() - SETTINGS:
        raise TypeError(f"There is no setting {min(unknown)!r}; choose from {SETTINGS}.")
    seed = _whole_number("seed", seed, 0)
    group = (seed, list(DESIGNS).index(design), list(POPULATIONS).index(population))
    prefix = f"{ascii_lowercase[group[1]]}{seed}{'' if population == 'all' else population[0]}"
    model = copy.copy(model)  # so that fitting it again leaves this set alone
    version = code_version("datasets/generator/*.py")
    version += storage.fingerprint(model or FaceModel.pretrained())

    sources, rows, points = [], [], []
    for number in tqdm(range(people), "Inventing people", delay=5, leave=False):
        for take in range(images):
            wanted = vars(Shot()) | plan.photos[take % len(plan.photos)] | settings
            shot = _choose_shot(wanted, np.random.default_rng([*group, number, take, 1]))
            sources.append(Drawing(model, (*group, number), population, shot, version))
            points.append(landmarks(sources[-1].person, shot))
            row = {"person": f"{prefix}-{number}", "shot": take} | wanted | vars(shot)
            rows.append({name: row[name] for name in row if name not in ("shape", "seed")})
    masks = [replace(source, part="mask") for source in sources]
    return FaceSet(
        sources, pd.DataFrame(rows), np.array(points), LONDON, masks, f"synthetic {design}", CREDIT
    )


def london_sitters(people: Iterable[str] | None = None) -> tuple[LazyImages, np.ndarray]:
    """London's neutral photos with their points, as `FaceModel.fit` takes them.

    Parameters
    ----------
    people
        The labels of some London people; by default all.

    Returns
    -------
    (sequence of images, array)
        The photos, and their (n, 189, 2) points.
    """
    data = london().filter(expression="neutral")
    if people is not None:
        data = data.filter(person=list(people))
    paths = [source.path for source in data.sources if isinstance(source, ImageFile)]
    return data.images, np.array([read_landmarks(path.with_suffix(".tem")) for path in paths])


@dataclass(frozen=True, slots=True)
class Drawing:
    """The recipe for one image or mask: a source of a `FaceSet`."""

    model: FaceModel | None
    seed: tuple[int, ...]
    population: str
    shot: Shot
    version: str
    part: str = "image"

    @property
    def person(self) -> Person:
        """Who is in the picture."""
        return _person(self.model, self.seed, self.population)

    def __call__(self) -> np.ndarray:
        from .render import draw  # numba is slow to import, and landmarks do not need it

        return getattr(draw(self.person, self.shot), self.part)

    def fingerprint(self) -> str:
        """Changes with the recipe, the model and the generator's code."""
        return hashlib.sha256(repr(replace(self, model=None)).encode()).hexdigest()


@lru_cache(maxsize=4)
def _person(model: FaceModel | None, seed: tuple[int, ...], population: str) -> Person:
    return (model or FaceModel.pretrained()).person(seed, population)


def _whole_number(name: str, value: Any, least: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"`{name}` is a whole number, at least {least}; got {value!r}.")
    return int(value)


def _choose_shot(wanted: Settings, rng: np.random.Generator) -> Shot:
    """A shot with a value for each setting, from those that are wanted."""
    chances = rng.random(len(SETTINGS)).tolist()  # one each, so that settings are independent
    values = {
        name: _choose(name, wanted[name], chance)
        for name, chance in zip(SETTINGS, chances, strict=True)
    }
    return Shot(**values, seed=int(rng.integers(2**31)))


def _choose(name: str, wanted: Any, chance: float) -> Any:
    """The value of a setting that a uniform number in 0..1 selects."""
    if name == "shape" and np.ndim(wanted) == 1:
        return tuple(wanted)
    if np.ndim(wanted) == 0:
        return wanted
    if not isinstance(wanted, tuple) and len(wanted):
        return list(wanted)[int(chance * len(wanted))]
    if len(wanted) != 2 or isinstance(wanted[0], str):
        raise ValueError(
            f"`{name}` is a value, a (low, high) tuple or a list of choices; got {wanted!r}."
        )
    return wanted[0] + chance * (wanted[1] - wanted[0])
